export interface Ip {
  family: 4 | 6;
  value: bigint;
  /** Spelled in a way that only the legacy parser accepts or that it reads as IPv4. */
  irregular?: 'leading zeros' | 'mapped';
}

export interface Cidr {
  /** As written, with any bits beyond the prefix. */
  ip: Ip;
  length: number;
}

export const bitsOf = ({ family }: Ip): number => (family === 4 ? 32 : 128);

function parseV4(text: string): Ip | undefined {
  const parts = text.split('.');
  if (parts.length !== 4 || !parts.every((part) => /^\d+$/.test(part) && Number(part) < 256)) return undefined;
  const ip: Ip = { family: 4, value: BigInt(parts.reduce((sum, part) => sum * 256 + Number(part), 0)) };
  if (parts.some((part) => /^0./.test(part))) ip.irregular = 'leading zeros';
  return ip;
}

function parseV6(text: string): Ip | undefined {
  const tailAt = text.lastIndexOf(':') + 1;
  const tail = text.includes('.') ? parseV4(text.slice(tailAt)) : undefined;
  const hex = tail ? `${text.slice(0, tailAt)}0:0` : text;
  const [head = [], rest, extra] = hex.split('::').map((half) => (half ? half.split(':') : []));
  const missing = 8 - head.length - (rest?.length ?? 0);
  if (extra || (rest ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...head, ...Array<string>(missing).fill('0'), ...(rest ?? [])];
  if (!groups.every((group) => /^[0-9a-f]+$/i.test(group) && Number.parseInt(group, 16) <= 0xffff)) return undefined;
  const value = groups.reduce((sum, group) => (sum << 16n) | BigInt(`0x${group}`), 0n) | (tail?.value ?? 0n);
  const padded = tail?.irregular ?? (groups.some((group) => group.length > 4) ? 'leading zeros' : undefined);
  if (value >> 32n === 0xffffn) return { family: 4, value: value & 0xffffffffn, irregular: padded ?? 'mapped' };
  return padded ? { family: 6, value, irregular: padded } : { family: 6, value };
}

/** Reads an address as upstream's older fields do: leading zeros are decimal, and a mapped address is IPv4. */
export const parseIp = (text: string): Ip | undefined => (text.includes(':') ? parseV6(text) : parseV4(text));

/** The canonical spelling, which for IPv6 is that of RFC 5952. */
export function formatIp({ family, value }: Ip): string {
  if (family === 4) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 255n).join('.');
  const groups = Array.from({ length: 8 }, (_, index) => ((value >> BigInt(112 - index * 16)) & 0xffffn).toString(16));
  let longest = { start: 0, length: 1 };
  for (let index = 0, run = 0; index < 8; index++) {
    run = groups[index] === '0' ? run + 1 : 0;
    if (run > longest.length) longest = { start: index + 1 - run, length: run };
  }
  if (longest.length < 2) return groups.join(':');
  return `${groups.slice(0, longest.start).join(':')}::${groups.slice(longest.start + longest.length).join(':')}`;
}

export function parseCidr(text: string): Cidr | undefined {
  const [address = '', digits = '', extra] = text.split('/');
  const ip = parseIp(address);
  const written = address.includes(':') ? 128 : 32;
  if (!ip || extra !== undefined || !/^\d+$/.test(digits) || Number(digits) > written) return undefined;
  if (/^0./.test(digits)) ip.irregular = 'leading zeros';
  const length = Number(digits) - (written - bitsOf(ip));
  // A prefix that ends before the IPv4 part of a mapped address names an IPv6 network.
  if (length < 0) return { ip: { ...ip, family: 6, value: ip.value | (0xffffn << 32n) }, length: Number(digits) };
  return { ip, length };
}

/** The first address of the range. */
export function networkOf({ ip, length }: Cidr): Ip {
  const hostBits = BigInt(bitsOf(ip) - length);
  return { family: ip.family, value: (ip.value >> hostBits) << hostBits };
}

/** The canonical spelling of the range, without the bits beyond its prefix. */
export const formatCidr = (cidr: Cidr): string => `${formatIp(networkOf(cidr))}/${cidr.length}`;

export function cidrContains(cidr: Cidr, ip: Ip): boolean {
  return cidr.ip.family === ip.family && networkOf({ ip, length: cidr.length }).value === networkOf(cidr).value;
}

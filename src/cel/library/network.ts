import { quote } from '../../api/go-format.ts';
import { bitsOf, type Cidr, cidrContains, formatIp, type Ip, networkOf, parseCidr, parseIp } from '../../api/ip.ts';
import { type Overload, overload, type Pricing, scanning, traversal } from '../overload.ts';
import { noOverload, Opaque, sizeOf, type Value } from '../values.ts';
import { addressProblem } from './address-syntax.ts';
import { orFail } from './quantities.ts';

const address = (ip: Ip): Opaque<Ip> => new Opaque('net.IP', ip, formatIp(ip));
const range = (cidr: Cidr): Opaque<Cidr> => new Opaque('net.CIDR', cidr, `${formatIp(cidr.ip)}/${cidr.length}`);
const mapped = (text: string): string => `IPv4-mapped IPv6 address ${quote(text)} is not allowed`;

function readIp(text: string): Opaque<Ip> | string {
  const problem = addressProblem(text);
  if (problem) return `IP Address ${quote(text)} parse error during conversion from string: ${problem}`;
  if (text.includes('%')) return `IP address ${quote(text)} with zone value is not allowed`;
  const ip = parseIp(text);
  return ip && !ip.irregular ? address(ip) : mapped(text);
}

function prefixProblem(text: string): string | undefined {
  const slash = text.lastIndexOf('/');
  if (slash < 0) return "no '/'";
  const ip = text.slice(0, slash);
  const bits = text.slice(slash + 1);
  const problem = addressProblem(ip);
  if (problem) return problem;
  if (ip.includes('%')) return 'IPv6 zones cannot be present in a prefix';
  if (!/^(?:0|[1-9]\d{0,17})$/.test(bits)) return `bad bits after slash: ${quote(bits)}`;
  return Number(bits) > (ip.includes(':') ? 128 : 32) ? 'prefix length out of range' : undefined;
}

function readCidr(text: string): Opaque<Cidr> | string {
  const failed = 'network address parse error during conversion from string: ';
  const problem = prefixProblem(text);
  if (problem) return `${failed}${failed}netip.ParsePrefix(${quote(text)}): ${problem}`;
  const cidr = parseCidr(text);
  return cidr && !cidr.ip.irregular ? range(cidr) : failed + mapped(text);
}

const inAny = (...ranges: string[]): ((ip: Ip) => boolean) => {
  const cidrs = ranges.map((text) => parseCidr(text) as Cidr);
  return (ip) => cidrs.some((cidr) => cidrContains(cidr, ip));
};

function classes(): Record<string, (ip: Ip) => boolean> {
  const isUnspecified = ({ value }: Ip): boolean => value === 0n;
  const isLoopback = inAny('127.0.0.0/8', '::1/128');
  const isLinkLocalUnicast = inAny('169.254.0.0/16', 'fe80::/10');
  const notGlobal = [
    isUnspecified,
    isLoopback,
    isLinkLocalUnicast,
    inAny('224.0.0.0/4', 'ff00::/8', '255.255.255.255/32'),
  ];
  return {
    isUnspecified,
    isLoopback,
    isLinkLocalUnicast,
    isLinkLocalMulticast: ({ family, value }) =>
      family === 4 ? value >> 8n === 0xe00000n : ((value >> 112n) & 0xff0fn) === 0xff02n,
    isGlobalUnicast: (ip) => !notGlobal.some((test) => test(ip)),
  };
}

const covers = ({ value: outer }: Opaque<Cidr>, { value: inner }: Opaque<Cidr>): boolean =>
  outer.length <= inner.length && cidrContains(outer, inner.ip);

const holds = (cidr: Cidr, ip: Opaque<Ip> | string): boolean =>
  typeof ip === 'string' ? noOverload() : cidrContains(cidr, ip.value);

function containing(ofRange: boolean, parses: boolean): Pricing {
  const price = (bytes: number, text: number): number =>
    traversal(bytes * 2) + (ofRange ? traversal(bytes) + 1 : 0) + (parses ? traversal(text) : 0);
  return {
    estimate: (_, other) => price(16, other.max),
    cost: ([cidr, other]) => price(Math.ceil((cidr as Opaque<Cidr>).value.length / 8), sizeOf(other)),
  };
}

const spelling = ({ identity }: Opaque): Value => identity as string;

export const network = (): Overload[] => [
  overload('ip(string) IP', (text: string) => orFail(readIp(text)), scanning()),
  overload('isIP(string) bool', (text: string) => typeof readIp(text) !== 'string', scanning()),
  overload('ip.isCanonical(string) bool', (text: string) => orFail(readIp(text)).identity === text, scanning(2)),
  overload('string(IP) string', spelling),
  overload('IP:family() int', ({ value }: Opaque<Ip>) => (bitsOf(value) === 32 ? 4n : 6n)),
  ...Object.entries(classes()).map(([name, test]) =>
    overload(`IP:${name}() bool`, ({ value }: Opaque<Ip>) => test(value)),
  ),
  overload('cidr(string) CIDR', (text: string) => orFail(readCidr(text)), scanning()),
  overload('isCIDR(string) bool', (text: string) => typeof readCidr(text) !== 'string', scanning()),
  overload('string(CIDR) string', spelling),
  overload('CIDR:ip() IP', ({ value }: Opaque<Cidr>) => address(value.ip)),
  overload('CIDR:masked() CIDR', ({ value }: Opaque<Cidr>) => range({ ...value, ip: networkOf(value) })),
  overload('CIDR:prefixLength() int', ({ value }: Opaque<Cidr>) => BigInt(value.length)),
  overload(
    'CIDR:containsIP(IP) bool',
    (cidr: Opaque<Cidr>, ip: Opaque<Ip>) => cidrContains(cidr.value, ip.value),
    containing(false, false),
  ),
  overload(
    'CIDR:containsIP(string) bool',
    (cidr: Opaque<Cidr>, text: string) => holds(cidr.value, readIp(text)),
    containing(false, true),
  ),
  overload('CIDR:containsCIDR(CIDR) bool', covers, containing(true, false)),
  overload(
    'CIDR:containsCIDR(string) bool',
    (cidr: Opaque<Cidr>, text: string) => covers(cidr, orFail(readCidr(text))),
    containing(true, true),
  ),
];

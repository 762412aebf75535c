// Just enough of ASN.1's DER to write certificates. docs/architecture.md says why no library does this.

export function element(tag: number, ...parts: Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  const digits: number[] = [];
  for (let rest = content.length; rest > 0; rest >>>= 8) digits.unshift(rest & 255);
  const length = content.length < 128 ? [content.length] : [128 + digits.length, ...digits];
  return Buffer.concat([Buffer.of(tag, ...length), content]);
}

export const sequence = (...parts: Uint8Array[]): Buffer => element(0x30, ...parts);
export const set = (...parts: Uint8Array[]): Buffer => element(0x31, ...parts);
export const octets = (bytes: Uint8Array): Buffer => element(0x04, bytes);
export const utf8 = (text: string): Buffer => element(0x0c, Buffer.from(text));
export const bits = (bytes: Uint8Array, unused = 0): Buffer => element(0x03, Buffer.of(unused), bytes);
/** The bytes must already be the shortest two's complement form. */
export const integer = (bytes: Uint8Array): Buffer => element(0x02, bytes);
export const TRUE = Buffer.of(0x01, 1, 0xff);

export function objectId(dotted: string): Buffer {
  const [first = 0, second = 0, ...others] = dotted.split('.').map(Number);
  const bytes = [first * 40 + second, ...others].flatMap((arc) => {
    const groups = [arc & 127];
    for (let rest = arc >>> 7; rest > 0; rest >>>= 7) groups.unshift((rest & 127) | 128);
    return groups;
  });
  return element(0x06, Buffer.from(bytes));
}

/** RFC 5280 wants two-digit years until 2049. */
export function time(date: Date): Buffer {
  const digits = `${date.toISOString().slice(0, 19).replace(/\D/g, '')}Z`;
  return date.getUTCFullYear() < 2050
    ? element(0x17, Buffer.from(digits.slice(2)))
    : element(0x18, Buffer.from(digits));
}

export function pem(label: string, der: Buffer): string {
  return `-----BEGIN ${label}-----\n${der.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;
}

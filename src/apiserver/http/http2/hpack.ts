// Header compression (RFC 7541). Names and values have a character for each byte, as in node:http.
import { Code, ConnectionError } from './frames.ts';
import { decodeHuffman } from './huffman.ts';

export const TABLE_BYTES = 4096;
const FIELD_OVERHEAD = 32;
const NAME = /^:?[-!#$%&'*+.^_`|~0-9a-z]+$/;
const VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

export interface Field {
  name: string;
  value: string;
  /** Whether HTTP allows its characters. A field that is sent again by its index is not looked at again. */
  isValid: boolean;
}

const fieldOf = (name: string, value: string): Field => ({
  name,
  value,
  isValid: NAME.test(name) && VALUE.test(value),
});
/** As the limits on tables and lists count it. */
export const sizeOf = ({ name, value }: Field): number => name.length + value.length + FIELD_OVERHEAD;
const broken = (problem: string): ConnectionError => new ConnectionError(Code.COMPRESSION_ERROR, problem);

const STATIC_TABLE: Field[] = `:authority :method=GET :method=POST :path=/ :path=/index.html :scheme=http :scheme=https
  :status=200 :status=204 :status=206 :status=304 :status=400 :status=404 :status=500 accept-charset
  accept-encoding=gzip,_deflate accept-language accept-ranges accept access-control-allow-origin age allow authorization
  cache-control content-disposition content-encoding content-language content-length content-location content-range
  content-type cookie date etag expect expires from host if-match if-modified-since if-none-match if-range
  if-unmodified-since last-modified link location max-forwards proxy-authenticate proxy-authorization range referer
  refresh retry-after server set-cookie strict-transport-security transfer-encoding user-agent vary via www-authenticate`
  .split(/\s+/)
  .map((entry) => entry.split('='))
  .map(([name = '', value = '']) => fieldOf(name, value.replace('_', ' ')));

/** Reads the header blocks of one connection, every one of which it must see. */
export class HeaderDecoder {
  /** The newest first. */
  readonly #table: Field[] = [];
  readonly #maxListBytes: number;
  #used = 0;
  #capacity = TABLE_BYTES;
  #at = 0;

  constructor(maxListBytes: number) {
    this.#maxListBytes = maxListBytes;
  }

  decode(block: Buffer): Field[] {
    const fields: Field[] = [];
    let size = 0;
    for (this.#at = 0; this.#at < block.length; ) {
      const first = block[this.#at] as number;
      if (first >> 5 === 1) {
        this.#capacity = this.#integer(block, 31);
        if (fields.length || this.#capacity > TABLE_BYTES) throw broken('bad table size update');
        this.#evict();
        continue;
      }
      const field = first & 128 ? this.#indexed(this.#integer(block, 127)) : this.#literal(block, first >= 64);
      size += sizeOf(field);
      if (size > this.#maxListBytes) throw new ConnectionError(Code.ENHANCE_YOUR_CALM, 'the headers are too large');
      fields.push(field);
    }
    return fields;
  }

  #indexed(index: number): Field {
    const field = index <= STATIC_TABLE.length ? STATIC_TABLE[index - 1] : this.#table[index - STATIC_TABLE.length - 1];
    if (!field) throw broken(`no header has the index ${index}`);
    return field;
  }

  #literal(block: Buffer, isKept: boolean): Field {
    const index = this.#integer(block, isKept ? 63 : 15);
    const field = fieldOf(index ? this.#indexed(index).name : this.#string(block), this.#string(block));
    if (isKept) {
      this.#table.unshift(field);
      this.#used += sizeOf(field);
      this.#evict();
    }
    return field;
  }

  #evict(): void {
    while (this.#used > this.#capacity) this.#used -= sizeOf(this.#table.pop() as Field);
  }

  /** `mask` covers the bits of the first byte that belong to it. */
  #integer(block: Buffer, mask: number): number {
    let value = this.#byte(block) & mask;
    if (value < mask) return value;
    for (let shift = 0; shift <= 21; shift += 7) {
      const byte = this.#byte(block);
      value += (byte & 127) << shift;
      if (byte < 128) return value;
    }
    throw broken('an integer is too large');
  }

  #byte(block: Buffer): number {
    if (this.#at >= block.length) throw broken('the headers are cut short');
    return block[this.#at++] as number;
  }

  #string(block: Buffer): string {
    const isHuffman = (block[this.#at] ?? 0) >= 128;
    const length = this.#integer(block, 127);
    const start = this.#at;
    this.#at += length;
    if (this.#at > block.length) throw broken('the headers are cut short');
    return isHuffman ? decodeHuffman(block, start, this.#at) : block.toString('latin1', start, this.#at);
  }
}

function lengthOf({ length }: string): string {
  if (length < 127) return String.fromCharCode(length);
  let encoded = '\x7f';
  let rest = length - 127;
  for (; rest >= 128; rest >>= 7) encoded += String.fromCharCode((rest & 127) | 128);
  return encoded + String.fromCharCode(rest);
}

/** Uncompressed and not indexed, so that a sender keeps no state. On loopback, bytes cost less than their coding. */
export const encodeField = (name: string, value: string): string =>
  `\0${lengthOf(name)}${name}${lengthOf(value)}${value}`;

/** Begins the first block after a client has changed the size of its table. */
export const EMPTY_TABLE = '\x20';

import { narrowInteger } from '../../base/json.ts';
import { DecodeError } from '../decode-error.ts';

export const [VARINT, FIXED64, DELIMITED, FIXED32] = [0, 1, 2, 5];

/** Writes from the end towards the start, so that each message's length is known by the time that it is needed. */
export class Writer {
  #buffer: Buffer;
  #start: number;

  constructor(capacity = 2048) {
    this.#buffer = Buffer.allocUnsafe(capacity);
    this.#start = capacity;
  }

  get length(): number {
    return this.#buffer.length - this.#start;
  }

  #claim(size: number): number {
    if (size > this.#start) {
      const larger = Buffer.allocUnsafe((this.#buffer.length + size) * 2);
      const start = larger.length - this.length;
      this.#buffer.copy(larger, start, this.#start);
      [this.#buffer, this.#start] = [larger, start];
    }
    this.#start -= size;
    return this.#start;
  }

  varint(value: number | bigint): void {
    if (typeof value === 'number' && value >= 0 && value < 2 ** 31) {
      let at = this.#claim(Math.ceil((32 - Math.clz32(value | 1)) / 7));
      let rest = value;
      for (; rest > 127; rest >>>= 7) this.#buffer[at++] = (rest & 127) | 128;
      this.#buffer[at] = rest;
      return;
    }
    const bytes: number[] = [];
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
    this.raw(Uint8Array.of(...bytes, Number(rest)));
  }

  tag(number: number, wireType: number): void {
    this.varint(number * 8 + wireType);
  }

  raw(bytes: Uint8Array): void {
    const at = this.#claim(bytes.length);
    this.#buffer.set(bytes, at);
  }

  /** Finishes a length-delimited field whose content was written since the writer had length `mark`. */
  close(number: number, mark: number): void {
    this.varint(this.length - mark);
    this.tag(number, DELIMITED);
  }

  integerField(number: number, value: number | bigint): void {
    this.varint(value);
    this.tag(number, VARINT);
  }

  doubleField(number: number, value: number): void {
    const at = this.#claim(8);
    this.#buffer.writeDoubleLE(value, at);
    this.tag(number, FIXED64);
  }

  bytesField(number: number, bytes: Uint8Array): void {
    const mark = this.length;
    this.raw(bytes);
    this.close(number, mark);
  }

  stringField(number: number, text: string): void {
    const mark = this.length;
    if (!this.#shortAscii(text)) {
      const at = this.#claim(Buffer.byteLength(text));
      this.#buffer.write(text, at);
    }
    this.close(number, mark);
  }

  // Copying by hand beats a call into native code for the short strings that objects mostly hold.
  #shortAscii(text: string): boolean {
    if (text.length > 48) return false;
    const at = this.#claim(text.length);
    let bits = 0;
    for (let index = 0; index < text.length; index++) {
      bits |= text.charCodeAt(index);
      this.#buffer[at + index] = text.charCodeAt(index);
    }
    if (bits > 127) this.#start += text.length;
    return bits <= 127;
  }

  finish(): Buffer {
    const written = this.#buffer.subarray(this.#start);
    // A copy, if much of the buffer would otherwise be kept for nothing.
    return this.#start > 128 + written.length / 16 ? Buffer.from(written) : written;
  }
}

export class Reader {
  readonly buffer: Buffer;
  at = 0;

  constructor(buffer: Buffer) {
    this.buffer = buffer;
  }

  /** Moves past `size` bytes, which must end by `end`, and returns where they began. */
  advance(size: number, end: number): number {
    if (size < 0 || this.at + size > end) throw new DecodeError('unexpected EOF');
    this.at += size;
    return this.at - size;
  }

  /** A signed 64-bit integer. */
  varint(end: number): number | bigint {
    const start = this.at;
    let value = 0;
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = this.buffer[this.advance(1, end)] as number;
      value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
    this.at = start;
    let wide = 0n;
    for (let shift = 0n; shift < 64n; shift += 7n) {
      const byte = this.buffer[this.advance(1, end)] as number;
      wide |= BigInt(byte & 127) << shift;
      if (byte < 128) return narrowInteger(BigInt.asIntN(64, wide));
    }
    throw new DecodeError('proto: integer overflow');
  }

  /** Reads a length, and returns where that many bytes would end. */
  limit(end: number): number {
    const size = Number(this.varint(end));
    this.at = this.advance(size, end);
    return this.at + size;
  }

  bytes(end: number): Buffer {
    const stop = this.limit(end);
    return this.buffer.subarray(this.advance(stop - this.at, stop), stop);
  }

  text(end: number, encoding: BufferEncoding = 'utf8'): string {
    const stop = this.limit(end);
    return this.buffer.toString(encoding, this.advance(stop - this.at, stop), stop);
  }

  skip(wireType: number, end: number): void {
    if (wireType === VARINT) this.varint(end);
    else if (wireType === DELIMITED) this.at = this.limit(end);
    else if (wireType === FIXED64 || wireType === FIXED32) this.advance(wireType === FIXED64 ? 8 : 4, end);
    else throw new DecodeError(`proto: illegal wireType ${wireType}`);
  }

  /** A small message's varints and delimited fields, by number. The last of each wins. */
  fields(end: number): (number | bigint | Buffer | undefined)[] {
    const found: (number | bigint | Buffer)[] = [];
    while (this.at < end) {
      const tag = Number(this.varint(end));
      const [number, wireType] = [tag >>> 3, tag & 7];
      if (number > 15 || (wireType !== VARINT && wireType !== DELIMITED)) this.skip(wireType, end);
      else found[number] = wireType === VARINT ? this.varint(end) : this.bytes(end);
    }
    return found;
  }
}

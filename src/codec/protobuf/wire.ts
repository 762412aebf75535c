import { narrowInteger } from '../../base/json.ts';
import { DecodeError } from '../decode-error.ts';

export const VARINT = 0;
export const FIXED64 = 1;
export const DELIMITED = 2;
export const FIXED32 = 5;

/** Writes from the end towards the start, so that each message's length is known by the time that it is needed. */
export class Writer {
  #buffer: Buffer;
  #start: number;

  constructor(buffer: Buffer = Buffer.allocUnsafe(2048)) {
    this.#buffer = buffer;
    this.#start = buffer.length;
  }

  get length(): number {
    return this.#buffer.length - this.#start;
  }

  #claim(size: number): number {
    if (size > this.#start) {
      const larger = Buffer.allocUnsafe((this.#buffer.length + size) * 2);
      const start = larger.length - this.length;
      this.#buffer.copy(larger, start, this.#start);
      this.#buffer = larger;
      this.#start = start;
    }
    this.#start -= size;
    return this.#start;
  }

  #varint(value: number | bigint): void {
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

  /** A tag and a varint, which mostly take a byte each. */
  #pair(tag: number, value: number | bigint): void {
    if (tag < 128 && typeof value === 'number' && value >= 0 && value < 128 && this.#start >= 2) {
      this.#buffer[--this.#start] = value;
      this.#buffer[--this.#start] = tag;
    } else {
      this.#varint(value);
      this.#varint(tag);
    }
  }

  raw(bytes: Uint8Array): void {
    const at = this.#claim(bytes.length);
    this.#buffer.set(bytes, at);
  }

  /** Finishes a length-delimited field whose content was written since the writer had length `mark`. */
  close(number: number, mark: number): void {
    this.#pair(number * 8 + DELIMITED, this.length - mark);
  }

  integerField(number: number, value: number | bigint): void {
    this.#pair(number * 8 + VARINT, value);
  }

  doubleField(number: number, value: number): void {
    const at = this.#claim(8);
    this.#buffer.writeDoubleLE(value, at);
    this.#varint(number * 8 + FIXED64);
  }

  bytesField(number: number, bytes: Uint8Array): void {
    const mark = this.length;
    this.raw(bytes);
    this.close(number, mark);
  }

  stringField(number: number, text: string): void {
    let size = text.length;
    if (size && !this.#shortAscii(text)) {
      size = Buffer.byteLength(text);
      const at = this.#claim(size);
      this.#buffer.write(text, at);
    }
    this.#pair(number * 8 + DELIMITED, size);
  }

  // Copying by hand beats a call into native code for the short strings that objects mostly hold.
  #shortAscii(text: string): boolean {
    if (text.length > 48) return false;
    const at = this.#claim(text.length);
    const buffer = this.#buffer;
    let bits = 0;
    for (let index = text.length - 1; index >= 0; index--) {
      const code = text.charCodeAt(index);
      bits |= code;
      buffer[at + index] = code;
    }
    if (bits > 127) this.#start += text.length;
    return bits <= 127;
  }

  /** Part of the writer's buffer, not a copy. */
  get written(): Buffer {
    return this.#buffer.subarray(this.#start);
  }
}

export class Reader {
  readonly buffer: Buffer;
  at: number;

  constructor(buffer: Buffer, at = 0) {
    this.buffer = buffer;
    this.at = at;
  }

  /** Moves past `size` bytes, which must end by `end`, and returns where they began. */
  advance(size: number, end: number): number {
    if (size < 0 || this.at + size > end) throw new DecodeError('unexpected EOF');
    this.at += size;
    return this.at - size;
  }

  /** A signed 64-bit integer. */
  varint(end: number): number | bigint {
    const first = this.buffer[this.at] as number;
    if (first > 127 || this.at >= end) return this.#longVarint(end);
    this.at++;
    return first;
  }

  #longVarint(end: number): number | bigint {
    const start = this.at;
    let value = 0;
    for (let scale = 1; scale < 2 ** 49; scale *= 128) {
      const byte = this.buffer[this.advance(1, end)] as number;
      value += (byte & 127) * scale;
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
    const size = this.varint(end);
    if (typeof size !== 'number' || size < 0 || this.at + size > end) throw new DecodeError('unexpected EOF');
    return this.at + size;
  }

  bytes(end: number): Buffer {
    const stop = this.limit(end);
    return this.buffer.subarray(this.advance(stop - this.at, stop), stop);
  }

  text(end: number): string {
    const stop = this.limit(end);
    const start = this.at;
    this.at = stop;
    return start === stop ? '' : this.buffer.toString(undefined, start, stop);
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
      const number = tag >>> 3;
      const wireType = tag & 7;
      if (number > 15 || (wireType !== VARINT && wireType !== DELIMITED)) this.skip(wireType, end);
      else found[number] = wireType === VARINT ? this.varint(end) : this.bytes(end);
    }
    return found;
  }
}

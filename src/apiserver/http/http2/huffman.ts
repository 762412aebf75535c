// HPACK's Huffman code (RFC 7541, appendix B). It is canonical, so the length of each byte's code gives all of it.
import { Code, ConnectionError } from './frames.ts';

const LONGEST = 30;
const text = (characters: string): Buffer => Buffer.from(characters, 'latin1');
const hex = (digits: string): Buffer => Buffer.from(digits, 'hex');

/** By length in bits, in the order of their codes. The code after the last is EOS, which no string may contain. */
const BYTES_BY_LENGTH: Record<number, Buffer> = {
  5: text('012aceiost'),
  6: text(' %-./3456789=A_bdfghlmnpru'),
  7: text(':BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz'),
  8: text('&*,;XZ'),
  10: text('!"()?'),
  11: text("'+|"),
  12: text('#>'),
  13: text('\0$@[]~'),
  14: text('^}'),
  15: text('<`{'),
  19: hex('5cc3d0'),
  20: hex('808283a2b8c2e0e2'),
  21: hex('99a1a7acb0b1b3d1d8d9e3e5e6'),
  22: hex('8184858688929a9ca0a3a4a9aaadb2b5b9babbbdbec4c6e4e8e9'),
  23: hex('0187898a8b8c8d8f93959697989b9d9ea5a6a8aeafb4b6b7bcbfc5e7ef'),
  24: hex('098e9091949fabced7e1eced'),
  25: hex('c7cfeaeb'),
  26: hex('c0c1c8c9cacdd2d5dadbeef0f2f3ff'),
  27: hex('cbccd3d4d6dddedff1f4f5f6f7f8fafbfcfdfe'),
  28: hex('020304050607080b0c0e0f1011121314151718191a1b1c1d1e1f7fdcf9'),
  30: hex('0a0d16'),
};

const BYTES = Buffer.concat(Object.values(BYTES_BY_LENGTH));
/** By length: the code after its last, and what to take from one of its codes for that code's place in `BYTES`. */
const ends = new Int32Array(LONGEST + 1);
const offsets = new Int32Array(LONGEST + 1);
for (let length = 1, code = 0, place = 0; length <= LONGEST; length++, code *= 2) {
  const count = BYTES_BY_LENGTH[length]?.length ?? 0;
  offsets[length] = code - place;
  code += count;
  place += count;
  ends[length] = code;
}

/** The bytes from `start` to `end`, decoded, with a character for each byte. */
export function decodeHuffman(block: Buffer, start: number, end: number): string {
  const decoded = Buffer.allocUnsafe(Math.ceil(((end - start) * 8) / 5));
  let size = 0;
  let code = 0;
  let length = 0;
  for (let at = start; at < end && length < LONGEST; at++) {
    const byte = block[at] as number;
    for (let shift = 7; shift >= 0 && length < LONGEST; shift--) {
      code = (code << 1) | ((byte >> shift) & 1);
      if (code >= (ends[++length] as number)) continue;
      decoded[size++] = BYTES[code - (offsets[length] as number)] as number;
      code = length = 0;
    }
  }
  // The last byte is filled up with ones.
  if (length > 7 || code !== (1 << length) - 1) throw new ConnectionError(Code.COMPRESSION_ERROR, 'bad Huffman code');
  return decoded.toString('latin1', 0, size);
}

// Loops over input of any size, which let other requests have the thread between slices.
import { borrowBuffer } from './spare-buffer.ts';
import { TimeSlice } from './time-slice.ts';

const CHUNK_CHARACTERS = 256 * 1024;

export async function mapInSlices<T, U>(items: readonly T[], convert: (item: T) => U): Promise<U[]> {
  const slice = new TimeSlice();
  const results: U[] = [];
  for (const item of items) {
    if (results.length && slice.isSpent) await slice.renew();
    results.push(convert(item));
  }
  return results;
}

/** The UTF-8 of texts that are made as they are asked for. Together they may be longer than a string can be. */
export async function encodeInSlices(texts: Iterable<string>): Promise<Buffer[]> {
  const slice = new TimeSlice();
  const chunks: Buffer[] = [];
  let pending = '';
  for (const text of texts) {
    pending += text;
    if (pending.length > CHUNK_CHARACTERS) {
      chunks.push(Buffer.from(pending));
      pending = '';
    }
    if (slice.isSpent) await slice.renew();
  }
  chunks.push(Buffer.from(pending));
  return chunks;
}

/** As `Buffer.concat`. The result is for one answer only, unless `allocate` gives memory that is not borrowed. */
export async function concatInSlices(
  chunks: readonly Buffer[],
  allocate: (size: number) => Buffer = borrowBuffer,
): Promise<Buffer> {
  const whole = allocate(chunks.reduce((size, { length }) => size + length, 0));
  const slice = new TimeSlice();
  let at = 0;
  for (const chunk of chunks) {
    at += chunk.copy(whole, at);
    if (slice.isSpent) await slice.renew();
  }
  return whole;
}

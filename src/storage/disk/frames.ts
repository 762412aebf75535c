// The journal's file format, which docs/storage.md describes.
import { crc32 } from 'node:zlib';
import type { KubeObject } from '../../api/object.ts';
import { stringify } from '../../base/json.ts';
import { MAX_DEPTH } from '../../codec/decode-error.ts';
import { parseExactly } from '../../codec/json-parser.ts';
import type { Write } from '../journal.ts';
import { linesOf } from '../lines.ts';

/** The revision is 0 where it was not known yet. A delete has no object, and 0 means no expiry. */
type Row = [collection: string, key: string, revision: number, expiresAt: number, object?: KubeObject];

export interface Frame<R = Row> {
  /** No revision above this has been issued. */
  ceiling: number;
  /** What the rows of the previous frame that had no revision were given, in order. */
  revisions: number[];
  rows: R[];
}

/** A frame takes no more rows once it has this many bytes, so that making one never holds the thread. */
export const FRAME_BYTES = 2 ** 20;

const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
const line = (content: string): string => `${hex(crc32(content), 8)} ${content}\n`;

/** The first line, of a fixed size so that it can be overwritten: how much of the file is known to be durable. */
export const formatHeader = (durableBytes: number): string => line(hex(durableBytes, 14));

/** The rows are as `formatRow` gives them. */
export function formatFrame({ ceiling, revisions, rows }: Frame<string>): Buffer {
  const bytes = Buffer.from(`00000000 {"ceiling":${ceiling},"revisions":[${revisions}],"rows":[${rows.join(',')}]}\n`);
  bytes.write(hex(crc32(bytes.subarray(9, -1)), 8));
  return bytes;
}

export function formatRow({ collection, key, object, json, expiresAt = 0 }: Write, revision: number): string {
  const content = object ? `,${json ?? stringify(object)}` : '';
  return `[${JSON.stringify(collection)},${JSON.stringify(key)},${revision},${expiresAt}${content}]`;
}

/**
 * Passes each frame to `visit`, and resolves to the length of the intact part. What follows that is a write that a crash
 * cut short, which was never acknowledged. Any other damage throws.
 */
export async function readFrames(chunks: AsyncIterable<Buffer>, visit: (frame: Frame) => void): Promise<number> {
  let intact = 0;
  let durable = Infinity;
  let torn = false;
  for await (const bytes of linesOf(chunks)) {
    const content = bytes.subarray(9);
    if (!content.length || bytes.toString('latin1', 0, 9) !== `${hex(crc32(content), 8)} `) {
      torn = true;
      continue;
    }
    if (torn) throw new Error(`its journal has a wrong checksum at byte ${intact}`);
    if (intact === 0) durable = Number.parseInt(content.toString(), 16);
    else visit(parseStored(content.toString()));
    intact += bytes.length + 1;
  }
  if (!(intact >= durable)) throw new Error(`its journal is unreadable or cut short at byte ${intact}`);
  return intact;
}

/** The exact parser is needed only for long integers. Its limit must leave room for managedFields and the frame. */
export function parseStored<T>(text: string): T {
  return /[:,[]-?\d{16}/.test(text) ? (parseExactly(text, false, 2 * MAX_DEPTH).value as T) : JSON.parse(text);
}

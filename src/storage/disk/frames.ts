// The journal's file format, which docs/storage.md describes.
import { crc32 } from 'node:zlib';
import type { KubeObject } from '../../api/object.ts';
import { MAX_DEPTH } from '../../codec/decode-error.ts';
import { parseExactly } from '../../codec/json-parser.ts';
import type { Write } from '../journal.ts';

/** The revision is 0 where it was not known yet. A delete has no object, and 0 means no expiry. */
type Row = [collection: string, key: string, revision: number, expiresAt: number, object?: KubeObject];

export interface Frame {
  /** No revision above this has been issued. */
  ceiling: number;
  /** What the rows of the previous frame that had no revision were given, in order. */
  revisions: number[];
  rows: Row[];
}

const NEWLINE = 10;
const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
const line = (content: string): string => `${hex(crc32(content), 8)} ${content}\n`;

/** The first line, of a fixed size so that it can be overwritten: how much of the file is known to be durable. */
export const formatHeader = (durableBytes: number): string => line(hex(durableBytes, 14));

/** `encode` gives the JSON of an object. */
export function formatFrame({ ceiling, revisions, rows }: Frame, encode: (object: KubeObject) => string): Buffer {
  const formatRow = ([collection, key, revision, expiresAt, object]: Row): string =>
    `[${JSON.stringify(collection)},${JSON.stringify(key)},${revision},${expiresAt}${object ? `,${encode(object)}` : ''}]`;
  const bytes = Buffer.from(
    `00000000 {"ceiling":${ceiling},"revisions":[${revisions}],"rows":[${rows.map(formatRow).join(',')}]}\n`,
  );
  bytes.write(hex(crc32(bytes.subarray(9, -1)), 8));
  return bytes;
}

export function rowOf({ collection, key, object, expiresAt = 0 }: Write, revision: number): Row {
  return object ? [collection, key, revision, expiresAt, object] : [collection, key, revision, expiresAt];
}

/** The content of each line and the offset after it. The content is absent if its checksum is wrong. */
function* lines(bytes: Buffer): Generator<{ content: string | undefined; end: number }> {
  for (
    let start = 0, stop = bytes.indexOf(NEWLINE);
    stop >= 0;
    start = stop + 1, stop = bytes.indexOf(NEWLINE, start)
  ) {
    const content = bytes.subarray(start + 9, stop);
    const intact = stop > start + 9 && bytes.toString('latin1', start, start + 9) === `${hex(crc32(content), 8)} `;
    yield { content: intact ? content.toString() : undefined, end: stop + 1 };
  }
}

/**
 * Passes each frame to `visit`, and returns the length of the intact part. What follows that is a write that a crash
 * cut short, which was never acknowledged. Any other damage throws.
 */
export function readFrames(bytes: Buffer, visit: (frame: Frame) => void): number {
  let [intact, durable, torn] = [0, Infinity, false];
  for (const { content, end } of lines(bytes)) {
    if (content === undefined) {
      torn = true;
      continue;
    }
    if (torn) throw new Error(`its journal has a wrong checksum at byte ${intact}`);
    if (intact === 0) durable = Number.parseInt(content, 16);
    else visit(parseStored(content));
    intact = end;
  }
  if (!(intact >= durable)) throw new Error(`its journal is unreadable or cut short at byte ${intact}`);
  return intact;
}

/** The exact parser is needed only for long integers. Its limit must leave room for managedFields and the frame. */
export function parseStored<T>(text: string): T {
  return /[:,[]-?\d{16}/.test(text) ? (parseExactly(text, false, 2 * MAX_DEPTH).value as T) : JSON.parse(text);
}

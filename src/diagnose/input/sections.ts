// A stream of text in pieces that end with a record, and split at the logs that `kubectl cluster-info dump` puts in it.
import { INNER_RECORD, withoutColour } from './decoration.ts';
import type { Chunks } from './sources.ts';

/** More of one record than this is not read, and no more than this is held back for the next chunk. */
export const MAX_RECORD_BYTES = 16 << 10;

const MARKER = /==== (START|END) logs for container ([-\w]+) of pod ([-\w.]+\/[-\w.]+) ====(?=\s|$)/g;

export interface Piece {
  /** In Latin-1, in which bytes are searched, and without colours. */
  text: string;
  /** The line of the file on which it begins. */
  line: number;
  /** The same object for all pieces of one container's log. */
  log?: { pod: string; container: string };
}

async function* wholeRecords(chunks: Chunks): AsyncIterable<string> {
  let rest = '';
  try {
    for await (const chunk of chunks) {
      const text = rest + chunk.toString('latin1');
      const tail = Math.max(0, text.length - MAX_RECORD_BYTES);
      const lineEnd = text.lastIndexOf('\n');
      const cut =
        lineEnd + 1 >= tail ? lineEnd + 1 : tail + ([...text.slice(tail).matchAll(INNER_RECORD)].at(-1)?.index ?? 0);
      rest = text.slice(cut);
      yield text.slice(0, cut);
    }
  } catch (error) {
    // What came before the damage is still read.
    yield rest;
    throw error;
  }
  yield rest;
}

export function lineBreaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export async function* piecesOf(chunks: Chunks): AsyncIterable<Piece> {
  let line = 1;
  let log: Piece['log'];
  const piece = (text: string): Piece => {
    const first = line;
    line += lineBreaksIn(text);
    return { text, line: first, log };
  };
  for await (const coloured of wholeRecords(chunks)) {
    const text = withoutColour(coloured);
    let from = 0;
    for (const { 0: marker, 1: edge, 2: container = '', 3: name, index } of text.includes('==== ')
      ? text.matchAll(MARKER)
      : []) {
      yield piece(text.slice(from, index));
      from = index + marker.length;
      // The names are copied, so that they do not keep their chunk alive.
      log = edge === 'START' ? structuredClone({ pod: `Pod ${name}`, container }) : undefined;
    }
    yield piece(text.slice(from));
  }
}

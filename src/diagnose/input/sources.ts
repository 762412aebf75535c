// Files, folders and archives, as streams of UTF-8. Nothing is unpacked to disk.
import fs from 'node:fs';
import path from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { createTarDecoder } from 'modern-tar';
import { messageOf } from '../../base/log.ts';
import { encodingOf } from '../../codec/text.ts';
import { asTyped, isTypeset } from './decoration.ts';

const CHUNK_BYTES = 256 << 10;
const HEAD_BYTES = 64 << 10;
const MAX_NESTING = 4;
/** For one file that is named or found in a folder, with all that is inside it. */
const MAX_UNPACKED_BYTES = 8 * 2 ** 30;

export type Chunks = AsyncIterable<Buffer>;

export interface Reader {
  /** `chunks` begins with `head`. It may throw, having used what came before. */
  read(name: string, head: Buffer, chunks: Chunks): Promise<void>;
  skip(name: string, why: string): void;
}

async function peek(chunks: Chunks): Promise<[head: Buffer, all: Chunks]> {
  const iterator = chunks[Symbol.asyncIterator]();
  const first: Buffer[] = [];
  let failure: { error: unknown } | undefined;
  try {
    for (let size = 0, step = await iterator.next(); !step.done; step = await iterator.next()) {
      size += step.value.length;
      if (first.push(step.value) && size >= HEAD_BYTES) break;
    }
  } catch (error) {
    // What came before the damage is still read.
    if (first.length === 0) throw error;
    failure = { error };
  }
  const head = Buffer.concat(first);
  async function* all(): Chunks {
    try {
      yield head;
      if (failure) throw failure.error;
      for (let step = await iterator.next(); !step.done; step = await iterator.next()) yield step.value;
    } finally {
      await iterator.return?.();
    }
  }
  return [head.subarray(0, HEAD_BYTES), all()];
}

async function* transcoded(chunks: Chunks, encoding: string, mend = (text: string): string => text): Chunks {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(mend(decoder.decode(chunk, { stream: true })));
}

async function* unzipped(chunks: Chunks, budget: { left: number }): Chunks {
  for await (const chunk of pipeline(chunks, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})) {
    budget.left -= chunk.length;
    if (budget.left < 0) throw new Error('it unpacks to more than the limit');
    yield chunk;
  }
}

/** A log may have a stray NUL, or a long run of them. Other data has control characters all over. */
function isBinary(head: Buffer): boolean {
  if (!head.subarray(0, 1024).includes(0)) return false;
  const text = head.toString('latin1').replace(/^\0+/, '');
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is counted
  const parts = text.split(/[\0-\x08\x0e-\x1a]+/);
  return parts.join('').length < 24 * (parts.length - 1);
}

async function open(name: string, source: Chunks, reader: Reader, budget: { left: number }, depth = 0): Promise<void> {
  try {
    const [head, chunks] = await peek(source);
    const isGzip = head[0] === 0x1f && head[1] === 0x8b;
    const isTar = head.toString('latin1', 257, 262) === 'ustar';
    if ((isGzip || isTar) && depth === MAX_NESTING) throw new Error('it has too many archives within archives');
    if (isGzip) return await open(name, unzipped(chunks, budget), reader, budget, depth + 1);
    if (isTar) {
      for await (const { header, body } of (Readable.toWeb(Readable.from(chunks)) as ReadableStream).pipeThrough(
        createTarDecoder(),
      )) {
        const entry = Readable.fromWeb(body as never);
        if (header.type === 'file') await open(`${name}:${header.name}`, entry, reader, budget, depth + 1);
        entry.on('error', () => {}).destroy();
        if (budget.left < 0) return;
      }
      return;
    }
    const encoding = encodingOf(head);
    const [start, text] = encoding === 'utf-8' ? [head, chunks] : await peek(transcoded(chunks, encoding));
    if (isBinary(start)) throw new Error('it is not text');
    const mended = isTypeset(start) && (await peek(transcoded(text, 'utf-8', asTyped)));
    await reader.read(name, ...(mended || ([start, text] as const)));
  } catch (error) {
    reader.skip(name, (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'no such file or folder' : messageOf(error));
  }
}

/** `-` is standard input. Within a folder, only plain files and folders are followed. */
export async function readSources(
  locations: readonly string[],
  reader: Reader,
  limit = MAX_UNPACKED_BYTES,
): Promise<void> {
  for (const location of locations) {
    if (location === '-') await open('standard input', process.stdin, reader, { left: limit });
    else if (
      await fs.promises.stat(location).then(
        (stats) => stats.isDirectory(),
        () => false,
      )
    ) {
      const entries = await fs.promises
        .readdir(location, { withFileTypes: true })
        .catch((error) => void reader.skip(location, messageOf(error)));
      const names = (entries ?? []).filter(
        (entry) => (entry.isFile() || entry.isDirectory()) && !entry.name.startsWith('.'),
      );
      await readSources(names.map(({ name }) => path.join(location, name)).sort(), reader, limit);
    } else {
      const stream = fs.createReadStream(location, { highWaterMark: CHUNK_BYTES });
      await open(location, stream, reader, { left: limit }).finally(() => stream.destroy());
    }
  }
}

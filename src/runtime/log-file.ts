// Container logs in the CRI's format: a line is `TIME STREAM F TEXT`, or has `P` if it is part of a longer one.
import fs from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LogLine, LogRange } from './runtime.ts';

/** A log is rotated at this size, and only the file before it is kept. */
export const MAX_LOG_BYTES = 10 << 20;
const MAX_LINE_BYTES = 16 << 10;
const CHUNK_BYTES = 64 << 10;
const FOLLOW_EVERY_MS = 50;

export const logPath = (directory: string, uid: string, container: string, restartCount: number): string =>
  path.join(directory, 'pods', uid, 'logs', container, `${restartCount}.log`);

export const rotated = (file: string): string => `${file}.1`;

export async function removeLog(file: string): Promise<void> {
  for (const each of [file, rotated(file)]) await fs.promises.rm(each, { force: true });
}

/** Appends what the streams give until they end. A container that writes faster than the disk is made to wait. */
export async function writeLog(file: string, streams: Record<string, Readable>): Promise<void> {
  let handle = await fs.promises.open(file, 'w');
  let size: number = 0;
  let queue: Promise<void> = Promise.resolve();
  async function append(bytes: Buffer): Promise<void> {
    if (size > MAX_LOG_BYTES) {
      await fs.promises.rename(file, rotated(file));
      await handle.close();
      handle = await fs.promises.open(file, 'w');
      size = 0;
    }
    size += bytes.length;
    await handle.appendFile(bytes);
  }
  function record(name: string, lines: string[], tag: string): Promise<void> {
    const head = `${new Date().toISOString().replace('Z', '000000Z')} ${name} ${tag} `;
    // On a full disk the lines are lost, and the container goes on.
    if (lines.length > 0)
      queue = queue.then(() => append(Buffer.from(`${head}${lines.join(`\n${head}`)}\n`, 'latin1'))).catch(() => {});
    return queue;
  }
  async function drain([name, stream]: [string, Readable]): Promise<void> {
    let rest = '';
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      const lines = `${rest}${chunk.toString('latin1')}`.split('\n');
      rest = lines.pop() ?? '';
      await record(name, lines, 'F');
      if (rest.length < MAX_LINE_BYTES) continue;
      await record(name, [rest], 'P');
      rest = '';
    }
    await record(name, rest ? [rest] : [], 'P');
  }
  await Promise.allSettled(Object.entries(streams).map(drain));
  await handle.close();
}

function parse(line: Buffer): LogLine {
  const [head = '', second, fraction = '', zone, tag] =
    /^([^\s.]+?)(?:\.(\d+))?(Z|[-+]\d\d:\d\d) \S+ (\S+) /.exec(line.toString('latin1', 0, 64)) ?? [];
  const time = `${second}.${fraction.padEnd(9, '0')}${zone}`;
  return { time, bytes: line.subarray(head.length, tag === 'P' ? -1 : undefined) };
}

async function chunkAt(handle: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

async function startOfTail(handle: FileHandle, size: number, lines: number): Promise<number> {
  let left = lines;
  for (let end = size; end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const chunk = await chunkAt(handle, start, end - start);
    for (let at = chunk.length - 1; at >= 0; at--) if (chunk[at] === 10 && left-- === 0) return start + at + 1;
  }
  return 0;
}

/** As with a kubelet, what has been rotated away is not shown. Nor, unless it is followed, is what comes meanwhile. */
export async function* readLogFile(
  file: string,
  { tailLines, follow }: LogRange,
  isRunning: () => boolean,
): AsyncGenerator<LogLine> {
  const open = (): Promise<FileHandle | undefined> => fs.promises.open(file).catch(() => undefined);
  let handle = await open();
  const size = (await handle?.stat())?.size ?? 0;
  let position = handle && tailLines !== undefined ? await startOfTail(handle, size, tailLines) : 0;
  const nextChunk = async (): Promise<Buffer | undefined> =>
    handle && chunkAt(handle, position, follow ? CHUNK_BYTES : Math.min(CHUNK_BYTES, size - position));
  let rest: Buffer = Buffer.alloc(0);
  try {
    for (;;) {
      const goesOn = follow && !follow.aborted && isRunning();
      const latest = await fs.promises.stat(file).catch(() => undefined);
      const isReplaced = latest && latest.ino !== (await handle?.stat())?.ino;
      for (let chunk = await nextChunk(); chunk?.length; chunk = await nextChunk()) {
        position += chunk.length;
        rest = Buffer.concat([rest, chunk]);
        for (let end = rest.indexOf(10); end >= 0; end = rest.indexOf(10)) {
          yield parse(rest.subarray(0, end + 1));
          rest = rest.subarray(end + 1);
        }
      }
      if (follow && !follow.aborted && isReplaced) {
        await handle?.close();
        handle = await open();
        position = 0;
      } else if (goesOn) await sleep(FOLLOW_EVERY_MS);
      else return;
    }
  } finally {
    await handle?.close();
  }
}

import fs, { type FileHandle } from 'node:fs/promises';
import { writeAtomically } from '../../base/atomic-file.ts';
import type { Write } from '../journal.ts';
import { revisionOf } from '../store.ts';
import { FRAME_BYTES, type Frame, formatFrame, formatHeader, formatRow } from './frames.ts';

const SMALLEST_REWRITE = 8 * 1024 * 1024;

/** The journal on disk. Its calls must not overlap. */
export class JournalFile {
  readonly #path: string;
  readonly #durable: boolean;
  #handle: FileHandle | undefined;
  #size = 0;
  #rewritten = 0;
  /** The size of the objects that were created since the last rewrite and still exist, which is not history either. */
  #created = 0;
  #largestCreated = 0;

  /** Unless it is `durable`, nothing is synced. */
  constructor(path: string, durable = true) {
    this.#path = path;
    this.#durable = durable;
  }

  /** Whether so much of it is history that it is worth starting again from the present. */
  get overgrown(): boolean {
    return this.#size > Math.max(SMALLEST_REWRITE, 2 * (this.#rewritten + this.#created));
  }

  /** Keeps `overgrown` informed. The size of what is deleted is not known, so the guess errs towards a rewrite. */
  count({ object, isNew, size = 0 }: Write): void {
    const created = isNew ? size : 0;
    this.#largestCreated = Math.max(this.#largestCreated, created);
    this.#created = Math.max(0, this.#created + (object ? created : -this.#largestCreated));
  }

  /** Replaces the file with one that holds only `contents`. If that fails, the file is still a whole journal. */
  async rewrite(contents: Write[], ceiling: number): Promise<void> {
    // Frames are made one at a time, between which the event loop runs.
    function* frames(): Generator<string | Buffer> {
      yield formatHeader(0);
      let rows: string[] = [];
      let bytes = 0;
      for (const write of contents) {
        rows.push(formatRow(write, revisionOf(write.object)));
        bytes += write.size ?? FRAME_BYTES;
        if (bytes < FRAME_BYTES) continue;
        yield formatFrame({ ceiling, revisions: [], rows });
        rows = [];
        bytes = 0;
      }
      yield formatFrame({ ceiling, revisions: [], rows });
    }
    await this.close();
    try {
      await writeAtomically(this.#path, frames(), { durable: this.#durable });
    } finally {
      this.#size = (await fs.stat(this.#path).catch(() => undefined))?.size ?? this.#size;
      this.#rewritten = this.#size;
      this.#created = 0;
      this.#largestCreated = 0;
    }
    // The mark is only a check on the file, which has been replaced whether or not this succeeds.
    await this.markDurable().catch(() => {});
  }

  /** Goes on with the file as it is, less whatever follows its whole frames. */
  async resume(intactBytes: number): Promise<void> {
    await (await this.#open()).truncate(intactBytes);
    this.#size = intactBytes;
    this.#rewritten = intactBytes;
  }

  /** Resolves once the frame is durable. If it rejects, the frame is not in the file. */
  async append(frame: Frame<string>): Promise<void> {
    const handle = await this.#open();
    const bytes = formatFrame(frame);
    try {
      for (let done = 0; done < bytes.length; ) {
        done += (await handle.write(bytes, done, bytes.length - done, this.#size + done)).bytesWritten;
      }
      if (this.#durable) await handle.datasync();
      this.#size += bytes.length;
    } catch (error) {
      // If this fails too, the next frame overwrites the remains, and recovery ignores whatever is left after it.
      await handle.truncate(this.#size).catch(() => {});
      throw error;
    }
  }

  /** Notes the size in the header, so that a file that has lost its end is not mistaken for one cut short by a crash. */
  async markDurable(): Promise<void> {
    await (await this.#open()).write(formatHeader(this.#size), 0);
  }

  async close(): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    await handle?.close();
  }

  async #open(): Promise<FileHandle> {
    this.#handle ??= await fs.open(this.#path, 'r+');
    return this.#handle;
  }
}

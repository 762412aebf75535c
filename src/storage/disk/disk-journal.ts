import { StatusError } from '../../api/status.ts';
import type { Log } from '../../base/log.ts';
import { type Journal, type Published, placeOf, type Recovered, type Write } from '../journal.ts';
import { FRAME_BYTES, formatRow } from './frames.ts';
import { JournalFile } from './journal-file.ts';
import type { Replayed } from './recovery.ts';

/** How far the ceiling is kept ahead: the volatile writes that can be published while the disk is stalled. */
const RESERVED_REVISIONS = 1_000_000;
/** How long revisions and volatile writes wait for a durable write to travel with. */
const LINGER_MS = 100;
const STALLED_AFTER_MS = 40;

const isDiskFull = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT'].includes((error as NodeJS.ErrnoException).code ?? '');

const explained = (error: unknown): unknown =>
  isDiskFull(error)
    ? new StatusError(500, 'InternalError', 'the disk is full, so nothing can be written until there is room')
    : error;

interface Pending {
  write: Write;
  /** Known only for a volatile write. */
  revision: number;
  publish?(): void;
  fail?(error: unknown): void;
}

/** Commits writes in groups: whatever arrives during one sync goes out in the next frame. */
export class DiskJournal implements Journal {
  #ceiling = 0;
  readonly #file: JournalFile;
  readonly #log: Log;
  /** By key: a later write replaces a volatile one, so that a stall cannot pile them up. */
  readonly #queue = new Map<string, Pending>();
  #store: Published;
  #recovered: Recovered | undefined;
  #unrecorded: number[] = [];
  #waiting = 0;
  #busySince = Infinity;
  #flushing: Promise<void> | undefined;
  #linger: NodeJS.Timeout | undefined;
  #closed = false;

  private constructor(path: string, recovered: Recovered, log: Log, durable: boolean) {
    this.#file = new JournalFile(path, durable);
    this.#recovered = recovered;
    this.#store = { revision: recovered.revision, contents: () => [] };
    this.#log = log;
  }

  /** Starts the file afresh from `recovered`, which drops history. With no room for that, it goes on with the file as it is. */
  static async open(path: string, recovered: Replayed, log: Log, durable = true): Promise<DiskJournal> {
    const journal = new DiskJournal(path, recovered, log, durable);
    try {
      await journal.#rewrite(recovered.objects);
    } catch (error) {
      if (!isDiskFull(error) || !recovered.intactBytes) throw explained(error);
      log.warning('The disk has no room for a second copy of the journal, which is left as it is');
      await journal.#resume(recovered.intactBytes);
    }
    return journal;
  }

  get ceiling(): number {
    // The writes that are waiting need revisions below the ceiling too.
    return this.#ceiling - this.#waiting;
  }

  get isStalled(): boolean {
    return performance.now() - this.#busySince > STALLED_AFTER_MS;
  }

  attach(store: Published): Recovered {
    const recovered = this.#recovered;
    if (!recovered) throw new Error('the journal already has a store');
    this.#store = store;
    this.#recovered = undefined;
    return recovered;
  }

  commit(write: Write, publish: () => number): Promise<number> {
    return new Promise((resolve, fail) => {
      const numbered = (): void => {
        const revision = publish();
        this.#unrecorded.push(revision);
        resolve(revision);
      };
      this.#waiting++;
      this.#queue.set(placeOf(write), { write, revision: 0, publish: numbered, fail });
      this.#flush();
    });
  }

  record(write: Write, revision: number): void {
    this.#queue.set(placeOf(write), { write, revision });
    this.#flushSoon();
  }

  async replace(contents: Write[], revision: number, publish: () => Promise<void>): Promise<void> {
    while (this.#flushing) await this.#flushing;
    const replacing = this.#rewrite(contents, revision).then(() => {
      // What was still to be recorded is in the new file, or has been replaced.
      this.#queue.clear();
      return publish();
    });
    this.#flushing = replacing.catch(() => {}).then(() => this.#rest());
    await this.#flushing;
    await replacing.catch((error) => Promise.reject(explained(error)));
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#linger);
    await this.#flushing;
    do await this.#flush();
    while (this.#queue.size);
    await this.#file.close();
  }

  #flushSoon(): void {
    if (this.#closed) return;
    this.#linger ??= setTimeout(() => {
      this.#linger = undefined;
      this.#flush();
    }, LINGER_MS).unref();
  }

  #flush(): Promise<void> {
    this.#flushing ??= this.#drain();
    return this.#flushing;
  }

  async #drain(): Promise<void> {
    do {
      // Lets the requests that have already arrived join this group.
      await new Promise(setImmediate);
      this.#busySince = performance.now();
      await this.#writeGroup();
      if (this.#file.overgrown) {
        await this.#rewrite(this.#store.contents()).catch((error) =>
          this.#log.error(error, 'Could not compact the journal'),
        );
      }
    } while (this.#waiting);
    this.#rest();
  }

  #rest(): void {
    this.#busySince = Infinity;
    this.#flushing = undefined;
    if (this.#queue.size || this.#unrecorded.length) this.#flushSoon();
  }

  async #writeGroup(): Promise<void> {
    const group: Pending[] = [];
    let bytes = 0;
    for (const [key, pending] of this.#queue) {
      this.#queue.delete(key);
      group.push(pending);
      bytes += pending.write.size ?? key.length;
      if (bytes >= FRAME_BYTES) break;
    }
    if (!group.length && !this.#unrecorded.length) return;
    const awaited = group.filter((pending) => pending.publish).length;
    const ceiling = this.#store.revision + this.#waiting + RESERVED_REVISIONS;
    try {
      const rows = group.map(({ write, revision }) => formatRow(write, revision));
      await this.#file.append({ ceiling, revisions: this.#unrecorded, rows });
    } catch (error) {
      this.#waiting -= awaited;
      if (awaited) this.#log.error(error, 'Could not write to the journal');
      for (const pending of group) pending.fail?.(explained(error));
      return;
    }
    this.#ceiling = ceiling;
    this.#unrecorded = [];
    this.#waiting -= awaited;
    for (const pending of group) {
      this.#file.count(pending.write);
      pending.publish?.();
    }
    // The mark is only a check on the file, so it waits for a quiet moment and may fail.
    if (!awaited) await this.#file.markDurable().catch(() => {});
  }

  async #resume(intactBytes: number): Promise<void> {
    const ceiling = this.#store.revision + RESERVED_REVISIONS;
    try {
      await this.#file.resume(intactBytes);
      await this.#file.append({ ceiling, revisions: [], rows: [] });
    } catch (error) {
      await this.#file.close();
      throw explained(error);
    }
    this.#ceiling = ceiling;
  }

  async #rewrite(contents: Write[], revision = this.#store.revision): Promise<void> {
    const ceiling = revision + this.#waiting + RESERVED_REVISIONS;
    await this.#file.rewrite(contents, ceiling);
    this.#ceiling = ceiling;
    this.#unrecorded = [];
  }
}

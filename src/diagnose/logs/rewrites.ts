import type { Observation } from '../finding.ts';

const MAX_OBJECTS = 20_000;
/** A longer pause ends a run of writes. */
const PAUSE_MS = 30_000;
const MIN_WRITES = 50;
const SLOWEST_MS = 2000;
const SHOWN = 3;

export interface Rewrites {
  count: number;
  first: number;
  last: number;
  /** A few, from the part of the run that showed it to be one. */
  examples: Observation[];
}

const isHot = ({ count, first, last }: Rewrites): boolean => count >= MIN_WRITES && (last - first) / count < SLOWEST_MS;

/** Counts the writes to each object, and keeps next to nothing of those that are written now and then. */
export class RewriteCounter {
  readonly #runs = new Map<string, Rewrites>();

  get hot(): Rewrites[] {
    return [...this.#runs.values()].filter((run) => isHot(run) && run.examples.length > 0);
  }

  count(subject: string, time: number, make: () => Observation): void {
    let run = this.#runs.get(subject);
    if (!run || (Math.abs(time - run.last) > PAUSE_MS && !isHot(run))) {
      if (this.#runs.size >= MAX_OBJECTS) this.#makeRoom();
      run = { count: 0, first: time, last: time, examples: [] };
      this.#runs.set(Buffer.from(subject).toString(), run);
    }
    if (Math.abs(time - run.last) > PAUSE_MS) return;
    run.count = run.count + 1;
    run.last = Math.max(run.last, time);
    if (run.count >= MIN_WRITES && run.examples.length < SHOWN) run.examples.push(make());
  }

  /** Keeps the half that were written most, so that a loop is not forgotten among many quiet objects. */
  #makeRoom(): void {
    const ranked = [...this.#runs].sort(([, a], [, b]) => Number(isHot(b)) - Number(isHot(a)) || b.count - a.count);
    for (const [key] of ranked.slice(MAX_OBJECTS / 2)) this.#runs.delete(key);
  }
}

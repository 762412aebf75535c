import type { Bucket, Change } from './store.ts';

type Listener = (change: Change) => void;

const EVERYTHING: Bucket = { read: () => '', value: '' };

/** The watches of one collection, arranged so that a write reaches only those that could want it. */
export class Watchers {
  readonly #buckets = new Map<Bucket['read'], Map<string, Set<Listener>>>();

  add(listener: Listener, { read, value }: Bucket = EVERYTHING): () => void {
    const byValue = this.#buckets.get(read) ?? new Map<string, Set<Listener>>();
    const listeners = byValue.get(value) ?? new Set();
    this.#buckets.set(read, byValue.set(value, listeners.add(listener)));
    return () => {
      if (!listeners.delete(listener) || listeners.size) return;
      byValue.delete(value);
      if (!byValue.size) this.#buckets.delete(read);
    };
  }

  notify(change: Change): void {
    for (const [read, byValue] of this.#buckets) {
      const [now, before] = [change.object && read(change.object), change.previous && read(change.previous)];
      if (now !== undefined) for (const listener of byValue.get(now) ?? []) listener(change);
      if (before !== undefined && before !== now) for (const listener of byValue.get(before) ?? []) listener(change);
    }
  }
}

export function concerns({ object, previous }: Change, { read, value }: Bucket = EVERYTHING): boolean {
  return (object !== undefined && read(object) === value) || (previous !== undefined && read(previous) === value);
}

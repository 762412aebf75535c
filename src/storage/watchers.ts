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

  /** A listener that throws is a defect, of which `onError` is told. It must not cost the others their event. */
  notify(change: Change, onError: (error: unknown) => void): void {
    const tell = (listeners: Iterable<Listener> = []): void => {
      for (const listener of listeners) {
        try {
          listener(change);
        } catch (error) {
          onError(error);
        }
      }
    };
    for (const [read, byValue] of this.#buckets) {
      const now = change.object && read(change.object);
      const before = change.previous && read(change.previous);
      if (now !== undefined) tell(byValue.get(now));
      if (before !== undefined && before !== now) tell(byValue.get(before));
    }
  }
}

export function concerns({ object, previous }: Change, { read, value }: Bucket = EVERYTHING): boolean {
  return (object !== undefined && read(object) === value) || (previous !== undefined && read(previous) === value);
}

import { keyOf, type ObjectMeta } from '../api/object.ts';

/** More reconciles than this are not searched for a cause that they share. */
const MAX_COMPARED = 16;

/**
 * The revisions of the changes that woke one controller's reconciles. A write is matched to its reconcile by the object
 * that it touches, since on Node 20 an AsyncLocalStorage would slow every promise of the user's process.
 */
export class Causes {
  readonly #waiting = new Map<string, number>();
  readonly #running = new Map<string, number | undefined>();

  /** Of several changes that wake a key before it runs, the last counts. */
  woke(key: string, revision: number | undefined): void {
    if (revision) this.#waiting.set(key, revision);
  }

  begin(key: string): void {
    this.#running.set(key, this.#waiting.get(key));
    this.#waiting.delete(key);
  }

  /** A retry has the cause of the attempt that failed. */
  end(key: string, hasFailed: boolean): void {
    if (hasFailed && !this.#waiting.has(key)) this.woke(key, this.#running.get(key));
    this.#running.delete(key);
  }

  /** Undefined if a timer woke the reconcile, and if there is no telling which reconcile it is. */
  readonly of = (written: ObjectMeta): number | undefined => {
    const running = this.#running;
    if (running.size > 1) {
      const { namespace, uid = '', ownerReferences = [] } = written;
      const owners = ownerReferences.map(({ name }) => keyOf({ namespace, name }));
      const own = keyOf(written);
      const key = [...owners, own, `${own} ${uid}`, namespace ?? ''].find((each) => running.has(each));
      if (key !== undefined) return running.get(key);
      if (running.size > MAX_COMPARED) return undefined;
      // A controller of many kinds puts the kind before the key.
      const named = [...running].filter(([each]) => each.endsWith(` ${own}`));
      const causes = new Set((named.length ? named : [...running]).map(([, cause]) => cause));
      return causes.size === 1 ? causes.values().next().value : undefined;
    }
    return running.values().next().value;
  };
}

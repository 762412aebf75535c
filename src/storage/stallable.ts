import type { Store } from './store.ts';

export interface StallableStore extends Store {
  /** Holds up every read and write, as a stalled etcd does, until the function that it returns is called. */
  stall(): () => void;
  /** Tells every watch that minds gaps that there is one. */
  breakWatches(): void;
}

export function stallable(store: Store): StallableStore {
  const stalls = new Set<Promise<void>>();
  const minders = new Set<() => void>();
  const gated =
    <Args extends unknown[], Result>(call: (...args: Args) => Promise<Result>) =>
    (...args: Args): Promise<Result> =>
      stalls.size === 0 ? call(...args) : Promise.all(stalls).then(() => gated(call)(...args));
  return {
    get revision() {
      return store.revision;
    },
    get isStalled() {
      return store.isStalled;
    },
    isShared: store.isShared,
    get: gated(store.get.bind(store)),
    list: gated(store.list.bind(store)),
    put: gated(store.put.bind(store)),
    delete: gated(store.delete.bind(store)),
    count: store.count.bind(store),
    watch(collection, after, listener, bucket, onGap) {
      const stop = store.watch(collection, after, listener, bucket, onGap);
      if (onGap) minders.add(onGap);
      return () => {
        stop();
        if (onGap) minders.delete(onGap);
      };
    },
    breakWatches() {
      for (const onGap of [...minders]) onGap();
    },
    observe: store.observe.bind(store),
    compact: store.compact.bind(store),
    close: store.close.bind(store),
    stall() {
      let end = (): void => {};
      const stall = new Promise<void>((resolve) => {
        end = resolve;
      });
      stalls.add(stall);
      return () => {
        stalls.delete(stall);
        end();
      };
    },
  };
}

import type { Store } from './store.ts';

/** One server's use of a store that others in the process use too. Closing it ends only that server's watches and writes. */
export function sharedView(store: Store): Store {
  const watches = new Set<() => void>();
  let isClosed = false;
  const writing =
    <Args extends unknown[], Result>(write: (...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      if (isClosed) throw new Error('the store is closed');
      return write(...args);
    };
  const untilClosed = (stop: () => void): (() => void) => {
    watches.add(stop);
    return () => {
      watches.delete(stop);
      stop();
    };
  };
  return {
    get revision() {
      return store.revision;
    },
    get isStalled() {
      return store.isStalled;
    },
    isShared: true,
    count: store.count.bind(store),
    get: store.get.bind(store),
    list: store.list.bind(store),
    put: writing(store.put.bind(store)),
    delete: writing(store.delete.bind(store)),
    watch: (...args) => untilClosed(store.watch(...args)),
    observe: (observer) => untilClosed(store.observe(observer)),
    compact: store.compact.bind(store),
    async close() {
      isClosed = true;
      for (const stop of watches) stop();
    },
  };
}

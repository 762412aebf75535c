import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Store } from './store.ts';

/** Makes each write take `latencyMs()`, as one to etcd does, and lets its watch events go out before its answer. */
export function paced(store: Store, latencyMs: () => number): Store {
  const slowed =
    <Args extends unknown[], Result>(write: (...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      if (!latencyMs()) return write(...args);
      await sleep(latencyMs());
      const result = await write(...args);
      await nextTurn();
      return result;
    };
  return Object.create(store, {
    put: { value: slowed(store.put.bind(store)) },
    delete: { value: slowed(store.delete.bind(store)) },
  });
}

import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Store } from './store.ts';

/** Lets a write's watch events go out before its answer. A removal waits, so that watchers can act on the mark before it. */
export function paced(store: Store, latencyMs: number): Store {
  const afterEvents = async <Result>(writing: Promise<Result>): Promise<Result> => nextTurn(await writing);
  const put: Store['put'] = (...args) => afterEvents(store.put(...args));
  const remove: Store['delete'] = (...args) => afterEvents(sleep(latencyMs).then(() => store.delete(...args)));
  return Object.create(store, { put: { value: put }, delete: { value: remove } });
}

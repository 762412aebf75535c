import { type KubeObject, keyOf } from '../api/object.ts';
import type { Store } from '../storage/store.ts';

/** A collection that can be read without waiting. It changes within each write, so it is never stale. */
export interface Mirror<T> {
  get(key: string): T | undefined;
  /** The objects that were filed under a heading. */
  under(heading: string): T[];
}

export async function mirror<T extends KubeObject>(
  store: Store,
  collection: string,
  headingsOf: (object: T) => readonly string[] = () => [],
): Promise<Mirror<T>> {
  const byKey = new Map<string, T>();
  const byHeading = new Map<string, Set<T>>();
  const replace = (key: string, object: T | undefined): void => {
    const previous = byKey.get(key);
    if (previous) {
      for (const heading of headingsOf(previous)) {
        const filed = byHeading.get(heading);
        if (filed?.delete(previous) && !filed.size) byHeading.delete(heading);
      }
    }
    if (!object) return void byKey.delete(key);
    byKey.set(key, object);
    for (const heading of headingsOf(object))
      byHeading.set(heading, (byHeading.get(heading) ?? new Set<T>()).add(object));
  };
  const { revision, objects } = await store.list(collection);
  for (const object of objects) replace(keyOf(object.metadata), object as T);
  store.watch(collection, revision, ({ key, object }) => replace(key, object as T | undefined));
  return { get: (key) => byKey.get(key), under: (heading) => [...(byHeading.get(heading) ?? [])] };
}

// What `kubectl apply` removes from an object that is there already. Server-side apply alone would keep a field that the
// file sets to null, and the defaults of a choice that the file no longer makes, such as a strategy's `rollingUpdate`.
import type { KubeObject } from '../api/object.ts';
import type { Shape } from '../api/shape.ts';
import { deepEqual, isObject, type JsonObject, own, setOwn } from '../base/json.ts';
import { applyMergePatch } from '../merge/merge-patch.ts';

/** What the manager set at one place, from each of its managedFields entries. It stands for the earlier file. */
type Owned = JsonObject[];

interface Place {
  shape: Shape | undefined;
  owned: Owned;
  /** The object is a choice of one among its fields, so it keeps only those of the file. */
  retainsKeys?: boolean;
  mergeKey?: string;
}

function fieldOf({ shape, owned }: Place, name: string): Place {
  const field = shape?.type === 'struct' ? shape.byName.get(name) : undefined;
  return {
    shape: shape?.type === 'map' ? shape.values : field?.shape,
    owned: owned.map((each) => each[`f:${name}`]).filter(isObject),
    retainsKeys: field?.facts.patchStrategy?.includes('retainKeys'),
    mergeKey: field?.facts.patchMergeKey,
  };
}

function itemOf({ shape, owned, retainsKeys }: Place, item: unknown): Place {
  const names = (key: string): boolean => {
    if (!key.startsWith('k:') || !isObject(item)) return key === `v:${JSON.stringify(item)}`;
    return Object.entries(JSON.parse(key.slice(2))).every(([name, value]) => deepEqual(item[name], value));
  };
  return {
    shape: shape?.type === 'list' ? shape.items : undefined,
    owned: owned.flatMap((each) =>
      Object.keys(each)
        .filter(names)
        .map((key) => each[key] as JsonObject),
    ),
    retainsKeys,
  };
}

class Patcher {
  removes = false;

  object(live: JsonObject, wanted: JsonObject, place: Place, isWhole = false): JsonObject {
    // A manager that owns an object but none of its fields owns it as one value, as with a selector.
    const isAtomic = place.owned.length > 0 && place.owned.every((each) => Object.keys(each).length === 0);
    const replaces = isWhole || (isAtomic && Object.keys(wanted).length > 0);
    const patch: JsonObject = {};
    for (const name of new Set([...Object.keys(wanted), ...Object.keys(live)])) {
      const field = fieldOf(place, name);
      const before = own(live, name);
      // kubectl always has an annotation of its own, so it never removes all those of the object itself.
      const value = name === 'annotations' && live.uid ? (wanted.annotations ?? {}) : own(wanted, name);
      const isDropped =
        value === null || (value === undefined && (replaces || place.retainsKeys || field.owned.length > 0));
      if (isDropped && before !== undefined) {
        setOwn(patch, name, null);
        this.removes = true;
      } else if (isObject(before) && isObject(value)) setOwn(patch, name, this.object(before, value, field, replaces));
      else if (Array.isArray(before) && Array.isArray(value)) setOwn(patch, name, this.#list(before, value, field));
      else if (value !== undefined && value !== null) setOwn(patch, name, value);
    }
    return patch;
  }

  /** A merge patch replaces a list, so this is all of it: the file's items, and then those that others added. */
  #list(live: unknown[], wanted: unknown[], place: Place): unknown[] {
    const { shape, mergeKey } = place;
    if (shape?.type !== 'list' || shape.listType === 'atomic') return wanted;
    const keyOf = (item: unknown): unknown => (mergeKey && isObject(item) ? item[mergeKey] : item);
    const alike = (items: unknown[], item: unknown): unknown[] => items.filter((each) => keyOf(each) === keyOf(item));
    const items = wanted.map((item) => {
      const [before, ...twins] = alike(live, item);
      if (twins.length > 0) this.removes = true;
      if (!isObject(before) || !isObject(item) || twins.length > 0 || alike(wanted, item).length > 1) return item;
      return applyMergePatch(before, this.object(before, item, itemOf(place, before)));
    });
    const unwanted = live.filter((item) => alike(wanted, item).length === 0);
    const added = unwanted.filter((item) => itemOf(place, item).owned.length === 0);
    if (added.length < unwanted.length) this.removes = true;
    return [...items, ...added];
  }
}

/** The merge patch that takes the live object to the file's, and whether it removes anything. */
export function manifestPatch(
  live: KubeObject,
  wanted: JsonObject,
  shape: Shape | undefined,
  manager: string,
): { patch: JsonObject; removes: boolean } {
  const owned = (live.metadata.managedFields ?? [])
    .filter((entry) => entry.manager === manager && !entry.subresource)
    .map(({ fieldsV1 }) => fieldsV1)
    .filter(isObject);
  const patcher = new Patcher();
  const patch = patcher.object({ ...live }, wanted, { shape, owned });
  return { patch, removes: patcher.removes };
}

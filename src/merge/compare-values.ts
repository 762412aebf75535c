import { sentEmpty } from '../api/sent-empty.ts';
import type { ListShape, Shape } from '../api/shape.ts';
import { deepEqual, type JsonObject, own } from '../base/json.ts';
import { type Child, type FieldSet, LEAF, node, union } from './field-set.ts';
import { groupItems } from './path-element.ts';
import { fieldShape, fieldsOf, hasGranularFields, hasGranularItems, hasNoFields, itemsOf } from './structure.ts';
import { addedPaths } from './value-paths.ts';

export interface Comparison {
  /** Added or modified. */
  readonly changed?: FieldSet;
  readonly removed?: FieldSet;
}

const CHANGED: Comparison = { changed: LEAF };
const REMOVED: Comparison = { removed: LEAF };

/** Gathers the comparisons of a value's parts. */
class Parts {
  private readonly changed: Child[] = [];
  private readonly removed: Child[] = [];

  add(element: string, { changed, removed }: Comparison): void {
    if (changed) this.changed.push([element, changed]);
    if (removed) this.removed.push([element, removed]);
  }

  finish(changed: boolean, removed: boolean): Comparison {
    return { changed: node(changed, this.changed), removed: node(removed, this.removed) };
  }
}

function compareFields(before: JsonObject, after: JsonObject, shape: Shape): Parts | undefined {
  let parts: Parts | undefined;
  for (const name in after) {
    const old = own(before, name);
    // A list that is stored as null is another value while it is still the empty one that was sent.
    const value = after[name] === null ? (sentEmpty(after, name) ?? null) : after[name];
    if (old === value || value === undefined) continue;
    const result = compareValues(old, value, fieldShape(shape, name));
    if (!result) continue;
    parts ??= new Parts();
    parts.add(`f:${name}`, result);
  }
  for (const name in before) {
    if (before[name] === undefined || own(after, name) !== undefined) continue;
    parts ??= new Parts();
    parts.add(`f:${name}`, compareValues(before[name], undefined, fieldShape(shape, name)) ?? REMOVED);
  }
  return parts;
}

/** Items that share one key are owned together, as a single value. */
function compareGroups(before: unknown[] = [], after: unknown[] = [], shape: Shape): Comparison | undefined {
  if (before.length < 2 && after.length < 2) return compareValues(before[0], after[0], shape);
  if (before.length < 2) return { ...compareValues(before[0], undefined, shape), changed: LEAF };
  if (after.length < 2) return { ...compareValues(undefined, after[0], shape), removed: LEAF };
  return deepEqual(before, after) ? undefined : CHANGED;
}

function compareItems(before: readonly unknown[], after: readonly unknown[], list: ListShape): Parts | undefined {
  if (deepEqual(before, after)) return undefined;
  const old = groupItems(before, list);
  const current = groupItems(after, list);
  let parts: Parts | undefined;
  for (const element of new Set([...current.keys(), ...old.keys()])) {
    const result = compareGroups(old.get(element), current.get(element), list.items);
    if (!result) continue;
    parts ??= new Parts();
    parts.add(element, result);
  }
  return parts;
}

function compareWhole(before: unknown, after: unknown): Comparison | undefined {
  if (after === undefined) return REMOVED;
  return deepEqual(before, after) ? undefined : CHANGED;
}

/** Which paths differ between two values, either of which may be absent. Nothing, if none does. */
export function compareValues(before: unknown, after: unknown, shape: Shape): Comparison | undefined {
  if (before === after) return undefined;
  if (before === undefined) return { changed: addedPaths(after, shape) };
  let parts: Parts | undefined;
  if (hasGranularItems(shape)) {
    if (itemsOf(before).length + itemsOf(after).length === 0) return compareWhole(before, after);
    if (after !== undefined && !itemsOf(before).length) return { changed: addedPaths(after, shape, false) };
    parts = compareItems(itemsOf(before), itemsOf(after), shape);
  } else {
    const wasGranular = hasGranularFields(shape, before);
    const isGranular = after !== undefined && hasGranularFields(shape, after);
    if (!wasGranular && !isGranular) return compareWhole(before, after);
    if (hasNoFields(fieldsOf(before)) && hasNoFields(fieldsOf(after))) return compareWhole(before, after);
    parts = compareFields(fieldsOf(before), fieldsOf(after), shape);
    if (wasGranular !== isGranular && after !== undefined) {
      // Untyped JSON changed between an object and something else.
      const { changed, removed } = parts?.finish(false, false) ?? {};
      return { changed: union(changed, LEAF), removed };
    }
  }
  return parts?.finish(false, after === undefined);
}

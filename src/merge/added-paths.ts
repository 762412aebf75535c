import type { Shape } from '../api/shape.ts';
import type { JsonObject } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import { perKeys } from '../base/per-keys.ts';
import { type Child, type FieldSet, LEAF, node } from './field-set.ts';
import { groupItems } from './path-element.ts';
import { fieldShape, hasGranularFields, hasGranularItems } from './structure.ts';

interface Member {
  name: string;
  element: string;
  shape: Shape;
}

const membersOf = (keys: string[], shape: Shape): Member[] =>
  keys.sort().map((name) => ({ name, element: `f:${name}`, shape: fieldShape(shape, name) }));

const membersFor = perObject((shape: Shape) => perKeys((keys) => membersOf(keys, shape)));

/** Every path in a value that was not there before, its own included. Most of a create is this. */
export function addedPaths(value: unknown, shape: Shape): FieldSet {
  if (typeof value !== 'object' || value === null) return LEAF;
  if (Array.isArray(value)) {
    if (!hasGranularItems(shape)) return LEAF;
    const children: Child[] = [];
    // Items that share one key are owned together, as a single value.
    groupItems(value, shape).forEach((items, element) => {
      children.push([element, items.length > 1 ? LEAF : addedPaths(items[0], shape.items)]);
    });
    return node(true, children) ?? LEAF;
  }
  if (!hasGranularFields(shape, value)) return LEAF;
  const members = membersFor(shape)(value);
  let set: Record<string, FieldSet> | undefined;
  for (let index = 0; index < members.length; index++) {
    const member = members[index] as Member;
    const inner = (value as JsonObject)[member.name];
    if (inner === undefined) continue;
    set ??= { '.': LEAF };
    set[member.element] = typeof inner === 'object' ? addedPaths(inner, member.shape) : LEAF;
  }
  return set ?? LEAF;
}

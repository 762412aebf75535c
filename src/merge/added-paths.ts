import type { Shape, StructShape } from '../api/shape.ts';
import type { JsonObject } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import { type Child, type FieldSet, LEAF, node } from './field-set.ts';
import { groupItems } from './path-element.ts';
import { fieldShape, hasGranularFields, hasGranularItems } from './structure.ts';

/** A key that is built anew each time must be looked up in V8's string table before it can be stored under. */
const elementsOf = perObject(({ fields }: StructShape) => new Map(fields.map(({ name }) => [name, `f:${name}`])));

/** Every path in a value that was not there before, its own included. Most of a create is this. */
export function addedPaths(value: unknown, shape: Shape): FieldSet {
  if (typeof value !== 'object' || value === null) return LEAF;
  if (Array.isArray(value)) {
    if (!hasGranularItems(shape)) return LEAF;
    const children: Child[] = [];
    // Items that share one key are owned together, as a single value.
    for (const [element, items] of groupItems(value, shape))
      children.push([element, items.length > 1 ? LEAF : addedPaths(items[0], shape.items)]);
    return node(true, children) ?? LEAF;
  }
  if (!hasGranularFields(shape, value)) return LEAF;
  const elements = shape.type === 'struct' ? elementsOf(shape) : undefined;
  let set: Record<string, FieldSet> | undefined;
  for (const name of Object.keys(value).sort()) {
    const member = (value as JsonObject)[name];
    if (member === undefined) continue;
    set ??= { '.': LEAF };
    set[elements?.get(name) ?? `f:${name}`] =
      typeof member === 'object' ? addedPaths(member, fieldShape(shape, name)) : LEAF;
  }
  return set ?? LEAF;
}

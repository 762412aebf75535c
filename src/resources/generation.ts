import { successor } from '../api/int64.ts';
import type { KubeObject } from '../api/object.ts';
import { compareQuantities } from '../api/quantity.ts';
import { structShape } from '../api/schema.ts';
import type { Shape } from '../api/shape.ts';
import { deepEqual, type JsonObject, own } from '../base/json.ts';

function same(shape: Shape, a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (shape.type === 'list') {
    const left = (a ?? []) as unknown[];
    const right = (b ?? []) as unknown[];
    return left.length === right.length && left.every((item, index) => same(shape.items, item, right[index]));
  }
  if (shape.type === 'map') {
    const left = (a ?? {}) as JsonObject;
    const right = (b ?? {}) as JsonObject;
    return Object.keys({ ...left, ...right }).every((key) => same(shape.values, own(left, key), own(right, key)));
  }
  if (a == null || b == null) return a == null && b == null;
  if (shape.type === 'quantity') return compareQuantities(a as string, b as string) === 0;
  if (shape.type !== 'struct') return deepEqual(a, b);
  return shape.fields.every((field) => same(field.shape, (a as JsonObject)[field.name], (b as JsonObject)[field.name]));
}

/** Equality for a message such as `core.v1.PodSpec`, by which `1Ki` is `1024` and an empty list is no list. */
export const sameMeaning = (messageId: string, a: unknown, b: unknown): boolean =>
  deepEqual(a, b) || same(structShape(messageId), a, b);

export function raiseGeneration(draft: KubeObject, old: KubeObject): void {
  draft.metadata.generation = successor(old.metadata.generation);
}

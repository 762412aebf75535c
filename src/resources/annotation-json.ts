// Some annotations hold JSON, which upstream reads without regard to the case of field names.
import { structShape } from '../api/schema.ts';
import type { Shape } from '../api/shape.ts';
import { isObject } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { parseJson } from '../codec/json.ts';
import { normalize } from '../codec/normalize.ts';

export const listOf = (messageId: string): Shape => ({ type: 'list', items: structShape(messageId) }) as Shape;

/** The member whose name is `name` in any case. */
export function memberOf(object: unknown, name: string): unknown {
  return isObject(object)
    ? Object.entries(object).findLast(([key]) => key.toLowerCase() === name.toLowerCase())?.[1]
    : undefined;
}

function respell(shape: Shape, value: unknown): unknown {
  if (shape.type === 'list' && Array.isArray(value)) return value.map((item) => respell(shape.items, item));
  if (shape.type !== 'struct' || !isObject(value)) return value;
  return Object.fromEntries(shape.fields.map(({ name, shape: type }) => [name, respell(type, memberOf(value, name))]));
}

/** The value, or why there is none. `adapt` turns the parsed JSON into the layout of `shape`. */
export function readAnnotation<T>(
  text: string,
  shape: Shape,
  adapt = (parsed: unknown): unknown => parsed,
): { value?: T | null; problem?: string } {
  try {
    return { value: normalize<T>(shape, respell(shape, adapt(parseJson(text).value))) };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

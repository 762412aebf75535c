// Go tells an empty list or map from a missing one until the object is stored, and its messages show which it had.
// Normalized objects have no empty ones, so a draft notes them beside its fields, where only this file looks.
import { deepEqual, isObject, own, setOwn } from '../base/json.ts';
import type { StatusCause } from './generated/meta-v1.ts';

export const SENT_EMPTY = Symbol('sent empty');

/** On a whole draft in which anything was sent empty, so that others need no search. */
export const HAS_EMPTIES = Symbol('has empties');

/** The note of the keys that were null in a struct's map of bytes. They read back from storage as empty, which differs. */
export const NULL_BYTES = 'null bytes';

export interface Noted {
  [HAS_EMPTIES]?: true;
  /** `[]`, `{}` or, for bytes, `''`, by field name. */
  [SENT_EMPTY]?: Record<string, unknown>;
}

/** `[]` or `{}` if the request gave that for a field which is now absent. */
export const sentEmpty = (struct: object | undefined, field: string): unknown =>
  own((struct as Noted | undefined)?.[SENT_EMPTY], field);

/** Notes that a field counts as sent empty, whatever it is then given. Undefined takes the note away. */
export function noteEmpty(struct: object, field: string, empty: [] | Record<string, never> | undefined): void {
  (struct as Noted)[SENT_EMPTY] = { ...(struct as Noted)[SENT_EMPTY], [field]: empty };
}

/** A copy of a draft that is answered without being stored, with `[]` or `{}` in place of each null that was sent so. */
export function withSentEmpties<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withSentEmpties) as T;
  if (!isObject(value)) return value;
  const restored = Object.entries(value).map(([key, member]) => [
    key,
    member === null ? (sentEmpty(value, key) ?? null) : withSentEmpties(member),
  ]);
  const copy = Object.fromEntries(restored);
  const bytes = copy.binaryData ?? copy.data;
  for (const key of (sentEmpty(value, NULL_BYTES) as string[] | undefined) ?? [])
    if (own(bytes, key) === '') setOwn(bytes, key, null);
  return copy;
}

/** The fields of a struct that are set, which for Go's reflection includes those that were sent empty. */
export function setFields(struct: object): string[] {
  const entries = [...Object.entries(struct), ...Object.entries((struct as Noted)[SENT_EMPTY] ?? {})];
  return entries.filter(([, value]) => value != null).map(([name]) => name);
}

function containsSentEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(containsSentEmpty);
  if (!isObject(value)) return false;
  const noted = Object.entries((value as Noted)[SENT_EMPTY] ?? {});
  return noted.some(([field, empty]) => empty && value[field] == null) || Object.values(value).some(containsSentEmpty);
}

/** Go's `reflect.DeepEqual` of a part of a draft and a stored value, which never has an empty list or map. */
export const isIdentical = (sent: unknown, stored: unknown): boolean =>
  deepEqual(sent, stored) && !containsSentEmpty(sent);

function emptyAt(object: unknown, path: string): unknown {
  const steps = path.split(/[.[\]]+/);
  const parent = steps.slice(0, -1).reduce((node, step) => own(node as Record<string, unknown>, step), object);
  return isObject(parent) ? sentEmpty(parent, steps.at(-1) ?? '') : undefined;
}

/** Corrects the causes that show `null` for a field which was sent empty. */
export function showEmpties(causes: StatusCause[], object: unknown): StatusCause[] {
  const shownAsNull = /^(?:Invalid|Unsupported) value: null/;
  return causes.map((cause) => {
    const empty = shownAsNull.test(cause.message ?? '') && emptyAt(object, cause.field ?? '');
    return empty ? { ...cause, message: cause.message?.replace('null', JSON.stringify(empty)) } : cause;
  });
}

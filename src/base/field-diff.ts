import { deepEqual, isObject, type JsonObject, own } from './json.ts';

/** One field that differs. `from` is absent if it was added, and `to` if it was removed. */
export interface FieldChange {
  /** Such as `spec.containers[name=app].image` or `metadata.labels["example.com/tier"]`. */
  path: string;
  from?: unknown;
  to?: unknown;
}

/** What the items of Kubernetes' lists are usually told apart by. */
const LIST_KEYS = ['name', 'type', 'mountPath', 'key', 'ip', 'port', 'containerPort'];

export const fieldPath = (path: string, field: string): string =>
  /^[\w-]+$/.test(field) ? `${path}${path && '.'}${field}` : `${path}[${JSON.stringify(field)}]`;

function keyOfLists(...lists: unknown[][]): string | undefined {
  const isKeyedBy = (key: string, list: unknown[]): boolean => {
    const values = list.map((item) => (isObject(item) ? item[key] : undefined));
    return values.every((each) => ['string', 'number'].includes(typeof each)) && new Set(values).size === list.length;
  };
  return LIST_KEYS.find((key) => lists.every((list) => isKeyedBy(key, list)));
}

function* listDiff(from: unknown[], to: unknown[], path: string, leaves: boolean): Generator<FieldChange> {
  const key = keyOfLists(from, to);
  if (!key) {
    if (![...from, ...to].every(isObject)) yield { path, ...(from.length && { from }), ...(to.length && { to }) };
    else
      for (let index = 0; index < Math.max(from.length, to.length); index++)
        yield* fieldDiff(from[index], to[index], leaves, `${path}[${index}]`);
    return;
  }
  const byKey = (list: unknown[]) => new Map(list.map((item) => [(item as JsonObject)[key], item]));
  const before = byKey(from);
  const after = byKey(to);
  const names = new Set([...before.keys(), ...after.keys()]);
  const changes = [...names].flatMap((name) => [
    ...fieldDiff(before.get(name), after.get(name), leaves, `${path}[${key}=${name}]`),
  ]);
  yield* changes.length ? changes : [{ path: `${path}[*].${key}`, from: [...before.keys()], to: [...after.keys()] }];
}

const isFilled = (value: unknown): boolean => typeof value === 'object' && Object.keys(value ?? {}).length > 0;

/** The fields in which two values differ. What is added or removed is one change, or with `leaves` one for each scalar. */
export function* fieldDiff(from: unknown, to: unknown, leaves = false, path = ''): Generator<FieldChange> {
  if (deepEqual(from, to)) return;
  const isOpened = leaves && (from === undefined ? isFilled(to) : to === undefined && isFilled(from));
  if (isOpened ? Array.isArray(from ?? to) : Array.isArray(from) && Array.isArray(to)) {
    yield* listDiff((from ?? []) as unknown[], (to ?? []) as unknown[], path, leaves);
  } else if (isOpened || (isObject(from) && isObject(to))) {
    const before = from as JsonObject | undefined;
    const after = to as JsonObject | undefined;
    for (const field of new Set([...Object.keys(before ?? {}), ...Object.keys(after ?? {})]))
      yield* fieldDiff(own(before, field), own(after, field), leaves, fieldPath(path, field));
  } else yield { path, ...(from !== undefined && { from }), ...(to !== undefined && { to }) };
}

// How a strategic merge patch identifies and orders the items of a list.
import { type StatusError, unclassified } from '../api/status.ts';
import { isObject, own } from '../base/json.ts';
import { goType, goValue } from './go-value.ts';

export const directiveOf = (item: unknown): unknown => (isObject(item) ? item.$patch : undefined);

export const wrongType = (expected: unknown, actual: unknown): StatusError =>
  unclassified(`expected a ${goType(expected)}, but received a ${actual === null ? '%!s(<nil>)' : goType(actual)}`);

/** A scalar is its own identity, and an object's is the value of its merge key. */
export function identify(item: unknown, mergeKey: string | undefined): unknown {
  if (!mergeKey) return item;
  if (!isObject(item)) throw wrongType({}, item);
  const identity = own(item, mergeKey);
  if (identity !== undefined) return identity;
  throw unclassified(`map: ${goValue(item)} does not contain declared merge key: ${mergeKey}`);
}

/** Where each identity first appears. */
export function positions(items: readonly unknown[], mergeKey: string | undefined): Map<unknown, number> {
  const found = new Map<unknown, number>();
  for (const [index, item] of items.entries()) {
    if (mergeKey && !isObject(item)) throw unclassified(`value for key ${index} is not a map`);
    const identity = identify(item, mergeKey);
    if (!found.has(identity)) found.set(identity, index);
  }
  return found;
}

/**
 * Puts the items that `wanted` names in its order. Any other item goes before the first of them that it preceded
 * in `stored`, or else at the end.
 */
export function arrange(items: unknown[], wanted: unknown[], stored: unknown[], mergeKey?: string): unknown[] {
  const identities = items.map((item) => identify(item, mergeKey));
  const wantedAt = positions(wanted, mergeKey);
  const storedAt = positions(stored, mergeKey);
  const ranked = items.map((item, index) => {
    const identity = identities[index];
    return { item, wanted: wantedAt.get(identity) ?? -1, stored: storedAt.get(identity) };
  });
  const named = ranked.filter((each) => each.wanted >= 0).sort((a, b) => a.wanted - b.wanted);
  const others = ranked
    .filter((each) => each.wanted < 0)
    .sort((a, b) => (a.stored ?? stored.length) - (b.stored ?? stored.length));
  const result: unknown[] = [];
  let taken = 0;
  for (const next of named) {
    for (
      let other = others[taken];
      other && (other.stored ?? stored.length) < (next.stored ?? 0);
      other = others[++taken]
    )
      result.push(other.item);
    result.push(next.item);
  }
  return result.concat(others.slice(taken).map((other) => other.item));
}

/** The items of a patch must come in the order that its `$setElementOrder` gives them. */
export function checkOrder(patch: unknown[], order: unknown[], mergeKey: string | undefined): void {
  if (order.length === 0) return;
  let next = 0;
  for (const item of patch) {
    if (mergeKey && directiveOf(item) === 'delete') continue;
    if (directiveOf(item) !== undefined && next < order.length) continue;
    while (next < order.length && identify(item, mergeKey) !== identify(order[next], mergeKey)) next++;
    if (next++ < order.length) continue;
    throw unclassified(
      `The order in patch list:\n${goValue(patch)}\n doesn't match $setElementOrder list:\n${goValue(order)}\n`,
    );
  }
}

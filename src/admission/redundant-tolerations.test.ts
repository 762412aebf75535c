import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deepEqual } from '../base/json.ts';
import { withoutRedundant } from './redundant-tolerations.ts';

function covers(wide, narrow) {
  if (deepEqual(wide, narrow)) return true;
  if (wide.key !== narrow.key && (wide.key || wide.operator !== 'Exists')) return false;
  if (wide.effect && wide.effect !== narrow.effect) return false;
  if (wide.effect === 'NoExecute' && (narrow.tolerationSeconds ?? Infinity) > (wide.tolerationSeconds ?? Infinity))
    return false;
  return wide.operator === 'Exists' || (narrow.operator === 'Equal' && wide.value === narrow.value);
}

function pairwise(all) {
  const kept = [];
  for (const [index, each] of all.entries()) {
    const later = all.slice(index + 1).filter((other) => !deepEqual(other, each));
    if (![...kept, ...later].some((other) => covers(other, each))) kept.push(each);
  }
  return kept;
}

test('the index drops the tolerations that comparing every pair does', () => {
  const maybe = (...values) => fc.constantFrom(undefined, ...values);
  const toleration = fc.record({
    key: maybe('a', 'b'),
    operator: maybe('Equal', 'Exists'),
    value: maybe('x'),
    effect: maybe('NoExecute', 'NoSchedule'),
    tolerationSeconds: maybe(1, 2),
  });
  fc.assert(
    fc.property(fc.array(toleration), (all) => {
      expect(withoutRedundant(all)).toEqual(pairwise(all));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

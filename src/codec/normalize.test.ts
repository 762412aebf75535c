import fc from 'fast-check';
import { expect, test } from 'vitest';
import POD from '../../bench/pod.json' with { type: 'json' };
import { kindShape } from '../api/schema.ts';
import { deepFreeze, isObject } from '../base/json.ts';
import { normalize, normalizeDraft } from './normalize.ts';

const shape = kindShape('v1', 'Pod');
const pod = deepFreeze(normalize(shape, POD));

/** A copy in which each of `rolls` in turn may empty, drop or move a field. */
function disturbed(value, rolls) {
  if (Array.isArray(value)) return value.map((item) => disturbed(item, rolls));
  if (!isObject(value)) return value;
  const entries = [];
  for (const [key, member] of Object.entries(value)) {
    const roll = rolls.pop();
    // An empty quantity is an error.
    const empty = key === 'cpu' || key === 'memory' ? '1000m' : new member.constructor().valueOf();
    if (roll < 3) entries.push([key, [null, undefined, empty][roll]]);
    else entries[roll === 3 ? 'unshift' : 'push']([key, disturbed(member, rolls)]);
  }
  return Object.fromEntries(entries);
}

test.each([normalize, normalizeDraft])('reuse gives what a copy would, and leaves the value alone', (read) => {
  fc.assert(
    fc.property(fc.array(fc.nat(40), { minLength: 90, maxLength: 90 }), (rolls) => {
      const value = deepFreeze(disturbed(pod, [...rolls]));
      const copied = read(shape, value);
      const reused = read(shape, value, { reuse: true });
      expect(reused).toEqual(copied);
      expect(JSON.stringify(reused)).toBe(JSON.stringify(copied));
    }),
    { seed: 1 },
  );
});

test('only the way to a change is copied, and nothing of what is kept', () => {
  expect(normalize(shape, pod, { reuse: true })).toBe(pod);
  const changed = normalize(shape, { ...pod, spec: { ...pod.spec, nodeName: 'a' } }, { reuse: true });
  expect(changed.spec.containers).toBe(pod.spec.containers);
  const copy = normalize(shape, pod, { keep: pod.spec });
  expect(copy.spec).toBe(pod.spec);
  expect(copy.metadata).not.toBe(pod.metadata);
});

import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { perKeys } from './per-keys.ts';

test('a sequence of keys is worked out once', () => {
  const compute = vi.fn((keys) => keys.join());
  const resultFor = perKeys(compute);
  const objects = [{ a: 1, b: 1 }, { b: 1, a: 1 }, { a: 1 }, { a: 2, b: 2 }, { b: 2, a: 2 }];
  expect(objects.map(resultFor)).toEqual(['a,b', 'b,a', 'a', 'a,b', 'b,a']);
  expect(compute).toHaveBeenCalledTimes(3);
});

test('the result is right for more and longer keys than are remembered', () => {
  const resultFor = perKeys((keys) => keys);
  const key = fc.oneof(fc.constantFrom('a', 'b', 'c', '__proto__', 'x'.repeat(100)), fc.string());
  fc.assert(
    fc.property(fc.dictionary(key, fc.nat()), (object) => {
      expect(resultFor(object)).toEqual(Object.keys(object));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

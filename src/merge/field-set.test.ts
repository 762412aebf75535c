import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deepFreeze } from '../base/json.ts';
import { difference, intersection, pathsOf, readFieldSet, setOfPaths, union } from './field-set.ts';

const paths = fc.array(fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 }), { maxLength: 8 });
const among = (list) => (path) => list.some((each) => each.join() === path.join());

test.each([
  ['union', union, (a, b) => [...b, ...a]],
  ['difference', difference, (a, b) => a.filter((path) => !among(b)(path))],
  ['intersection', intersection, (a, b) => a.filter(among(b))],
])('%s agrees with lists of paths, down to the order of keys', (_, operation, model) => {
  const agrees = (a, b) => {
    const result = operation(deepFreeze(setOfPaths(a)), deepFreeze(setOfPaths(b)));
    expect(new Set(pathsOf(result).map(String))).toEqual(
      new Set(model(a, b).map((p) => String(p.map((n) => `f:${n}`)))),
    );
    expect(JSON.stringify(result)).toBe(JSON.stringify(readFieldSet(result)));
  };
  fc.assert(fc.property(paths, paths, agrees), { seed: 1, numRuns: 300 });
});

test('elements are ordered by kind, then by value', () => {
  const ordered = ['f:a', 'f:b', 'k:{"n":80}', 'k:{"n":443}', 'k:{"n":"a"}', 'k:{"n":"a b"}', 'v:"a"', 'i:2', 'i:10'];
  const set = readFieldSet(Object.fromEntries(ordered.toReversed().map((element) => [element, {}])));
  expect(Object.keys(set)).toEqual(ordered);
});

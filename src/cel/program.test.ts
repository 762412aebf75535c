import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deviceSelectorProblem } from './device-selector.ts';
import { fromJson } from './json-values.ts';
import { compile } from './program.ts';
import { DYN } from './types.ts';

function run(source, self = null, remaining = 10_000_000) {
  const program = compile(source, new Map([['self', DYN]]));
  const value = fromJson(self);
  return typeof program === 'string' ? { refusal: program } : program.run(() => value, { remaining });
}

const doubling = (step) => `[self]${`.map(x, ${step})`.repeat(60)}`;

test.each([
  ['strings', doubling('dyn(x + x)'), 'ab'],
  ['lists', doubling('x + x'), [1]],
  ['comparisons', `${doubling('dyn([x, x])')}.all(x, x == x)`, 1],
  ['formatting', `'%s'.format([${doubling('dyn([x, x])')}])`, 1],
  ['replacements', "self.replace('', self)", 'a'.repeat(100_000)],
  ['counted repeats', "self.matches('(a?){1000}b')", 'a'.repeat(500_000)],
  ['absorbed errors', 'self.all(a, self.all(b, self.all(c, 1 / c > 0 || true)))', Array(300).fill(0)],
])('work that upstream prices too low is still cut off: %s', (_, source, self) => {
  expect(run(source, self).tooCostly).toBe(true);
});

test('evaluation stops at the budget that is left', () => {
  const items = Array(100).fill(1);
  expect(run('self.all(x, x > 0)', items, 1000)).toEqual({ value: true });
  expect(run('self.all(x, x > 0)', items, 100).tooCostly).toBe(true);
});

test.each([
  [`${'('.repeat(5000)}1${')'.repeat(5000)}`, 'recursion limit exceeded'],
  [`1${' + 1'.repeat(5000)}`, 'max recursion depth exceeded'],
  [`self${'.optMap(x, x)'.repeat(100)}`, 'expands to more than'],
  [doubling('{x: x}'), 'too complex'],
  [' '.repeat(100_001), 'code point size exceeds limit'],
])('an oversized expression is refused %#', (source, why) => {
  expect(run(source).refusal).toContain(why);
});

test('any run of tokens gives a value, an error or a refusal', () => {
  const tokens = fc.constantFrom(
    ...`self 1 2u 'a' b'a' null 1.5 ( ) [ ] { } , . ? : + - ! == < in && has size all x dyn`.split(' '),
  );
  const property = fc.property(fc.array(tokens, { maxLength: 8 }), (parts) => {
    const { value, error, refusal } = run(parts.join(' '), { x: [1] });
    expect([value, error, refusal].filter((part) => part !== undefined)).toHaveLength(1);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('device selectors are checked for type and cost', () => {
  const loops = (count) => `${'device.attributes.all(a, '.repeat(count)}true${')'.repeat(count)}`;
  expect(deviceSelectorProblem("device.attributes['a'].b")).toBeUndefined();
  expect(deviceSelectorProblem('device.driver')?.type).toBe('invalid');
  expect(deviceSelectorProblem(loops(3))).toBeUndefined();
  expect(deviceSelectorProblem(loops(4))?.type).toBe('forbidden');
});

import { expect, test } from 'vitest';
import { IndexSet } from './index-set.ts';

test('two billion indexes are one run', () => {
  const set = IndexSet.parse('0-1999999999,2000000002', 2 ** 31 - 1);
  expect([set.size, set.has(1e9), set.has(2e9)]).toEqual([2_000_000_001, true, false]);
  expect([...set.missing(2_000_000_004)]).toEqual([2_000_000_000, 2_000_000_001, 2_000_000_003]);
  expect(set.countCommon(IndexSet.parse('5,1999999999-2000000005', 2 ** 31 - 1))).toBe(3);
  expect(String(set.with([2_000_000_001, 2e9]))).toBe('0-2000000002');
});

test('a pair is listed, and what is beyond the completions is dropped', () => {
  expect(String(IndexSet.parse('1,2,4-6,8-20,30', 9))).toBe('1,2,4-6,8');
});

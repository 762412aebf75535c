import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_EPISODES, Observations } from '../../src/diagnose/logs/observations.ts';
import { Periods } from '../../src/diagnose/sorted.ts';
import { diagnoseBytes, diagnoseFiles, ofKind } from '../harness/diagnosis.ts';
import { exited, podWith } from './samples.ts';

const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
const at = (second, msg) => JSON.stringify({ ts: 1_773_051_300 + second, msg });
const slow = (second, took) => at(second, `apply request took too long (${took})`);
const MANY = 2 * MAX_EPISODES + 1;

test('every line of a long log counts', async () => {
  const log = [
    lines(MANY, (second) => slow(second, '600ms')),
    lines(MANY, (second) => at(second, 'failed calling webhook "a.example"')),
    at(MANY, 'failed calling webhook "late.example"'),
  ].join('');
  const { findings, notes } = await diagnoseFiles({ log });
  expect(notes).toEqual([]);
  expect(findings.map(({ summary }) => summary.split(' ').slice(0, 2).join(' ')).sort()).toEqual([
    '1 call',
    `${MANY} calls`,
    `${MANY} requests`,
  ]);
});

test('a stall is found among more separate episodes than are kept', async () => {
  const log = lines(3 * MAX_EPISODES + 1, (index) => slow(index * 30, index === 15_000 ? '12s' : '2.1s'));
  const result = await diagnoseFiles({ log });
  expect(ofKind(result, 'storage-stall')).toMatchObject([{ evidence: [{ line: 15_001 }] }]);
  expect(result.notes).toEqual([expect.stringContaining('separate episodes')]);
});

test('what is held is bounded, whatever the lines are about', () => {
  const observations = new Observations();
  for (let time = 0; time < 5 * MAX_EPISODES; time++) observations.add(0, { type: 'lost', time, subject: `${time}` });
  expect(observations.all().length).toBeLessThan(2 * MAX_EPISODES);
});

// Each of these would take hours if its cost were quadratic or worse.
test.each([
  ['prefixes', `${'[pod/a]'.repeat(50)}! E0101 00:00:00.000000       1 a.go:1] leaderelection lost\n`],
  ['timestamps', `kind: Pod\nmetadata:\n${'10:00:00 '.repeat(100_000)}\n${'x'.repeat(1_000_000)}`],
  ['blank lines', `kind: Pod\nmetadata:\n${'\n'.repeat(1_000_000)}x`],
  ['braces', `{"kind":"List","items":[${'{},'.repeat(300_000)}{}]}`],
])('input with many %s is read', async (_, text) => {
  const { files, notes } = await diagnoseBytes(Buffer.from(text));
  expect(files + notes.length).toBeGreaterThan(0);
});

test('evidence names the line of its own pod', async () => {
  const items = ['p-10', 'p-1'].map((name) => podWith(name, { state: exited(1, 'Error') }));
  const dump = JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2);
  const expected = dump.split('\n').flatMap((line, index) => (line.includes('finishedAt') ? index + 1 : []));
  expect((await diagnoseFiles({ dump })).findings.map(({ evidence }) => evidence[0].line)).toEqual(expected);
});

test('the index of periods agrees with a search of them all', () => {
  const period = fc.tuple(fc.nat(50), fc.nat(20)).map(([start, length]) => ({ start, end: start + length }));
  fc.assert(
    fc.property(fc.array(period), period, (all, { start, end }) => {
      const sorted = all.toSorted((a, b) => a.start - b.start);
      expect(new Periods(all).findLast(start, end)).toBe(
        sorted.findLast((each) => each.start <= end && each.end >= start),
      );
    }),
    { seed: 1 },
  );
});

test('lines that are quoted in objects are all kept', () => {
  const observations = new Observations();
  for (let source = 0; source < MANY; source++) observations.keep(source, { type: 'lost', time: 0 });
  expect(observations.all()).toHaveLength(MANY);
});

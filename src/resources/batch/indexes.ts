import { quote } from '../../api/go-format.ts';
import type { Interval } from '../../rules/index-set.ts';

function readInterval(text: string, completions: number): Interval | string {
  const bounds = text.split('-');
  if (bounds.length > 2)
    return `the fragment ${quote(text)} violates the requirement that an index interval can have at most two parts separated by '-'`;
  for (const bound of bounds) {
    if (!/^\+?\d+$/.test(bound)) return `cannot convert string to integer for index: ${quote(bound)}`;
    if (Number(bound) >= completions) return `too large index: ${quote(bound)}`;
  }
  const [first = 0, last] = bounds.map(Number);
  return last !== undefined && first >= last
    ? `non-increasing order, previous: ${first}, current: ${last}`
    : [first, last ?? first];
}

/** Reads a list such as `1,3-5`, or says what is wrong with it. */
export function parseIndexes(text: string, completions: number): Interval[] | string {
  const intervals: Interval[] = [];
  for (const part of text ? text.split(',') : []) {
    const interval = readInterval(part, completions);
    const previous = intervals.at(-1)?.[1] ?? -1;
    if (typeof interval === 'string') return interval;
    if (interval[0] <= previous) return `non-increasing order, previous: ${previous}, current: ${interval[0]}`;
    intervals.push(interval);
  }
  return intervals;
}

/** The lowest index in both lists. Malformed parts are passed over. */
export function firstCommonIndex(a: string, b: string, completions: number): number | undefined {
  const read = (text: string): Interval[] =>
    text
      .split(',')
      .map((part) => readInterval(part, completions))
      .filter((each) => typeof each !== 'string');
  const left = read(a).values();
  const right = read(b).values();
  for (let x = left.next().value, y = right.next().value; x && y; ) {
    if (x[0] <= y[1] && y[0] <= x[1]) return Math.max(x[0], y[0]);
    if (x[0] < y[0]) x = left.next().value;
    else y = right.next().value;
  }
  return undefined;
}

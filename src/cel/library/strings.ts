import type { Meter } from '../meter.ts';
import { type Overload, overload, type Pricing, scanning, traversal } from '../overload.ts';
import { codePoints, fail, type List, sizeOf, typeNameOf } from '../values.ts';
import { reading } from './conversions.ts';
import { interpolate, quoteString } from './interpolate.ts';
import { searching } from './lists.ts';

const SPACE = /[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;

/** Removes what Go takes for white space, which is not quite what JavaScript does. */
export function trimSpace(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (end > start && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

function slice(points: string | string[], start: number, end?: number): string {
  const part = points.slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

const inRange = (index: bigint, length: number): number =>
  index < 0n || index > length ? fail(`index out of range: ${index}`) : Number(index);

function substring(text: string, from: bigint, to?: bigint): string {
  const points = codePoints(text);
  if (to !== undefined && from > to) fail(`invalid substring range. start: ${from}, end: ${to}`);
  return slice(points, inRange(from, points.length), to === undefined ? to : inRange(to, points.length));
}

function position(method: 'indexOf' | 'lastIndexOf', text: string, part: string, from?: bigint): bigint {
  const points = codePoints(text);
  if (from !== undefined && from < 0n) fail(`index out of range: ${from}`);
  if (from !== undefined && (!part || from >= points.length)) return part ? -1n : from;
  const found = text[method](part, from === undefined ? from : slice(points, 0, Number(from)).length);
  return BigInt(found < 0 ? -1 : sizeOf(text.slice(0, found)));
}

/** At most `limit` pieces, the last of which has the rest, or all of them if that is negative. */
function split(text: string, separator: string, limit: bigint): string[] {
  const pieces = separator ? text.split(separator) : [...text];
  if (limit < 0n || limit >= pieces.length) return pieces;
  return limit ? [...pieces.slice(0, Number(limit) - 1), pieces.slice(Number(limit) - 1).join(separator)] : [];
}

function replace(text: string, old: string, replacement: string, limit: bigint, meter: Meter): string {
  const pieces = old ? text.split(old) : ['', ...text, ''];
  const count = limit < 0n ? pieces.length : Number(limit) + 1;
  meter.work(Math.min(count, pieces.length) * replacement.length);
  return [pieces.slice(0, count).join(replacement), ...pieces.slice(count)].join(old);
}

function join(list: List, separator: string, meter: Meter): string {
  for (const item of list) {
    if (typeof item !== 'string') fail(`join: invalid input: ${typeNameOf(item)}`);
    meter.work(1 + item.length + separator.length);
  }
  return list.join(separator);
}

const keeping = scanning(1, (input) => input);
const affix: Pricing = { ...scanning(), estimate: (_, part) => traversal(part.max) };

const containing: Pricing = {
  estimate: (text, part) => traversal(text.max) * traversal(part.max),
  cost: ([text, part]) => traversal(sizeOf(text)) * traversal(sizeOf(part)),
};

const replacing: Pricing = {
  ...scanning(2),
  estimate(text, old, replacement) {
    let max = Math.ceil(text.max / old.min) * replacement.max;
    if (old.min === 0) max = (text.max + 1) * replacement.max + text.max;
    else if (replacement.max <= old.min) max = text.max;
    return [traversal(text.max, 2), { min: 0, max }];
  },
};

const splitting: Pricing = {
  ...scanning(2),
  estimate(text, _, limit) {
    const most = limit?.literal;
    return [
      traversal(text.max, 2),
      { min: 0, max: typeof most === 'bigint' ? Number(BigInt.asUintN(64, most)) : text.max },
    ];
  },
};

const joining: Pricing = {
  estimate(list, separator) {
    const max =
      (list.type.params.length ? list.max * list.maxItem : 0) + Math.max(list.max - 1, 0) * (separator?.max ?? 0);
    return [traversal(max), { min: 0, max }];
  },
  cost: (_, result) => traversal(sizeOf(result), 2),
};

export const strings = (): Overload[] => [
  overload('string:contains(string) bool', (text: string, part: string) => text.includes(part), containing),
  overload('string:startsWith(string) bool', (text: string, part: string) => text.startsWith(part), affix),
  overload('string:endsWith(string) bool', (text: string, part: string) => text.endsWith(part), affix),
  overload('string:charAt(int) string', (text: string, index: bigint, meter: Meter) => {
    const points = codePoints(text);
    meter.work(typeof points === 'string' ? text.length >> 6 : text.length);
    return points[inRange(index, points.length)] ?? '';
  }),
  ...(['indexOf', 'lastIndexOf'] as const).flatMap((name) => [
    overload(`string:${name}(string) int`, (text: string, part: string) => position(name, text, part), searching),
    overload(
      `string:${name}(string, int) int`,
      (text: string, part: string, from: bigint) => position(name, text, part, from),
      searching,
    ),
  ]),
  overload(
    'string:lowerAscii() string',
    (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
    keeping,
  ),
  overload(
    'string:upperAscii() string',
    (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
    keeping,
  ),
  overload('string:trim() string', trimSpace, keeping),
  overload('string:substring(int) string', (text: string, from: bigint) => substring(text, from), keeping),
  overload('string:substring(int, int) string', substring, keeping),
  overload(
    'string:replace(string, string) string',
    (text: string, old: string, by: string, meter: Meter) => replace(text, old, by, -1n, meter),
    replacing,
  ),
  overload('string:replace(string, string, int) string', replace, replacing),
  overload(
    'string:split(string) list<string>',
    (text: string, separator: string) => split(text, separator, -1n),
    splitting,
  ),
  overload('string:split(string, int) list<string>', split, splitting),
  overload('list<string>:join() string', (list: List, meter: Meter) => join(list, '', meter), joining),
  overload('list<string>:join(string) string', join, joining),
  overload('string:format(list<dyn>) string', interpolate, scanning()),
  overload(
    'strings.quote(string) string',
    reading(quoteString),
    scanning(1, ({ min, max }) => ({ min: min + 2, max: max * 2 + 2 })),
  ),
];

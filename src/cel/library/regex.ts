import { RE2JS } from 're2js';
import { messageOf } from '../../base/log.ts';
import { RecentMap } from '../../base/recent-map.ts';
import { exertCompiling, exertMatching } from '../../base/regex-effort.ts';
import type { Meter } from '../meter.ts';
import { type Overload, overload, type Pricing, traversal } from '../overload.ts';
import { fail, sizeOf } from '../values.ts';

const COMPILE_WORK = 200;
const compiled = new RecentMap<RE2JS | string>(250);

/** The compiled pattern, or why it is not one. */
export function compileRegex(pattern: string, meter?: Meter): RE2JS | string {
  return compiled.ensure(pattern, () => {
    meter?.work(pattern.length * COMPILE_WORK);
    exertCompiling(pattern);
    let regex: RE2JS;
    try {
      regex = RE2JS.compile(pattern);
    } catch (error) {
      return messageOf(error);
    }
    meter?.work(regex.programSize() * COMPILE_WORK);
    return regex;
  });
}

function prepare(pattern: string, text: string, meter: Meter, prefix = ''): RE2JS {
  const regex = compileRegex(pattern, meter);
  if (typeof regex === 'string') return fail(prefix + regex);
  // Counted repeats make a program far longer than the pattern by which upstream prices it.
  meter.work((text.length * regex.programSize()) / 4);
  exertMatching(text.length, regex.programSize());
  return regex;
}

function findAll(text: string, pattern: string, limit: bigint, meter: Meter): string[] {
  const matcher = prepare(pattern, text, meter, 'Illegal regex: ').matcher(text);
  const found: string[] = [];
  for (let end = -1; (limit < 0n || found.length < limit) && matcher.find(); end = matcher.end()) {
    meter.work(20);
    // Each search may read to the end before it settles for a short match.
    exertMatching(text.length - matcher.end(), 0);
    // Go skips an empty match that touches the one before it.
    if (matcher.end() !== end) found.push(matcher.group() ?? '');
  }
  return found;
}

export const matchingCost = (text: number, pattern: number): number => traversal(text + 1) * Math.ceil(pattern * 0.25);

const matching: Pricing = {
  estimate: (text, pattern) => matchingCost(text.max, pattern.max),
  cost: ([text, pattern]) => matchingCost(sizeOf(text), sizeOf(pattern)),
};

const finding: Pricing = {
  ...matching,
  estimate: (text, pattern) => [matchingCost(text.max, pattern.max), { min: 0, max: text.max }],
};

const matches = (text: string, pattern: string, meter: Meter): boolean => prepare(pattern, text, meter).test(text);

export const regexes = (): Overload[] => [
  overload('matches(string, string) bool', matches),
  overload('string:matches(string) bool', matches, matching),
  overload(
    'string:find(string) string',
    (text: string, pattern: string, meter: Meter) => findAll(text, pattern, 1n, meter)[0] ?? '',
    finding,
  ),
  overload(
    'string:findAll(string) list<string>',
    (text: string, pattern: string, meter: Meter) => findAll(text, pattern, -1n, meter),
    finding,
  ),
  overload('string:findAll(string, int) list<string>', findAll, finding),
];

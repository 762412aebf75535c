import { groupBy } from '../../base/group-by.ts';
import type { Mishap } from '../state.ts';
import type { Beat, Traffic } from './traffic.ts';

/** A second, of one object. It is just below the five requests to which client-go limits a program by default. */
const CHANGES_PER_SECOND = 4;
/** A second, of one request that changes nothing. */
const REQUESTS_PER_SECOND = 50;

function commonest(beats: readonly Beat[], since: number): Beat[] {
  const recent = beats.slice(beats.findLastIndex(({ time }) => time <= since) + 1);
  return [...groupBy(recent, ({ what }) => what).values()].sort((a, b) => b.length - a.length)[0] ?? [];
}

/** What the operator has been doing over and over in the last `ms`, faster than anything that waits between tries. */
export function hotLoopIn({ changes, requests }: Traffic, ms: number): Pick<Mishap, 'what' | 'object'> | undefined {
  const since = performance.now() - ms;
  const seconds = ms / 1000;
  const rate = (beats: Beat[]): string => `${Math.round(beats.length / seconds)} times a second`;
  const changed = commonest(changes, since);
  if (changed.length >= Math.max(3, CHANGES_PER_SECOND * seconds))
    return { what: `changes it ${rate(changed)}`, object: changed.at(-1)?.object };
  const asked = commonest(requests, since);
  if (asked.length >= Math.max(10, REQUESTS_PER_SECOND * seconds))
    return { what: `asks to ${asked[0]?.what} ${rate(asked)}` };
  return undefined;
}

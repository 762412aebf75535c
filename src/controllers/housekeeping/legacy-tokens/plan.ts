import type { Secret } from '../../../api/generated/core-v1.ts';
import { DAY_MS, INVALID_SINCE, LAST_USED, parseDay } from '../../../rules/legacy-tokens.ts';

const YEAR_MS = 365 * DAY_MS;

export interface Step {
  action: 'invalidate' | 'delete';
  due: number;
}

/**
 * What is next for a generated token if nobody uses it: it is invalidated after a year, and deleted after another.
 * Undefined if there is no telling how long it has been unused.
 */
export function nextStep({ metadata }: Secret, trackedSince: string | undefined): Step | undefined {
  const { labels = {}, creationTimestamp } = metadata;
  const tracked = parseDay(trackedSince);
  const used = labels[LAST_USED] === undefined ? tracked : parseDay(labels[LAST_USED]);
  if (tracked === undefined || used === undefined) return undefined;
  const invalidated = parseDay(labels[INVALID_SINCE]);
  // Each of these may have been at the very end of its day.
  const lastDay = Math.max(tracked, used, invalidated ?? -Infinity);
  const due = Math.max(lastDay + DAY_MS, Date.parse(creationTimestamp ?? '') || 0) + YEAR_MS;
  return { action: invalidated === undefined ? 'invalidate' : 'delete', due };
}

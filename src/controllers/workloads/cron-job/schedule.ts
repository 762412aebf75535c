import type { CronJob } from '../../../api/generated/batch-v1.ts';
import { next, parseSchedule, type Schedule } from '../../../rules/cron.ts';
import { zoneOffset } from '../../../rules/time-zone.ts';

export interface Timing {
  /** The latest time that has come and has had no Job, unless it is too late for one. */
  due?: number;
  upcoming?: number;
  /** Whether more than a hundred times were passed over. */
  isFarBehind: boolean;
}

/** Looks back from `now` over a widening window, so that a long pause costs little. */
function latest(schedule: Schedule, zone: string | undefined, first: number, now: number): number {
  if ('everyMs' in schedule) return now - ((now - first) % schedule.everyMs);
  for (let window = 60_000; ; window *= 4) {
    let found: number | undefined;
    for (
      let time = next(schedule, now - window, zone);
      time !== undefined && time <= now;
      time = next(schedule, time, zone)
    )
      found = time;
    if (found !== undefined || now - window < first) return found ?? first;
  }
}

export function timingOf({ metadata, spec, status }: CronJob, now: number): Timing {
  const schedule = parseSchedule(spec.schedule);
  const after = (time: number): number | undefined => next(schedule, time, spec.timeZone);
  const last = Date.parse(status.lastScheduleTime ?? metadata.creationTimestamp ?? '');
  const first = after(Math.max(last, now - Number(spec.startingDeadlineSeconds ?? Infinity) * 1000));
  if (first === undefined || first > now) return { upcoming: first, isFarBehind: false };
  const due = latest(schedule, spec.timeZone, first, now);
  return { due, upcoming: after(due), isFarBehind: (now - first) / ((after(first) ?? Infinity) - first) >= 100 };
}

/** RFC 3339, on the clocks of a zone. */
export function formatZoned(time: number, zone = 'UTC'): string {
  const offset = zoneOffset(zone, time);
  const suffix = offset ? `${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}` : 'Z';
  return `${new Date(time + offset).toISOString().slice(0, 19)}${suffix}`;
}

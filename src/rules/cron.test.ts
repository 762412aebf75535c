import { expect, test } from 'vitest';
import { next, parseSchedule } from './cron.ts';

test.each([
  ['*/15 * * * *', '2025-01-01T00:15:00Z', 'UTC', '2025-01-01T00:30:00Z'],
  ['@monthly', '2025-01-31T23:59:59Z', 'UTC', '2025-02-01T00:00:00Z'],
  ['@every 90s', '2025-01-01T00:00:00.400Z', 'UTC', '2025-01-01T00:01:30Z'],
  ['0 0 29 feb *', '2025-01-01T00:00:00Z', 'UTC', '2028-02-29T00:00:00Z'],
  // With both a day and a weekday, either will do.
  ['0 0 13 * fri', '2025-01-01T00:00:00Z', 'UTC', '2025-01-03T00:00:00Z'],
  ['0 9 * * *', '2025-01-01T00:00:00Z', 'Asia/Kathmandu', '2025-01-01T03:15:00Z'],
  ['TZ=Asia/Tokyo 0 9 * * *', '2025-01-01T01:00:00Z', 'UTC', '2025-01-02T00:00:00Z'],
  // The clocks skip 02:30 on 9 March, and repeat 01:30 on 2 November.
  ['30 2 * * *', '2025-03-09T00:00:00Z', 'America/New_York', '2025-03-10T06:30:00Z'],
  ['30 1 * * *', '2025-11-02T05:30:00Z', 'America/New_York', '2025-11-02T06:30:00Z'],
  ['0 0 10 3 *', '2025-03-09T05:00:00Z', 'America/New_York', '2025-03-10T04:00:00Z'],
])('%s after %s in %s is %s', (schedule, after, zone, expected) => {
  expect(next(parseSchedule(schedule), Date.parse(after), zone)).toBe(Date.parse(expected));
});

test('a date that never comes has no next time', () => {
  expect(next(parseSchedule('0 0 30 2 *'), 0)).toBeUndefined();
});

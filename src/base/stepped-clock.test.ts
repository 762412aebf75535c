import { expect, test } from 'vitest';
import { SteppedClock } from './stepped-clock.ts';

test('timers fire by time and then in the order they were set, unless they are cancelled', async () => {
  const clock = new SteppedClock(0);
  const fired = [];
  const timers = Array.from({ length: 500 }, (_, index) => ({ index, due: (index * 7919) % 97 }));
  const cancels = timers.map(({ index, due }) => clock.after(due, () => fired.push({ index, due: clock.now() })));
  for (const { index } of timers) if (index % 3 === 0) cancels[index]();
  await clock.advance(100);
  expect(fired).toEqual(timers.filter(({ index }) => index % 3).sort((a, b) => a.due - b.due));
  expect(clock.pending).toBe(0);
});

function beating(clock, isRoutine) {
  const beats = [];
  const next = () => clock.after(10_000, () => beats.push(clock.now() / 1000) && next(), isRoutine);
  next();
  return beats;
}

test('a stretch with only routines is leapt over, and they fire before whatever ends it', async () => {
  const clock = new SteppedClock(0);
  const beats = beating(clock, () => true);
  clock.after(3_600_000, () => beats.push('other'));
  await clock.advance(86_400_000);
  expect(beats).toEqual([10, 3600, 'other', 3610, 86_400]);
});

test('a timer that is no longer routine fires on time', async () => {
  const clock = new SteppedClock(0);
  const beats = beating(clock, () => false);
  await clock.advance(600_000);
  expect(beats).toHaveLength(60);
});

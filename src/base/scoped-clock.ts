import type { Cancel, Clock } from './clock.ts';

/** The same time as `clock`, with timers that are all cancelled when `signal` aborts. */
export function scopedClock(clock: Clock, signal: AbortSignal): Clock {
  const timers = new Set<Cancel>();
  signal.addEventListener('abort', () => {
    for (const cancel of timers) cancel();
  });
  return {
    now: () => clock.now(),
    after(ms, callback, isRoutine) {
      if (signal.aborted) return () => {};
      const cancel = (): void => {
        timers.delete(cancel);
        stop();
      };
      const fire = (): void => {
        timers.delete(cancel);
        callback();
      };
      const stop = clock.after(ms, fire, isRoutine);
      timers.add(cancel);
      return cancel;
    },
  };
}

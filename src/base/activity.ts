import { setImmediate as nextIteration } from 'node:timers/promises';
import { Queue } from './queue.ts';

const TURNS_PER_ITERATION = 32;
/** What the background gets while the foreground is busy. */
const SPARE_TURNS = 2;
/** The background is held back no longer than this, which is well within a node's Lease. */
const MAX_DEFERRAL_MS = 8000;
/** A write reaches the watchers that it wakes within this many iterations of the event loop. */
const QUIET_ITERATIONS = 3;

/** A cluster's own work. It shares the event loop out, and knows when nothing is left to do. */
export interface Activity {
  /** Resolves in a later iteration of the event loop, a few callers at a time, so requests never wait behind a burst. */
  turn(): Promise<void>;
  /** Counts as work until it settles. */
  track<T>(work: Promise<T>): Promise<T>;
  /** Resolves when nothing is running or about to run. Work that waits for the clock does not count. */
  idle(): Promise<void>;
  /** For nodes and Events. Upstream's control plane waits for neither, so here they give way to it. */
  readonly background: Activity;
}

interface Lane {
  waiting: Queue<() => void>;
  running: number;
}

export function createActivity(): Activity {
  const front: Lane = { waiting: new Queue(), running: 0 };
  const back: Lane = { waiting: new Queue(), running: 0 };
  const onIdle: (() => void)[] = [];
  const isRunning = (): boolean => front.running + back.running > 0;
  const isWaiting = (): boolean => front.waiting.size + back.waiting.size > 0;
  let begun = 0;
  let deferredSince = 0;

  function release(): void {
    const isDeferred = front.running > 0 && performance.now() - deferredSince < MAX_DEFERRAL_MS;
    for (let count = 0; count < TURNS_PER_ITERATION; count++) front.waiting.take()?.();
    for (let count = 0; count < (isDeferred ? SPARE_TURNS : TURNS_PER_ITERATION); count++) back.waiting.take()?.();
    if (isWaiting()) setImmediate(release);
  }

  async function idle(): Promise<void> {
    for (let quiet = 0; quiet < QUIET_ITERATIONS; ) {
      if (isRunning()) await new Promise<void>((resolve) => onIdle.push(resolve));
      const before = begun;
      await nextIteration();
      quiet = !isRunning() && begun === before ? quiet + 1 : 0;
    }
  }

  const activityIn = (lane: Lane): Activity => ({
    turn() {
      if (!isWaiting()) setImmediate(release);
      if (lane === back && back.waiting.size === 0) deferredSince = performance.now();
      return new Promise((resolve) => lane.waiting.add(resolve));
    },
    async track(work) {
      lane.running++;
      begun++;
      try {
        return await work;
      } finally {
        lane.running--;
        if (!isRunning()) for (const resolve of onIdle.splice(0)) resolve();
      }
    },
    idle,
    get background() {
      return background;
    },
  });
  const background = activityIn(back);
  return activityIn(front);
}

export type Cancel = () => void;

/** Cluster time, which a test can step. Transport deadlines and credentials use real time instead. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** While `isRoutine` holds the timer only keeps things as they are, and a clock that is sent ahead may fire it late. */
  after(ms: number, callback: () => void, isRoutine?: () => boolean): Cancel;
}

const MAX_TIMEOUT = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    let timer: NodeJS.Timeout;
    const wait = (left: number): void => {
      const next = left > MAX_TIMEOUT ? () => wait(left - MAX_TIMEOUT) : callback;
      timer = setTimeout(next, Math.max(0, Math.min(left, MAX_TIMEOUT)));
    };
    wait(ms);
    return () => clearTimeout(timer);
  },
};

export type Cancel = () => void;

/** Cluster time, which a test can step. Transport deadlines and credentials use real time instead. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  after(ms: number, callback: () => void): Cancel;
}

const LONGEST_TIMEOUT = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    let timer: NodeJS.Timeout;
    const wait = (left: number): void => {
      const next = left > LONGEST_TIMEOUT ? () => wait(left - LONGEST_TIMEOUT) : callback;
      timer = setTimeout(next, Math.max(0, Math.min(left, LONGEST_TIMEOUT)));
    };
    wait(ms);
    return () => clearTimeout(timer);
  },
};

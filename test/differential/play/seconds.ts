// A write that only renews a manager's time is stored if that changes the managers' order, and so depends on which second
// each write fell in. Coracle gets a new second for every write. Upstream is first played at full speed, which seldom
// matters, and is really made to wait for each new second when it is asked again.
import { setTimeout as sleep } from 'node:timers/promises';
import { systemClock } from '../../../src/base/clock.ts';

/** A family's `servers` and `play`, from `play(sequence, api, tick)`, which awaits `tick()` before each write. */
export function paced(play) {
  let ahead = 0;
  let turn = Promise.resolve();
  const clock = { now: () => Date.now() + ahead, after: systemClock.after };
  const skip = () => {
    ahead += 1000;
  };
  return {
    servers: { settings: { clock } },
    play(sequence, api, { side, again }) {
      if (side === 'upstream') return play(sequence, api, again ? () => sleep(1005 - (Date.now() % 1000)) : undefined);
      // Sequences take turns at the clock, and each begins at the real time, so that ages are like upstream's.
      const playing = turn.then(() => {
        ahead = 0;
        return play(sequence, api, skip);
      });
      turn = playing.catch(() => {});
      return playing;
    },
  };
}

// When upstream's controllers have nothing in hand. They say so themselves, so a slow machine only makes the wait longer.
import { setTimeout as sleep } from 'node:timers/promises';

const SAMPLE_GAP_MS = 100;
const PATIENCE_MS = 180_000;

const COUNTERS =
  /^(workqueue_adds_total|workqueue_work_duration_seconds_count|scheduler_schedule_attempts_total|scheduler_pending_pods)\{(.*)\} (\S+)$/gm;

/** `isBusy` if a queue has been given more keys than it has finished. `counts` changes whenever anything has run. */
async function sample(server) {
  await server.joinedSettled();
  const lines = [...(await server.controllerMetrics()).matchAll(COUNTERS)];
  if (lines.length === 0) throw new Error('the metrics name no queue');
  const sum = (metric, label = '') =>
    lines.reduce(
      (total, [, name, labels, value]) => total + (name === metric && labels.includes(label) ? +value : 0),
      0,
    );
  const unfinished = sum('workqueue_adds_total') - sum('workqueue_work_duration_seconds_count');
  return {
    isBusy: unfinished + sum('scheduler_pending_pods', '"active"') > 0,
    counts: lines.map(([line]) => line).join(),
  };
}

/**
 * Makes a function that resolves once two samples in a row, both taken after the call, are idle and equal. Callers are
 * let go together, so sequences that share a server move in rounds and none keeps the others waiting for ever.
 */
export function idleWatcher(server) {
  const waiters = new Set();
  let samples = 0;
  let isWatching = false;

  async function watch() {
    isWatching = true;
    for (let last; waiters.size > 0; await sleep(SAMPLE_GAP_MS)) {
      const number = ++samples;
      const next = await sample(server).catch((error) => ({ isBusy: true, error }));
      const isIdle = !next.isBusy && next.counts === last?.counts;
      last = next;
      for (const waiter of waiters) {
        if (isIdle && number >= waiter.after + 2) waiter.resolve();
        else if (Date.now() < waiter.deadline) continue;
        else waiter.reject(new Error("upstream's controllers never came to rest", { cause: next.error }));
        waiters.delete(waiter);
      }
    }
    isWatching = false;
  }

  return () =>
    new Promise((resolve, reject) => {
      waiters.add({ resolve, reject, after: samples, deadline: Date.now() + PATIENCE_MS });
      if (!isWatching) void watch();
    });
}

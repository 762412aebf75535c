import { SkippingClock } from '../base/skipping-clock.ts';
import { partsOf } from './assemble.ts';
import type { Cluster } from './cluster.ts';

/**
 * For tests that share a cluster. Resolves to a function that puts back the objects, the clock and the rules as they
 * are now, and clears the faults and the history.
 */
export async function checkpoint(cluster: Cluster): Promise<() => Promise<void>> {
  const { clock, rules, history } = partsOf(cluster);
  const skipping = clock instanceof SkippingClock ? clock : undefined;
  const earlier = { snapshot: await cluster.snapshot(), rules: rules(), lead: skipping?.lead ?? 0 };
  return async () => {
    await cluster.faults.clear();
    if (rules() !== earlier.rules) cluster.simulate(earlier.rules);
    // A restored CronJob would otherwise make up at once for the time that a test has skipped.
    await skipping?.rewind(earlier.lead);
    await cluster.restore(earlier.snapshot);
    await cluster.settled();
    history.recorder.clear();
    history.retries.clear();
  };
}

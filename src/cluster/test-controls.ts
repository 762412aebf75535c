import type { Duration } from '../api/fault.ts';
import { parseDuration } from '../api/time.ts';
import type { Client } from '../client/client.ts';
import { readRules, type SimulationRule } from '../runtime/simulated/outcome.ts';
import type { Cluster, Expectation, Target, WaitOptions } from './cluster.ts';
import type { ClusterParts } from './start.ts';
import { waitFor } from './wait-for.ts';

const MAX_MS = 10 * 366 * 86_400_000;

export function millisecondsIn(duration: Duration): number {
  const ms = typeof duration === 'string' ? parseDuration(duration) : duration;
  if (typeof ms === 'number' && ms >= 0 && ms <= MAX_MS) return ms;
  throw new TypeError(
    `${duration} is not a duration from 0 to ten years: give milliseconds, or text such as 90s or 24h`,
  );
}

/** What a test steers and awaits a cluster with. */
export function testControls(
  client: Client,
  { settings, clock, components, explainer }: ClusterParts,
): Pick<Cluster, 'clock' | 'settled' | 'waitFor' | 'simulate'> & { rules(): readonly SimulationRule[] } {
  let given = settings.simulate ?? [];
  const settled = async (): Promise<void> => components.workers?.settled();
  return {
    settled,
    clock: { now: () => clock.now(), advance: async (duration) => clock.advance(millisecondsIn(duration), settled) },
    waitFor: async (target: Target, expectation: Expectation<never>, { timeout = 10_000 }: WaitOptions = {}) =>
      waitFor(client, target, expectation, millisecondsIn(timeout), explainer) as Promise<never>,
    simulate(rules) {
      const { workers } = components;
      if (!workers?.nodes.size) throw new Error('this cluster has no simulated nodes');
      workers.simulate(readRules(rules));
      given = [...rules];
    },
    rules: () => given,
  };
}

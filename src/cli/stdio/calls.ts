import type { Duration, FaultSpec } from '../../api/fault.ts';
import { checkpoint } from '../../cluster/checkpoint.ts';
import type { Cluster, KubeconfigUser, Target } from '../../cluster/cluster.ts';
import type { HistoryQuery } from '../../history/entry.ts';
import type { SimulationRule } from '../../runtime/simulated/outcome.ts';

/** What the caller's own test made of an object. */
export interface Answer {
  isMet?: boolean;
  error?: string;
}

type Ask = (question: unknown) => Promise<Answer>;
export type Calls = Record<string, (ask: Ask, ...args: never[]) => unknown>;

/** A test that the caller runs. A timeout shows it as `name`. */
function remoteTest(ask: Ask, name: string): (object: unknown) => Promise<unknown> {
  const test = async (object: unknown): Promise<unknown> => {
    const { isMet, error } = await ask(object);
    if (error !== undefined) throw new Error(error);
    return isMet;
  };
  return Object.assign(test, { toString: () => name });
}

export function callsOf(cluster: Cluster): Calls {
  const checkpoints = new Map<number, () => Promise<void>>();
  let count = 0;
  return {
    now: () => cluster.clock.now(),
    advance: (_, duration: Duration) => cluster.clock.advance(duration),
    settled: () => cluster.settled(),
    simulate: (_, rules: SimulationRule[]) => cluster.simulate(rules),
    addFault: (_, spec: FaultSpec) => cluster.faults.add(spec),
    listFaults: () => cluster.faults.list(),
    removeFault: (_, id: string) => cluster.faults.remove(id),
    clearFaults: () => cluster.faults.clear(),
    explain: () => cluster.explain(),
    history: (_, query: HistoryQuery) => cluster.history(query),
    permissionsUsed: (_, user: string) => cluster.permissionsUsed(user),
    kubeconfigFor: (_, who: KubeconfigUser) => cluster.kubeconfigFor(who),
    waitFor: (ask, target: Target, wanted: string | { test: string }, timeout: Duration) =>
      cluster.waitFor(target, typeof wanted === 'string' ? wanted : remoteTest(ask, wanted.test), { timeout }),
    async checkpoint() {
      const id = ++count;
      checkpoints.set(id, await checkpoint(cluster));
      return id;
    },
    async restore(_, id: number) {
      await checkpoints.get(id)?.();
      checkpoints.delete(id);
    },
  };
}

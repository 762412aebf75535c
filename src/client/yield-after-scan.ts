import type { Environment } from './environment.ts';

/** So few are read again at once. */
const FEW = 100;
const MAX_MS = 1000;

/**
 * Ends a reconcile that had to read `count` objects, by giving way about once for each. Changes gather meanwhile, so
 * that a rollout of those objects costs a few passes and not one for each of its steps. No cluster time need pass, and
 * when nothing else is running it is over sooner than the reading was.
 */
export async function yieldAfterScan({ activity, signal }: Environment, count: number): Promise<void> {
  const end = performance.now() + MAX_MS;
  for (let turn = FEW; turn < count && !signal.aborted && performance.now() < end; turn++) await activity.turn();
}

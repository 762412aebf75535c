import type { Command } from 'commander';
import { parseDuration } from '../api/time.ts';
import { systemClock } from '../base/clock.ts';
import { type TargetFlags, withTargetFlags } from './flags.ts';

async function settle({ timeout, ...target }: TargetFlags & { timeout?: string }): Promise<void> {
  const ms = timeout === undefined ? Infinity : (parseDuration(timeout) ?? 0);
  if (ms <= 0) throw new Error('--timeout must be a duration such as 30s');
  const { call } = await import('./kube-access.ts');
  const expiry = new AbortController();
  const cancel = systemClock.after(ms, () => expiry.abort());
  try {
    await call(target, { method: 'POST', path: '/coracle/v1/settle', isLongRunning: true, signal: expiry.signal });
  } catch (error) {
    if (!expiry.signal.aborted) throw error;
    throw new Error(`the cluster has not settled after ${timeout}; \`coracle explain\` says what it is doing`);
  } finally {
    cancel();
  }
}

export function defineSettle(program: Command): void {
  withTargetFlags(program.command('settle'))
    .description('wait until the built-in controllers and nodes have nothing left to do')
    .option('--timeout <duration>', 'fail after this long (default: no limit)')
    .action(settle);
}

import type { Command } from 'commander';
import { parseDuration } from '../api/time.ts';
import type { HttpRequest } from '../client/http/transport.ts';
import { type TargetFlags, withTargetFlags } from './flags.ts';
import { say } from './output.ts';

const path = '/coracle/v1/clock';

async function showTime(target: TargetFlags, request: HttpRequest): Promise<void> {
  const { call } = await import('./kube-access.ts');
  say((await call<{ now: string }>(target, request)).now);
}

async function advance(duration: string, target: TargetFlags): Promise<void> {
  if (parseDuration(duration) === undefined)
    throw new Error(`${duration} is not a duration: give one such as 90s, 1h30m, or 168h for a week`);
  await showTime(target, { method: 'POST', path, body: { advance: duration }, isLongRunning: true });
}

export function defineClock(program: Command): void {
  const clock = program.command('clock').description("show a running cluster's time, or send it ahead");
  withTargetFlags(clock.command('now', { isDefault: true }))
    .description('print the time, in RFC 3339')
    .action((target) => showTime(target, { method: 'GET', path }));
  withTargetFlags(clock.command('advance'))
    .description('send it ahead, wait for all that falls due on the way, and print the time')
    .argument('<duration>', 'such as 90s or 24h')
    .action(advance);
}

import type { Command } from 'commander';
import { type TargetFlags, withTargetFlags } from './flags.ts';
import { complain, say } from './output.ts';

async function explain(target: TargetFlags): Promise<void> {
  const { call } = await import('./kube-access.ts');
  const { explanation } = await call<{ explanation: string }>(target, {
    method: 'GET',
    path: '/coracle/v1/explanation',
  });
  if (explanation) say(...explanation.split('\n'));
  else complain('there is nothing to explain');
}

export function defineExplain(program: Command): void {
  withTargetFlags(program.command('explain'))
    .description('say what is wrong in a running cluster, what was refused, and what happened last')
    .action(explain);
}

import type { Command } from 'commander';

export function defineStdio(program: Command): void {
  program
    .command('stdio', { hidden: true })
    .description("serve one cluster's library calls on the standard streams, for the pytest plugin")
    .action(async () => (await import('./serve.ts')).serve());
}

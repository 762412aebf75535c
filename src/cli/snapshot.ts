import fs from 'node:fs';
import type { Command } from 'commander';
import { messageOf } from '../base/log.ts';
import { withTargetFlags } from './flags.ts';
import { say } from './output.ts';

const path = '/coracle/v1/snapshot';

const failing =
  (what: string) =>
  (error: unknown): never => {
    throw new Error(`cannot ${what}: ${messageOf(error)}`);
  };

export function defineSnapshot(program: Command): void {
  const snapshot = program.command('snapshot').description("save a running cluster's objects, or put them back");
  withTargetFlags(snapshot.command('save <file>'))
    .description('write every object, Secrets included, to a file')
    .action(async (file, target) => {
      const bytes = await (await import('./kube-access.ts')).ask(target, (transport) =>
        transport.bytes({ method: 'GET', path, isLongRunning: true }),
      );
      const { writeSnapshot } = await import('../cluster/snapshot.ts');
      await writeSnapshot(file, bytes).catch(failing(`write ${file}`));
      say(`Saved ${file}.`);
    });
  withTargetFlags(snapshot.command('restore <file>'))
    .description("replace every object with a snapshot's")
    .action(async (file, target) => {
      const request = {
        method: 'PUT',
        path,
        isLongRunning: true,
        contentType: 'application/gzip',
        body: await fs.promises.readFile(file).catch(failing(`read ${file}`)),
      };
      const { objects } = await (await import('./kube-access.ts')).ask(target, (transport) =>
        transport.call<{ objects: number }>(request),
      );
      say(`Restored ${objects} objects.`);
    });
}

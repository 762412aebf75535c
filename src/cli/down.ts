import fs from 'node:fs';
import type { Command } from 'commander';
import { suggestion } from '../base/suggestion.ts';
import { deleteData } from './delete-data.ts';
import { execKubeconfig } from './inside-exec.ts';
import { allClusters } from './ls.ts';
import { say } from './output.ts';
import { ask, findRunning, type Running } from './running.ts';
import { DEFAULT_NAME, dataDirOf, logOf } from './state.ts';

interface Flags {
  name?: string;
  dataDir?: string;
  delete?: boolean;
}

/** For a cluster that had no data directory. One of the same name that has is another cluster. */
function withoutData({ name, store }: Running): string {
  if (store === 'etcd') return `Stopped ${name}. Its data is in etcd, which other servers may share, and is kept.`;
  if (!fs.existsSync(dataDirOf(name))) return `Deleted ${name}.`;
  return `Stopped ${name}, which was in memory. ${dataDirOf(name)} is another cluster's, and is kept; repeat this to delete it.`;
}

async function down(argument: string | undefined, { name = argument, dataDir, delete: erase }: Flags): Promise<void> {
  if ((argument && name !== argument) || (name && dataDir)) throw new Error('name one cluster');
  if (!name && !dataDir && execKubeconfig())
    throw new Error('the cluster of `coracle exec` ends with its command; to stop another, give its name');
  const running = await findRunning({ name, dataDir });
  const label = running?.name ?? dataDir ?? name ?? DEFAULT_NAME;
  const folder = running ? running.dataDir : (dataDir ?? dataDirOf(name));
  // A folder that the user chose may hold more than the cluster.
  if (erase && folder && ((dataDir && !running) || folder !== dataDirOf(label)))
    throw new Error(
      `--delete removes only the data of named clusters; ${running ? 'stop this one without it, and then ' : ''}remove ${folder} yourself`,
    );
  if (!running && !fs.existsSync(folder ?? '')) {
    const names = (await allClusters()).map((each) => each.name);
    throw new Error(`there is no cluster ${label}${names.length > 0 ? `; ${suggestion(label, names)}` : ''}`);
  }
  // The connection closes when the process has ended.
  if (running) await ask(running.socket, { ask: 'stop' });
  if (!erase) return say(running ? `Stopped ${label}.` : `${label} is not running.`);
  const left = folder && running?.store !== 'etcd' ? await deleteData(folder) : [];
  fs.rmSync(logOf(label), { force: true });
  if (running && running.store !== 'disk') return say(withoutData(running));
  say(
    `Deleted ${label}.`,
    ...(left.length > 0 ? [`Kept in ${folder}, since it did not make them: ${left.join(', ')}`] : []),
  );
}

export function defineDown(program: Command): void {
  program
    .command('down')
    .description('stop a cluster, and keep its data')
    .argument('[name]', 'the same as --name')
    .option('--name <name>', 'which one (default: the one that was given no name)')
    .option('--data-dir <dir>', 'or the one in this data directory')
    .option('--delete', 'delete its data too')
    .action(down);
}

import fs from 'node:fs';
import type { Command } from 'commander';
import { suggestion } from '../base/suggestion.ts';
import { allClusters } from './ls.ts';
import { say } from './output.ts';
import { ask, findRunning } from './running.ts';
import { DEFAULT_NAME, dataDirOf, logOf } from './state.ts';

interface Flags {
  name?: string;
  dataDir?: string;
  delete?: boolean;
}

async function down(argument: string | undefined, { name = argument, dataDir, delete: erase }: Flags): Promise<void> {
  if ((argument && name !== argument) || (name && dataDir)) throw new Error('name one cluster');
  const running = await findRunning({ name, dataDir });
  const label = running?.name ?? dataDir ?? name ?? DEFAULT_NAME;
  const folder = running ? running.dataDir : (dataDir ?? dataDirOf(name));
  // A folder that the user chose may hold more than the cluster.
  if (erase && folder && ((dataDir && !running) || folder !== dataDirOf(label)))
    throw new Error(`--delete removes only the data of named clusters; remove ${folder} yourself`);
  if (!running && !fs.existsSync(folder ?? '')) {
    const names = (await allClusters()).map((each) => each.name);
    throw new Error(`there is no cluster ${label}${names.length > 0 ? `; ${suggestion(label, names)}` : ''}`);
  }
  // The connection closes when the process has ended.
  if (running) await ask(running.socket, { ask: 'stop' });
  for (const each of erase && folder ? [folder, logOf(label)] : []) fs.rmSync(each, { recursive: true, force: true });
  say(erase ? `Deleted ${label}.` : running ? `Stopped ${label}.` : `${label} is not running.`);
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

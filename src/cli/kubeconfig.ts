import path from 'node:path';
import type { Command } from 'commander';
import type { KubeconfigUser } from '../cluster/cluster.ts';
import { parseIdentity } from '../cluster/identity.ts';
import { kubeconfigText, userKubeconfig } from '../cluster/kubeconfig.ts';
import { HOST } from '../cluster/serving-names.ts';
import { readIdentity } from '../storage/disk/data-directory.ts';
import { repeated } from './flags.ts';
import { mergeKubeconfig } from './merge-kubeconfig.ts';
import { say } from './output.ts';
import { ask, findRunning } from './running.ts';
import { DEFAULT_NAME, dataDirOf } from './state.ts';

interface Flags {
  name?: string;
  dataDir?: string;
  user?: string;
  group?: string[];
  merge?: boolean;
}

function fromDisk(dataDir: string, as: KubeconfigUser | undefined): string {
  const { authority, admin, port } = readIdentity(dataDir, parseIdentity);
  const url = `https://${HOST}:${port}`;
  return as ? userKubeconfig(url, authority.cert, authority, as) : kubeconfigText(url, authority.cert, admin);
}

async function kubeconfig(argument: string | undefined, flags: Flags): Promise<void> {
  const { name = argument, dataDir, user, group: groups, merge } = flags;
  if (groups && user === undefined) throw new Error('--group needs --user');
  if ((argument && name !== argument) || (name && dataDir)) throw new Error('name one cluster');
  const as = user === undefined ? undefined : { user, groups };
  const running = await findRunning({ name, dataDir });
  const text = running
    ? await ask<string>(running.socket, { ask: 'kubeconfig', as })
    : fromDisk(dataDir ?? dataDirOf(name), as);
  if (!merge) return void process.stdout.write(text);
  const label = name ?? (dataDir ? path.basename(path.resolve(dataDir)) : DEFAULT_NAME);
  const [file, context] = await mergeKubeconfig(text, `coracle-${label}`, user);
  say(`The current context of ${file} is now ${context}.`);
}

export function defineKubeconfig(program: Command): void {
  program
    .command('kubeconfig')
    .description("print a cluster's kubeconfig, whether or not it is running")
    .argument('[name]', 'the same as --name')
    .option('--name <name>', 'which cluster (default: the one that was given no name)')
    .option('--data-dir <dir>', 'or the one in this data directory')
    .option('--user <name>', 'the user to issue a certificate for (default: the administrator)')
    .option('--group <name>', 'a group that the user is in (repeatable)', repeated)
    .option('--merge', 'add it to KUBECONFIG or ~/.kube/config, as the current context')
    .action(kubeconfig);
}

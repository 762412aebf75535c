import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import type { KubeconfigUser } from '../cluster/cluster.ts';
import { parseIdentity } from '../cluster/identity.ts';
import { kubeconfigText, userKubeconfig } from '../cluster/kubeconfig.ts';
import { HOST } from '../cluster/serving-names.ts';
import { readIdentity } from '../storage/disk/data-directory.ts';
import { repeated } from './flags.ts';
import { execKubeconfig } from './inside-exec.ts';
import { mergeKubeconfig } from './merge-kubeconfig.ts';
import { say } from './output.ts';
import { ask, findRunning } from './running.ts';
import { DEFAULT_NAME, dataDirOf } from './state.ts';

interface Flags {
  name?: string;
  dataDir?: string;
  kubeconfig?: string;
  namespace?: string;
  user?: string;
  group?: string[];
  merge?: boolean;
}

function fromDisk(dataDir: string, as: KubeconfigUser | undefined): string {
  const { authority, admin, port } = readIdentity(dataDir, parseIdentity);
  const url = `https://${HOST}:${port}`;
  return as ? userKubeconfig(url, authority.cert, authority, as) : kubeconfigText(url, authority.cert, admin);
}

async function fromApi(kubeconfig: string, as: KubeconfigUser | undefined): Promise<string> {
  const { accessFrom, call } = await import('./kube-access.ts');
  if (!as) {
    // What is no kubeconfig is refused, and not printed.
    accessFrom(kubeconfig);
    return fs.readFileSync(kubeconfig, 'utf8');
  }
  const request = { method: 'POST', path: '/coracle/v1/kubeconfig', body: as };
  return (await call<{ kubeconfig: string }>({ kubeconfig }, request)).kubeconfig;
}

async function fromNamed({ name, dataDir }: Flags, as: KubeconfigUser | undefined): Promise<string> {
  const running = await findRunning({ name, dataDir });
  return running ? ask<string>(running.socket, { ask: 'kubeconfig', as }) : fromDisk(dataDir ?? dataDirOf(name), as);
}

async function kubeconfig(argument: string | undefined, flags: Flags): Promise<void> {
  const { name = argument, dataDir, user, group: groups, namespace, merge } = flags;
  if (groups && user === undefined) throw new Error('--group needs --user');
  if (namespace !== undefined && user === undefined) throw new Error('--namespace needs --user');
  if ((argument && name !== argument) || [name, dataDir, flags.kubeconfig].filter(Boolean).length > 1)
    throw new Error('name one cluster');
  const as = user === undefined ? undefined : { user, groups, namespace };
  const reached = name || dataDir ? undefined : (flags.kubeconfig ?? execKubeconfig());
  if (reached && merge) throw new Error('--merge is for a cluster that lasts: give its name or --data-dir');
  const text = await (reached ? fromApi(reached, as) : fromNamed({ name, dataDir }, as));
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
    .option('--name <name>', 'which cluster (default: that of `exec`, or the one that was given no name)')
    .option('--data-dir <dir>', 'or the one in this data directory')
    .option('--kubeconfig <file>', "or the running one of this administrator's kubeconfig")
    .option('--user <name>', 'the user to issue a certificate for (default: the administrator)')
    .option('--group <name>', 'a group that the user is in (repeatable)', repeated)
    .option('-n, --namespace <namespace>', "the default namespace of the user's context")
    .option('--merge', 'add it to KUBECONFIG or ~/.kube/config, as the current context')
    .action(kubeconfig);
}

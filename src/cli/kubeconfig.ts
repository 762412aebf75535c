import type { Command } from 'commander';
import { HOST } from '../cluster/control-plane.ts';
import { parseIdentity } from '../cluster/identity.ts';
import { kubeconfigText, userKubeconfig } from '../cluster/kubeconfig.ts';
import { readIdentity } from '../storage/disk/data-directory.ts';
import { defaultDataDir } from './data-dir.ts';

interface Flags {
  dataDir?: string;
  user?: string;
  group?: string[];
}

function kubeconfig({ dataDir = defaultDataDir(), user, group: groups }: Flags): void {
  if (groups && user === undefined) throw new Error('--group needs --user');
  const { authority, admin, port } = readIdentity(dataDir, parseIdentity);
  const url = `https://${HOST}:${port}`;
  process.stdout.write(
    user === undefined
      ? kubeconfigText(url, authority.cert, admin)
      : userKubeconfig(url, authority.cert, authority, { user, groups }),
  );
}

export function defineKubeconfig(program: Command): void {
  program
    .command('kubeconfig')
    .description('print a kubeconfig for the cluster in a data directory, whether or not it is running')
    .option('--data-dir <dir>', "the cluster's data directory (default: ~/.local/state/coracle/default)")
    .option('--user <name>', 'the user to issue a certificate for (default: the administrator)')
    .option('--group <name>', 'a group that the user is in (repeatable)', (group, earlier: string[] = []) => [
      ...earlier,
      group,
    ])
    .action(kubeconfig);
}

import path from 'node:path';
import type { Command } from 'commander';
import { KUBERNETES_VERSION } from '../api/version.ts';
import { messageOf } from '../base/log.ts';
import { partsOf } from '../cluster/assemble.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ClusterOptions } from '../cluster/options.ts';
import { type ClusterFlags, launch, optionsOf, withClusterFlags } from './cluster-flags.ts';
import { detach, launcher } from './detach.ts';
import { commaList } from './flags.ts';
import { interruption, untilAborted } from './lifetime.ts';
import { complain, kubeconfigLine, say } from './output.ts';
import { podSummary } from './pod-summary.ts';
import { announce, type Description, nameForUnnamed, runningClusters } from './running.ts';
import { checkedName, DEFAULT_NAME, dataDirOf, logOf } from './state.ts';

type Flags = ClusterFlags & { name?: string; detach?: boolean };

function placed(options: ClusterOptions, name: string | undefined): ClusterOptions {
  // What starts from a file would otherwise find the last cluster in the usual data directory.
  const { dataDir, store = options.from && !dataDir && !name ? 'memory' : 'disk' } = options;
  if (store === 'disk') return { ...options, store, dataDir: path.resolve(dataDir ?? dataDirOf(name)) };
  if (store !== 'memory') return options;
  if (dataDir) complain('warning: the memory store keeps nothing, so --data-dir has no effect');
  return { ...options, store, dataDir: undefined };
}

function greeting(cluster: Cluster, { name, dataDir, store }: Description, pods: string[]): string[] {
  const { url, kubeconfigPath } = cluster;
  const { version } = partsOf(cluster).plane.server.registry.release;
  return [
    `Cluster ready in ${process.uptime().toFixed(2)} s at ${url}`,
    store === 'memory' ? 'It is kept in memory only.' : `Its data is in ${dataDir ?? store}.`,
    ...(version === KUBERNETES_VERSION ? [] : [`It is Kubernetes ${version}.`]),
    '',
    ...pods,
    launcher ? 'Connect with:' : 'Connect from another terminal:',
    `  ${kubeconfigLine(kubeconfigPath)}`,
    '  kubectl get pods',
    '',
    launcher ? `Stop it with: coracle down --name ${name}` : 'Press Ctrl-C to stop.',
  ];
}

async function up({ name: given, detach: isDetached, ...flags }: Flags): Promise<void> {
  const options = placed(optionsOf(flags), given === undefined ? given : checkedName(given));
  const { dataDir, store = 'disk' } = options;
  const named = given ?? (dataDir === dataDirOf() ? DEFAULT_NAME : undefined);
  if (isDetached && !launcher) return detach(logOf(named), options.manifests?.includes('-'));

  const own: Description = { name: named ?? nameForUnnamed(), status: 'starting', store, pid: process.pid, dataDir };
  const asked = new AbortController();
  const ending = AbortSignal.any([interruption(), asked.signal, ...(launcher ? [launcher.gone] : [])]);
  let cluster: Cluster | undefined;
  const presence = await announce((question) => {
    if (question.ask === 'stop') return asked.abort();
    if (question.ask !== 'kubeconfig') return own;
    if (!cluster) throw new Error('the cluster is still starting');
    return question.as ? cluster.kubeconfigFor(question.as) : cluster.kubeconfig;
  }).catch((error) => {
    // A cluster in the foreground can do without, as it must where there is no home to write to.
    if (launcher || given) throw new Error(`cannot keep track of the cluster: ${messageOf(error)}`);
  });
  try {
    const others = named && presence ? await runningClusters(presence.socket) : [];
    // If it has the same data directory too, the lock on that refuses this one.
    if (others.some((each) => each.name === named && (!dataDir || each.dataDir !== dataDir)))
      throw new Error(`a cluster named ${named} is running already`);
    cluster = await launch(options, flags, ending);
    Object.assign(own, { status: 'running', url: cluster.url, kubeconfig: cluster.kubeconfigPath });
    const hasManifests = options.manifests?.length || options.kustomizations?.length;
    const pods = hasManifests && !options.apiOnly ? await podSummary(cluster.client, ending) : [];
    say(...greeting(cluster, own, pods));
    launcher?.release();
    await untilAborted(ending);
  } catch (error) {
    if (error !== ending.reason) throw error;
    process.exitCode = 130;
  } finally {
    await cluster?.stop();
    presence?.close();
  }
}

export function defineUp(program: Command): void {
  withClusterFlags(
    program
      .command('up')
      .description('start a cluster, and run it until interrupted')
      .option('--name <name>', 'a name, and a data directory of its own, so that several can run side by side')
      .option('-d, --detach', 'return once it is ready, and leave it running'),
  )
    .option('--kubeconfig <file>', 'where to write the kubeconfig (default: in the data directory)')
    .option('--store <kind>', 'disk, memory or etcd (default: disk)')
    .option('--data-dir <dir>', 'where the disk store keeps the cluster (default: ~/.local/state/coracle/NAME)')
    .option('--etcd-servers <urls>', "the members of the etcd store's cluster", commaList)
    .option('--etcd-cafile <file>', "the authority of etcd's certificates")
    .option('--etcd-certfile <file>', 'the certificate to show to etcd')
    .option('--etcd-keyfile <file>', 'its key')
    .action(up);
}

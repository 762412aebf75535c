import path from 'node:path';
import type { Command } from 'commander';
import { readServiceMap } from '../api/service-map.ts';
import { jsonLog, textLog } from '../base/log.ts';
import { outlet } from '../base/outlet.ts';
import { assembleCluster } from '../cluster/assemble.ts';
import { readManifests } from '../cluster/manifest-files.ts';
import { type ClusterOptions, checkOptions } from '../cluster/settings.ts';
import { readConfigFile } from './config-file.ts';
import { defaultDataDir } from './data-dir.ts';
import { commaList, flagOf, wholeNumber } from './flags.ts';
import { interruption, untilAborted } from './lifetime.ts';
import { complain, say, shellWord } from './output.ts';
import { podSummary } from './pod-summary.ts';
import { compileModestly } from './tuning.ts';

type Flags = Omit<ClusterOptions, 'manifests' | 'mapServices'> & {
  filename?: string[];
  mapService?: string[];
  config?: string;
  loggingFormat?: string;
};

async function up({
  filename: files = [],
  mapService = [],
  config,
  loggingFormat = 'text',
  ...rest
}: Flags): Promise<void> {
  if (loggingFormat !== 'text' && loggingFormat !== 'json') throw new Error('--logging-format must be text or json');
  const configured = config === undefined ? {} : readConfigFile(config);
  const filename = [...(configured.manifests ?? []), ...files];
  const flags = { ...configured, ...rest, mapServices: { ...configured.mapServices, ...readServiceMap(mapService) } };
  if (flags.store === 'memory' && flags.dataDir) {
    complain('warning: the memory store keeps nothing, so --data-dir has no effect');
    flags.dataDir = undefined;
  }
  // Or it would find the last cluster in the usual data directory.
  if (flags.from && !flags.dataDir) flags.store ??= 'memory';
  checkOptions({ ...flags, manifests: filename }, flagOf);
  const manifests = readManifests(filename);
  const dataDir = (flags.store ?? 'disk') === 'disk' ? (flags.dataDir ?? defaultDataDir()) : undefined;
  const interrupted = interruption();
  const log = (loggingFormat === 'json' ? jsonLog : textLog)(outlet(2).write);
  const cluster = await assembleCluster({
    ...flags,
    dataDir,
    manifests,
    log,
    warn: (text) => complain(`warning: ${text}`),
  });
  compileModestly();
  try {
    const kept = dataDir
      ? `Its data is in ${path.resolve(dataDir)}.`
      : flags.store === 'etcd'
        ? 'Its data is in etcd.'
        : 'It is kept in memory only.';
    if (flags.runtime === 'process')
      complain('warning: whoever can create a pod in this cluster can run any command as you');
    say(`Cluster ready in ${process.uptime().toFixed(2)} s at ${cluster.url}`, kept, '');
    const pods = manifests.length && !flags.apiOnly ? await podSummary(cluster.client, interrupted) : [];
    say(
      ...pods,
      'Connect from another terminal:',
      `  export KUBECONFIG=${shellWord(cluster.kubeconfigPath)}`,
      '  kubectl get pods',
      '',
      'Press Ctrl-C to stop.',
    );
    await untilAborted(interrupted);
  } finally {
    await cluster.stop();
  }
}

export function defineUp(program: Command): void {
  program
    .command('up')
    .description('start a cluster, and run it until interrupted')
    .option(
      '-f, --filename <manifest>',
      'apply a file or folder, or - for standard input (repeatable)',
      (file, earlier: string[] = []) => [...earlier, file],
    )
    .option('--data-dir <dir>', 'where the disk store keeps the cluster (default: ~/.local/state/coracle/default)')
    .option('--kubeconfig <file>', 'where to write the kubeconfig (default: in the data directory)')
    .option('--port <number>', 'the port to serve on (default: the last one used, or any free one)', wholeNumber)
    .option('--store <kind>', 'disk, memory or etcd (default: disk)')
    .option('--etcd-servers <urls>', "the members of the etcd store's cluster", commaList)
    .option('--etcd-cafile <file>', "the authority of etcd's certificates")
    .option('--etcd-certfile <file>', 'the certificate to show to etcd')
    .option('--etcd-keyfile <file>', 'its key')
    .option('--logging-format <format>', 'text or json (default: text)')
    .option('--nodes <count>', 'how many nodes to run (default: as many as last time, or 1)', wholeNumber)
    .option('--runtime <kind>', 'what runs pods: simulated (the default), process or cri')
    .option('--cri-endpoint <url>', 'the socket of the cri runtime (default: that of containerd)')
    .option('--bind <address>', 'the IP address to serve on (default: 127.0.0.1)')
    .option('--from <path>', 'start from a snapshot, or serve a dump of another cluster')
    .option('--api-only', 'run no nodes, scheduler or controllers')
    .option(
      '--controllers <list>',
      "the controllers to run, by upstream's names, such as '*,-job-controller'",
      commaList,
    )
    .option('--config <file>', "a YAML or JSON file of the library's options, which flags override")
    .option('--enable-admission-plugins <list>', 'admission plugins to run besides the default ones', commaList)
    .option('--disable-admission-plugins <list>', 'admission plugins not to run', commaList)
    .option(
      '--map-service <namespace/name=host:port>',
      "reach a webhook's Service at a local address (repeatable)",
      commaList,
    )
    .option('--token-auth-file <file>', 'accept the bearer tokens in this CSV file')
    .option('--audit-policy-file <file>', 'an audit.k8s.io/v1 Policy')
    .option('--audit-log-path <file>', 'where to append audit events, or - for standard output')
    .action(up);
}

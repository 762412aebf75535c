// The flags with which `up` and `exec` describe a cluster.
import fs from 'node:fs';
import type { Command } from 'commander';
import { readFeatureGates, readRuntimeConfig } from '../api/releases/switches.ts';
import { readServiceMap } from '../api/service-map.ts';
import { DEFAULT_VERSION, VERSION_CHOICES } from '../api/version.ts';
import { jsonLog, textLog } from '../base/log.ts';
import { outlet } from '../base/outlet.ts';
import { assembleCluster } from '../cluster/assemble.ts';
import { checkOptions } from '../cluster/check-options.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { buildKustomizations } from '../cluster/kustomizations.ts';
import { readManifests } from '../cluster/manifest-files.ts';
import type { ClusterOptions } from '../cluster/options.ts';
import { hostProcessWarning } from '../cluster/real-pods.ts';
import { readConfigFile } from './config-file.ts';
import { commaList, flagOf, repeated, wholeNumber } from './flags.ts';
import { complain } from './output.ts';
import { showProgress } from './progress.ts';
import { tuneRuntime } from './tuning.ts';

type Respelled = 'manifests' | 'kustomizations' | 'mapServices' | 'featureGates' | 'runtimeConfig';

export type ClusterFlags = Omit<ClusterOptions, Respelled> & {
  featureGates?: string[];
  runtimeConfig?: string[];
  filename?: string[];
  kustomize?: string[];
  mapService?: string[];
  config?: string;
  loggingFormat?: string;
};

/** kubectl takes `-f a.yaml,b.yaml`. */
const pathsIn = (flag: string): string[] => (fs.existsSync(flag) ? [flag] : flag.split(','));

/** The config file's options, overridden by the flags. */
export function optionsOf({
  filename = [],
  kustomize = [],
  mapService = [],
  featureGates = [],
  runtimeConfig = [],
  config,
  loggingFormat,
  ...rest
}: ClusterFlags): ClusterOptions {
  const { check: _, ...configured }: Partial<ReturnType<typeof readConfigFile>> =
    config === undefined ? {} : readConfigFile(config);
  return {
    ...configured,
    ...rest,
    manifests: [...(configured.manifests ?? []), ...filename.flatMap(pathsIn)],
    kustomizations: [...(configured.kustomizations ?? []), ...kustomize],
    mapServices: { ...configured.mapServices, ...readServiceMap(mapService) },
    featureGates: { ...configured.featureGates, ...readFeatureGates(featureGates) },
    runtimeConfig: { ...configured.runtimeConfig, ...readRuntimeConfig(runtimeConfig) },
  };
}

export async function launch(
  options: ClusterOptions,
  { loggingFormat = 'text' }: ClusterFlags,
  interrupted: AbortSignal,
  /** Hears every line of the log. Controllers' retries then go there alone. */
  keepLog?: (line: string) => void,
): Promise<Cluster> {
  if (loggingFormat !== 'text' && loggingFormat !== 'json') throw new Error('--logging-format must be text or json');
  checkOptions(options, flagOf);
  const { manifests = [], kustomizations = [], ...settings } = options;
  // Each manifest is sent as a dry run first. As kubectl does, it says each warning once.
  const warned = new Set<string>();
  const warn = (text: string): void => {
    if (!warned.has(text)) complain(`warning: ${text}`);
    warned.add(text);
  };
  const objects = [
    ...(await readManifests(manifests, warn)),
    ...(await buildKustomizations(kustomizations, warn, interrupted)),
  ];
  const format = loggingFormat === 'json' ? jsonLog : textLog;
  const { write } = outlet(2);
  const progress = showProgress();
  const cluster = await assembleCluster({
    ...settings,
    manifests: objects,
    log: format((line) => {
      write(line);
      keepLog?.(line);
    }),
    retryLog: keepLog && format(keepLog),
    warn,
    onSimulationNote: warn,
    progress(text) {
      interrupted.throwIfAborted();
      progress.show(text);
    },
  }).finally(progress.end);
  tuneRuntime();
  const danger = hostProcessWarning(options);
  if (danger) warn(danger);
  return cluster;
}

export const withClusterFlags = (command: Command): Command =>
  command
    .option('-f, --filename <manifest>', 'apply a file or folder, or - for standard input (repeatable)', repeated)
    .option(
      '-k, --kustomize <folder>',
      'apply what your kustomize or kubectl builds from a folder (repeatable)',
      repeated,
    )
    .option('--config <file>', "a YAML or JSON file of the library's options, which flags override")
    .option('--from <path>', 'start from a snapshot, or serve a dump of another cluster')
    .option('--kubernetes-version <version>', `${VERSION_CHOICES} (default: as last time, or ${DEFAULT_VERSION})`)
    .option('--feature-gates <list>', "upstream's feature gates, such as ImageVolume=true (repeatable)", repeated)
    .option(
      '--runtime-config <list>',
      'built-in APIs to switch on or off, such as api/beta=true (repeatable)',
      repeated,
    )
    .option('--nodes <count>', 'how many nodes to run (default: as many as last time, or 1)', wholeNumber)
    .option('--seed <number>', 'give the same uids, generated names and addresses on every run', wholeNumber)
    .option('--api-only', 'run no nodes, scheduler or controllers')
    .option(
      '--controllers <list>',
      "the controllers to run, by upstream's names, such as '*,-job-controller'",
      commaList,
    )
    .option('--runtime <kind>', 'what runs pods: simulated (the default), process or cri')
    .option('--cri-endpoint <url>', 'the socket of the cri runtime (default: that of containerd)')
    .option('--port <number>', 'the port to serve on (default: the last one used, or any free one)', wholeNumber)
    .option('--bind <address>', 'the IP address to serve on (default: 127.0.0.1)')
    .option('--enable-admission-plugins <list>', 'admission plugins to run besides the default ones', commaList)
    .option('--disable-admission-plugins <list>', 'admission plugins not to run', commaList)
    .option(
      '--map-service <namespace/name=host:port>',
      "reach a webhook's Service at a local address (repeatable)",
      commaList,
    )
    .option(
      '--allow-webhooks <namespace/name>',
      'answer a Service\'s admission webhooks with "allowed" (repeatable)',
      commaList,
    )
    .option('--token-auth-file <file>', 'accept the bearer tokens in this CSV file')
    .option('--audit-policy-file <file>', 'an audit.k8s.io/v1 Policy')
    .option('--audit-log-path <file>', 'where to append audit events, or - for standard output')
    .option('--logging-format <format>', 'text or json (default: text)');

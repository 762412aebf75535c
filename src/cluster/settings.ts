import fs from 'node:fs';
import { isIP } from 'node:net';
import { isServiceMap } from '../api/service-map.ts';
import type { AuthSettings } from '../auth/settings.ts';
import { isObject } from '../base/json.ts';
import type { Log } from '../base/log.ts';
import type { SteppedClock } from '../base/stepped-clock.ts';
import { suggestion } from '../base/suggestion.ts';
import type { KeyPair } from '../pki/certificates.ts';
import { readRules, type SimulationRule } from '../runtime/simulated/outcome.ts';
import type { Identity } from './identity.ts';
import type { Manifest } from './manifest-files.ts';
import type { Origin } from './origin.ts';
import { imageOf, type Snapshot } from './snapshot.ts';

/** How to start a cluster. */
export interface ClusterOptions {
  /** How many nodes to run. The default is as many as the data directory last ran with, or else 1. */
  nodes?: number;
  /** Run no nodes, scheduler or controllers, as with a bare kube-apiserver. */
  apiOnly?: boolean;
  /**
   * Which controllers run, by upstream's names: `['*', '-job-controller']` is all but one. The default is all, or with
   * `apiOnly` none. `-kube-scheduler` and `-metrics-server` switch those off.
   */
  controllers?: readonly string[];
  /**
   * What runs pods. `simulated`, the default, runs nothing. With `process`, whoever can create a pod can run any
   * command as the user who started the cluster. `cri` needs root and containerd.
   */
  runtime?: 'simulated' | 'process' | 'cri';
  /** The socket of the `cri` runtime. The default is containerd's usual one. */
  criEndpoint?: string;
  /** For the `process` runtime: the command that stands in for an image's program, such as `{ controller: ['bin/manager'] }`. */
  images?: Readonly<Record<string, readonly string[]>>;
  /** The IP address to serve on. The default is 127.0.0.1, and other machines need another. */
  bind?: string;
  /** What simulated pods do, by image or label. Later rules override earlier ones. */
  simulate?: readonly SimulationRule[];
  /**
   * A snapshot to start from, or the path of one. A path may also hold what `kubectl get -o yaml` printed, which is then
   * served as it is, with no controllers or nodes.
   */
  from?: string | Snapshot;
  /** YAML or JSON files, or folders of them, to apply before the cluster counts as ready. */
  manifests?: readonly string[];
  /** `memory` unless `dataDir` is given. A disk store with no `dataDir` is removed when the cluster stops. */
  store?: 'memory' | 'disk' | 'etcd';
  /** For the `etcd` store: the URLs of its members. */
  etcdServers?: readonly string[];
  /** A PEM file with the authority of etcd's certificates. */
  etcdCafile?: string;
  /** A PEM file with the certificate to show to etcd. */
  etcdCertfile?: string;
  /** A PEM file with that certificate's key. */
  etcdKeyfile?: string;
  /** Where the disk store keeps the cluster. It is created if need be, and kept when the cluster stops. */
  dataDir?: string;
  /** The port to serve on. The default is the data directory's last one if that is free, or else any. */
  port?: number;
  /** Where to write the kubeconfig. The default is a file in the data directory, or a temporary one. */
  kubeconfig?: string;
  /** Admission plugins to run besides the default ones, by upstream's names. */
  enableAdmissionPlugins?: readonly string[];
  /** Admission plugins not to run. */
  disableAdmissionPlugins?: readonly string[];
  /**
   * Where the API server reaches the Services of webhooks and aggregated APIs, such as
   * `{ 'system/webhook': '127.0.0.1:9443' }`. A key may end in `:port` for one port of the Service.
   */
  mapServices?: Readonly<Record<string, string>>;
  /** A CSV file of bearer tokens to accept, in the form of kube-apiserver's `--token-auth-file`. */
  tokenAuthFile?: string;
  /** A file with an `audit.k8s.io/v1` Policy. It needs `auditLogPath`. */
  auditPolicyFile?: string;
  /** Where to append audit events, or `-` for standard output. It needs `auditPolicyFile`. */
  auditLogPath?: string;
}

/** The options, with what only the command line and the project's own tests may set. */
export interface Settings extends Omit<ClusterOptions, 'manifests'> {
  /** What `from` named, once it has been read. */
  origin?: Origin;
  /** Those of the cluster that this is a fork of. */
  credentials?: Omit<Identity, 'port'>;
  manifests?: readonly Manifest[];
  clock?: SteppedClock;
  log?: Log;
  /** Receives what HTTP clients would get as Warning headers. */
  warn?(text: string): void;
  /** Hears how far a long start has got, and can end it by throwing. */
  progress?(text: string): void;
  serviceCidrs?: readonly string[];
  /** The certificate to serve with, in place of one from the cluster's own CA. */
  serving?: KeyPair;
  auth?: AuthSettings;
  /** Deep-freeze stored objects. */
  freeze?: boolean;
}

export function authSettingsOf({ auth = {}, tokenAuthFile }: Settings): AuthSettings {
  return tokenAuthFile ? { ...auth, tokenFile: fs.readFileSync(tokenAuthFile, 'utf8') } : auth;
}

const MAX_NODES = 5000;

const isText = (value: unknown): boolean => typeof value === 'string' && value !== '';
const isTextList = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const upTo = (max: number): Rule => [
  (value) => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= max,
  `a whole number from 0 to ${max}`,
];

type Rule = [accepts: (value: unknown) => boolean, expected: string];

export const RULES: Record<keyof ClusterOptions, Rule> = {
  nodes: upTo(MAX_NODES),
  apiOnly: [(value) => typeof value === 'boolean', 'true or false'],
  controllers: [isTextList, 'a list of names'],
  runtime: [(value) => ['simulated', 'process', 'cri'].includes(value as string), 'simulated, process or cri'],
  criEndpoint: [
    (value) => isText(value) && /^(unix:\/\/)?\//.test(value as string),
    'the path of a socket, with or without unix://',
  ],
  images: [
    (value) => isObject(value) && Object.values(value).every((each) => isTextList(each) && String(each) !== ''),
    'from image names to lists of words',
  ],
  bind: [(value) => isIP(String(value)) !== 0, 'an IP address'],
  simulate: [(value) => Boolean(readRules(value)), 'a list of rules'],
  from: [(value) => isText(value) || imageOf(value) !== undefined, 'a path or a snapshot'],
  manifests: [isTextList, 'a list of paths'],
  store: [(value) => ['memory', 'disk', 'etcd'].includes(value as string), 'disk, memory or etcd'],
  etcdServers: [
    (value) => isTextList(value) && (value as string[]).every((url) => /^https?:\/\//.test(url) && URL.canParse(url)),
    'a list of http or https URLs',
  ],
  etcdCafile: [isText, 'a path'],
  etcdCertfile: [isText, 'a path'],
  etcdKeyfile: [isText, 'a path'],
  dataDir: [isText, 'a path'],
  port: upTo(65_535),
  kubeconfig: [isText, 'a path'],
  enableAdmissionPlugins: [isTextList, 'a list of names'],
  disableAdmissionPlugins: [isTextList, 'a list of names'],
  mapServices: [isServiceMap, 'from namespace/name or namespace/name:port, to host:port'],
  tokenAuthFile: [isText, 'a path'],
  auditPolicyFile: [isText, 'a path'],
  auditLogPath: [isText, 'a path'],
};

const asIs = (option: string): string => option;

/** Throws a TypeError for an option that is unknown or malformed. `spell` names one for the user. */
export function checkEachOption(options: ClusterOptions, spell = asIs): void {
  for (const [option, value] of Object.entries(options)) {
    if (!Object.hasOwn(RULES, option))
      throw new TypeError(`unknown option ${option}; ${suggestion(option, Object.keys(RULES))}`);
    const [accepts, expected] = RULES[option as keyof ClusterOptions];
    if (value !== undefined && !accepts(value)) throw new TypeError(`${spell(option)} must be ${expected}`);
  }
}

/** As `checkEachOption`, and also for options that are at odds. */
export function checkOptions(options: ClusterOptions, spell = asIs): void {
  checkEachOption(options, spell);
  if (options.apiOnly && options.simulate?.length)
    throw new TypeError(`${spell('apiOnly')} runs no pods, so it cannot be used with simulate`);
  const { runtime = 'simulated' } = options;
  for (const [option, wanted] of [
    ['simulate', 'simulated'],
    ['images', 'process'],
    ['criEndpoint', 'cri'],
  ] as const) {
    if (options[option] && runtime !== wanted)
      throw new TypeError(`${option === 'criEndpoint' ? spell(option) : option} needs ${spell('runtime')} ${wanted}`);
  }
  if (options.apiOnly && options.runtime)
    throw new TypeError(`${spell('apiOnly')} runs no pods, so it cannot be used with ${spell('runtime')}`);
  if (runtime === 'cri' && (options.nodes ?? 1) > 1)
    throw new TypeError('a container runtime is one node: join more machines with `coracle node`');
  if (options.apiOnly && options.nodes)
    throw new TypeError(`${spell('apiOnly')} runs no nodes, so it cannot be used with ${spell('nodes')}`);
  if (Boolean(options.auditPolicyFile) !== Boolean(options.auditLogPath))
    throw new TypeError(`${spell('auditPolicyFile')} and ${spell('auditLogPath')} need each other`);
  if ((options.store ?? 'disk') !== 'disk' && options.dataDir)
    throw new TypeError(`the ${options.store} store keeps nothing in ${spell('dataDir')}; use the disk store`);
  const { etcdServers, etcdCafile, etcdCertfile, etcdKeyfile } = options;
  if (options.store === 'etcd' ? !etcdServers?.length : etcdServers || etcdCafile || etcdCertfile)
    throw new TypeError(`${spell('store')} etcd and ${spell('etcdServers')} need each other`);
  if (options.store === 'etcd' && options.from)
    throw new TypeError(`the etcd store cannot be used with ${spell('from')}`);
  if (!etcdCertfile !== !etcdKeyfile)
    throw new TypeError(`${spell('etcdCertfile')} and ${spell('etcdKeyfile')} need each other`);
  if (options.store === 'etcd' && runtime !== 'simulated')
    throw new TypeError('a server on etcd runs only simulated nodes: join others with `coracle node`');
}

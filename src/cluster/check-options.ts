import { isIP } from 'node:net';
import { isServiceMap, isServiceName } from '../api/service-map.ts';
import { VERSION_CHOICES, versionNamed } from '../api/version.ts';
import { isObject } from '../base/json.ts';
import { suggestion } from '../base/suggestion.ts';
import { countOf, MAX_NODES, readPools } from '../rules/node-pools.ts';
import { readRules } from '../runtime/simulated/outcome.ts';
import type { ClusterOptions } from './options.ts';
import { hasRealPods } from './real-pods.ts';
import { imageOf } from './snapshot.ts';

const isText = (value: unknown): boolean => typeof value === 'string' && value !== '';
const isTextList = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const isUpTo = (max: number, value: unknown): boolean =>
  Number.isInteger(value) && Number(value) >= 0 && Number(value) <= max;
const upTo = (max: number): Rule => [(value) => isUpTo(max, value), `a whole number from 0 to ${max}`];

const areSwitches = (value: unknown): boolean =>
  isObject(value) && Object.values(value).every((each) => typeof each === 'boolean');

type Rule = [accepts: (value: unknown) => boolean, expected: string];

export const RULES: Record<keyof ClusterOptions, Rule> = {
  kubernetesVersion: [(value) => versionNamed(value) !== undefined, VERSION_CHOICES],
  featureGates: [areSwitches, 'a mapping such as { ImageVolume: true }, with no quotes around true or false'],
  runtimeConfig: [areSwitches, "a mapping such as { 'api/beta': true }, with no quotes around true or false"],
  nodes: [
    (value) => (Array.isArray(value) ? Boolean(readPools(value)) : isUpTo(MAX_NODES, value)),
    `a whole number from 0 to ${MAX_NODES}, or a list of pools`,
  ],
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
  seed: upTo(Number.MAX_SAFE_INTEGER),
  manifests: [isTextList, 'a list of paths'],
  kustomizations: [isTextList, 'a list of folders'],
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
  allowWebhooks: [
    (value) => Array.isArray(value) && value.every(isServiceName),
    'a list of Services, each as namespace/name',
  ],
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
  if (options.criEndpoint && runtime !== 'cri')
    throw new TypeError(`${spell('criEndpoint')} needs ${spell('runtime')} cri`);
  if (options.images && runtime === 'cri')
    throw new TypeError(`images makes host processes, so it cannot be used with ${spell('runtime')} cri`);
  if (options.apiOnly && options.images)
    throw new TypeError(`${spell('apiOnly')} runs no pods, so it cannot be used with images`);
  if (options.apiOnly && options.runtime)
    throw new TypeError(`${spell('apiOnly')} runs no pods, so it cannot be used with ${spell('runtime')}`);
  if (runtime === 'cri' && countOf(options.nodes ?? 1) > 1)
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
  if (options.store === 'etcd' && hasRealPods(options))
    throw new TypeError('a server on etcd runs only simulated nodes: join others with `coracle node`');
}

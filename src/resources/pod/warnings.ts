import type { Container, PodSpec, PodTemplateSpec, VolumeSource } from '../../api/generated/core-v1.ts';
import type { LabelSelector } from '../../api/generated/meta-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { Release } from '../../api/release.ts';
import { labelValue } from '../../api/validation/formats.ts';
import { ipWarnings } from '../../api/validation/ip.ts';
import { deepEqual, own } from '../../base/json.ts';
import { fractionalBytesWarning, isFractional } from '../resource-lists.ts';
import { claimSpecWarnings } from '../volumes/claim-spec.ts';
import { POD_AFFINITIES, PREFERRED, REQUIRED } from './affinity.ts';
import { APP_ARMOR, appArmorProfileOf, appArmorWarning, CONTAINER_SECCOMP, POD_SECCOMP } from './annotations.ts';
import { CONTAINER_LISTS } from './containers.ts';
import { mayClash, mayOverlap, overlappingPathWarnings, portWarnings } from './overlap-warnings.ts';

const replacedBy = (label: string): string => `deprecated since v1.17; use "${label}" instead`;
export const OLD_NODE_LABELS: Record<string, string> = {
  'beta.kubernetes.io/arch': 'deprecated since v1.14; use "kubernetes.io/arch" instead',
  'beta.kubernetes.io/os': 'deprecated since v1.14; use "kubernetes.io/os" instead',
  'failure-domain.beta.kubernetes.io/region': replacedBy('topology.kubernetes.io/region'),
  'failure-domain.beta.kubernetes.io/zone': replacedBy('topology.kubernetes.io/zone'),
  'beta.kubernetes.io/instance-type': replacedBy('node.kubernetes.io/instance-type'),
  'node-role.kubernetes.io/master': 'use "node-role.kubernetes.io/control-plane" instead',
};
const OLD_ANNOTATIONS = {
  'scheduler.alpha.kubernetes.io/critical-pod': 'non-functional in v1.16+; use the "priorityClassName" field instead',
  'security.alpha.kubernetes.io/sysctls': 'non-functional in v1.11+; use the "sysctls" field instead',
  'security.alpha.kubernetes.io/unsafe-sysctls': 'non-functional in v1.11+; use the "sysctls" field instead',
};
export const OLD_SOURCES: [keyof VolumeSource, string][] = [
  ['photonPersistentDisk', 'deprecated in v1.11, non-functional in v1.16+'],
  ['gitRepo', 'deprecated in v1.11'],
  ['scaleIO', 'deprecated in v1.16, non-functional in v1.22+'],
  ['flocker', 'deprecated in v1.22, non-functional in v1.25+'],
  ['storageos', 'deprecated in v1.22, non-functional in v1.25+'],
  ['quobyte', 'deprecated in v1.22, non-functional in v1.25+'],
  ['glusterfs', 'deprecated in v1.25, non-functional in v1.26+'],
  ['cephfs', 'deprecated in v1.28, non-functional in v1.31+'],
  ['rbd', 'deprecated in v1.28, non-functional in v1.31+'],
];
const SECCOMP_ANNOTATION = 'non-functional in v1.27+; use the "seccompProfile" field instead';
const NULL_SELECTOR = 'a null labelSelector results in matching no pod';
const DROPPED = 'which may be dropped when using apply';

export function* oldLabelWarning(path: string, key: string): Iterable<string> {
  const advice = own(OLD_NODE_LABELS, key);
  if (advice) yield `${path}: ${key} is ${advice}`;
}

function* nodeLabelWarnings(
  { nodeSelector, affinity, topologySpreadConstraints = [] }: PodSpec,
  path: string,
  { has }: Release,
): Iterable<string> {
  for (const key in nodeSelector) {
    if (own(OLD_NODE_LABELS, key)) yield `${path}.nodeSelector[${key}]: ${OLD_NODE_LABELS[key]}`;
  }
  const { [REQUIRED]: required, [PREFERRED]: preferred = [] } = affinity?.nodeAffinity ?? {};
  const terms = [
    ...(required?.nodeSelectorTerms ?? []).map(
      (term, index) => [`${REQUIRED}.nodeSelectorTerms[${index}]`, term] as const,
    ),
    ...preferred.map(({ preference }, index) => [`${PREFERRED}[${index}].preference`, preference] as const),
  ];
  for (const [place, { matchExpressions = [] }] of terms) {
    for (const [index, { key, values = [] }] of matchExpressions.entries()) {
      const at = `${path}.affinity.nodeAffinity.${place}.matchExpressions[${index}]`;
      yield* oldLabelWarning(`${at}.key`, key);
      for (const [position, value] of has.nodeSelectorValues ? values.entries() : []) {
        for (const problem of labelValue(value)) yield `${at}.values[${position}]: ${value} is invalid, ${problem}`;
      }
    }
  }
  for (const [index, { topologyKey, labelSelector }] of topologySpreadConstraints.entries()) {
    const at = `${path}.topologySpreadConstraints[${index}]`;
    yield* oldLabelWarning(`${at}.topologyKey`, topologyKey);
    if (!labelSelector) yield `${at}.labelSelector: ${NULL_SELECTOR}`;
  }
}

const OLD_SOURCE_NAMES = new Set<string>(OLD_SOURCES.map(([kind]) => kind));

const hasOldSource = (volume: VolumeSource): boolean => Object.keys(volume).some((key) => OLD_SOURCE_NAMES.has(key));

function* volumeWarnings({ volumes = [] }: PodSpec, path: string, { gates }: Release): Iterable<string> {
  for (const [index, volume] of volumes.entries()) {
    for (const [kind, advice] of hasOldSource(volume) ? OLD_SOURCES : []) {
      const more =
        kind === 'gitRepo' && gates.GitRepoVolumeDriver === false ? ', and disabled by default in v1.33+' : '';
      if (volume[kind])
        yield `${path}.volumes[${index}].${kind === 'storageos' ? 'storageOS' : kind}: ${advice}${more}`;
    }
    const claim = volume.ephemeral?.volumeClaimTemplate?.spec;
    if (claim) yield* claimSpecWarnings(claim, `${path}.volumes[${index}].ephemeral.volumeClaimTemplate.spec`);
  }
  for (const volume of volumes) if (mayOverlap(volume)) yield* overlappingPathWarnings(volume);
}

/** Each item whose key an earlier item has, with its index. */
function repeats<T>(items: readonly T[] = [], keyOf: (item: T) => string): [number, string][] {
  if (items.length < 2) return [];
  const seen = new Set<string>();
  return [...items.map(keyOf).entries()].filter(([, key]) => seen.has(key) || !seen.add(key));
}

function* listWarnings({ hostAliases, imagePullSecrets = [] }: PodSpec, path: string): Iterable<string> {
  for (const [index, ip] of repeats(hostAliases, ({ ip }) => ip))
    yield `${path}.hostAliases[${index}].ip: duplicate ip ${quote(ip)}`;
  for (const [index, name] of repeats(imagePullSecrets, ({ name = '' }) => name)) {
    yield `${path}.imagePullSecrets[${index}].name: duplicate name ${quote(name)}`;
  }
  for (const [index, { name }] of imagePullSecrets.entries()) {
    if (!name) yield `${path}.imagePullSecrets[${index}].name: invalid empty name ""`;
  }
}

/** A variable may be defined again in order to extend its earlier value. */
function* envWarnings({ env = [] }: Container, path: string): Iterable<string> {
  if (env.length < 2) return;
  const defined = new Set<string>();
  for (const [index, { name, value = '' }] of env.entries()) {
    if (defined.has(name) && (value === `$(${name})` || !value.includes(`$(${name})`))) {
      yield `${path}.env[${index}]: hides previous definition of ${quote(name)}, ${DROPPED}`;
    }
    defined.add(name);
  }
}

function* containerWarnings({ metadata, spec }: PodTemplateSpec, root: string): Iterable<string> {
  const { annotations } = metadata;
  const about = (key: string): string => `${root}metadata.annotations[${key}]`;
  if (own(annotations, POD_SECCOMP) !== undefined && !spec.securityContext?.seccompProfile) {
    yield `${about(POD_SECCOMP)}: ${SECCOMP_ANNOTATION}`;
  }
  for (const list of CONTAINER_LISTS) {
    for (const [index, container] of (spec[list] ?? []).entries()) {
      const { name, securityContext, resources } = container;
      const path = `${root}spec.${list}[${index}]`;
      if (own(annotations, `${CONTAINER_SECCOMP}${name}`) !== undefined && !securityContext?.seccompProfile) {
        yield `${about(`${CONTAINER_SECCOMP}${name}`)}: ${SECCOMP_ANNOTATION}`;
      }
      // A pod's annotations are reported where they are copied into its fields.
      const appArmor = own(annotations, `${APP_ARMOR}${name}`);
      const profile = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
      if (root && appArmor !== undefined && (!profile || !deepEqual(profile, appArmorProfileOf(appArmor)))) {
        yield appArmorWarning(root, name);
      }
      for (const resource of ['memory', 'ephemeral-storage']) {
        for (const amounts of ['limits', 'requests'] as const) {
          const amount = resources[amounts]?.[resource];
          if (amount && isFractional(amount))
            yield* fractionalBytesWarning(`${path}.resources.${amounts}[${resource}]`, amount);
        }
      }
      yield* envWarnings(container, path);
    }
  }
}

function* nullSelectorWarnings({ affinity }: PodSpec, path: string): Iterable<string> {
  for (const kind of POD_AFFINITIES) {
    const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = affinity?.[kind] ?? {};
    const selectors: [string, LabelSelector | undefined][] = [
      ...required.map((term, index): [string, LabelSelector | undefined] => [
        `${REQUIRED}[${index}]`,
        term.labelSelector,
      ]),
      ...preferred.map(({ podAffinityTerm }, index): [string, LabelSelector | undefined] => [
        `${PREFERRED}[${index}].podAffinityTerm`,
        podAffinityTerm.labelSelector,
      ]),
    ];
    for (const [place, selector] of selectors) {
      if (!selector) yield `${path}.affinity.${kind}.${place}.labelSelector: ${NULL_SELECTOR}`;
    }
  }
}

/** `root` leads to the template and ends in a dot. It is empty for a pod. */
export function* podWarnings(template: PodTemplateSpec, root: string, release: Release): Iterable<string> {
  const { metadata, spec } = template;
  const path = `${root}spec`;
  if (spec.nodeSelector || spec.affinity || spec.topologySpreadConstraints)
    yield* nodeLabelWarnings(spec, path, release);
  for (const [key, advice] of metadata.annotations ? Object.entries(OLD_ANNOTATIONS) : []) {
    if (own(metadata.annotations, key) !== undefined) yield `${root}metadata.annotations[${key}]: ${advice}`;
  }
  yield* volumeWarnings(spec, path, release);
  if (spec.hostAliases || spec.imagePullSecrets) yield* listWarnings(spec, path);
  for (const resource of spec.overhead ? ['memory', 'ephemeral-storage'] : []) {
    yield* fractionalBytesWarning(`${path}.overhead[${resource}]`, spec.overhead?.[resource]);
  }
  yield* containerWarnings(template, root);
  if (mayClash(spec)) yield* portWarnings(spec, path, release);
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) {
    yield `${path}.terminationGracePeriodSeconds: must be >= 0; negative values are invalid and will be treated as 1`;
  }
  if (spec.affinity) yield* nullSelectorWarnings(spec, path);
  if (!release.has.ipWarnings) return;
  for (const [index, server] of (spec.dnsConfig?.nameservers ?? []).entries()) {
    yield* ipWarnings(`${path}.dnsConfig.nameservers[${index}]`, server);
  }
  for (const [index, { ip }] of (spec.hostAliases ?? []).entries())
    yield* ipWarnings(`${path}.hostAliases[${index}].ip`, ip);
}

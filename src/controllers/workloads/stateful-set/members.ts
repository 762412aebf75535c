// A StatefulSet's pods and claims: their names, and what they are made of.
import type { ControllerRevision, StatefulSet } from '../../../api/generated/apps-v1.ts';
import type { PersistentVolumeClaim, Pod, PodSpec, Volume } from '../../../api/generated/core-v1.ts';
import type { OwnerReference } from '../../../api/generated/meta-v1.ts';
import { isObject, stringify } from '../../../base/json.ts';
import { perObject } from '../../../base/lazy.ts';
import { controllerOf, controllerReference } from '../../../rules/ownership.ts';
import { encodeHash } from '../../../rules/template-hash.ts';
import { patchFor, REVISION_HASH, templateOf } from '../history.ts';
import { podFrom } from '../pod-control.ts';

const namePartsOf = perObject(({ metadata }: Pod) => {
  const [, parent, digits] = /^(.*)-(\d+)$/.exec(metadata.name ?? '') ?? [];
  return { parent, ordinal: Number(digits) };
});

/** Undefined unless the pod is named as one of the set's. */
export function ordinalOf(set: StatefulSet, pod: Pod): number | undefined {
  const { parent, ordinal } = namePartsOf(pod);
  return parent === set.metadata.name ? ordinal : undefined;
}

export const firstOrdinal = ({ spec }: StatefulSet): number => spec.ordinals?.start ?? 0;

export function isWanted(set: StatefulSet, pod: Pod): boolean {
  const place = (ordinalOf(set, pod) ?? -1) - firstOrdinal(set);
  return place >= 0 && place < (set.spec.replicas ?? 1);
}

export const identityLabels = (set: StatefulSet, ordinal: number): Record<string, string> => ({
  'statefulset.kubernetes.io/pod-name': `${set.metadata.name}-${ordinal}`,
  'apps.kubernetes.io/pod-index': String(ordinal),
});

export const claimsOf = ({ metadata, spec }: StatefulSet, pod: string | undefined): PersistentVolumeClaim[] =>
  (spec.volumeClaimTemplates ?? []).map((template) => ({
    ...template,
    metadata: {
      ...template.metadata,
      name: `${template.metadata.name}-${pod}`,
      namespace: metadata.namespace,
      labels: { ...template.metadata.labels, ...spec.selector?.matchLabels },
    },
  }));

/** The pod's volumes, with one for each of its claims. */
export function volumesOf(set: StatefulSet, pod: string | undefined, { volumes = [] }: PodSpec): Volume[] {
  const claimed = (set.spec.volumeClaimTemplates ?? []).map((template) => ({
    name: template.metadata.name ?? '',
    persistentVolumeClaim: { claimName: `${template.metadata.name}-${pod}` },
  }));
  return [...claimed, ...volumes.filter((volume) => !claimed.some((each) => each.name === volume.name))];
}

/** An adopted pod may not. */
export const mountsItsClaims = (set: StatefulSet, { metadata, spec }: Pod): boolean =>
  (set.spec.volumeClaimTemplates ?? []).every(({ metadata: { name } }) =>
    spec.volumes?.some(
      (each) => each.name === name && each.persistentVolumeClaim?.claimName === `${name}-${metadata.name}`,
    ),
  );

export function podFor(set: StatefulSet, ordinal: number, revision: ControllerRevision): Pod {
  const { metadata, spec } = podFrom(
    { apiVersion: 'apps/v1', kind: 'StatefulSet', ...set.metadata },
    templateOf(revision),
  );
  const name = `${set.metadata.name}-${ordinal}`;
  const labels = { ...metadata.labels, ...identityLabels(set, ordinal), [REVISION_HASH]: revision.metadata.name ?? '' };
  return {
    metadata: { ...metadata, name, labels },
    spec: { ...spec, hostname: name, subdomain: set.spec.serviceName, volumes: volumesOf(set, name, spec) },
    status: {},
  };
}

/** The owners that make the garbage collector apply the retention policy to one of the pod's claims. */
export function claimOwners(set: StatefulSet, pod: Pod, claim: PersistentVolumeClaim): OwnerReference[] {
  const isOurs = ({ kind, name }: OwnerReference): boolean =>
    (kind === 'StatefulSet' && name === set.metadata.name) || (kind === 'Pod' && name === pod.metadata.name);
  const others = claim.metadata.ownerReferences?.filter((owner) => !isOurs(owner)) ?? [];
  const controller = controllerOf(claim);
  if (controller && !isOurs(controller)) return others;
  const { whenDeleted, whenScaled } = set.spec.persistentVolumeClaimRetentionPolicy ?? {};
  if (whenScaled === 'Delete' && !isWanted(set, pod)) return [...others, controllerReference('v1', 'Pod', pod)];
  return whenDeleted === 'Delete' ? [...others, controllerReference('apps/v1', 'StatefulSet', set)] : others;
}

function sortedJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson)}]`;
  if (!isObject(value)) return stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys.sort().map((key) => `${stringify(key)}:${sortedJson(value[key])}`)}}`;
}

/** FNV-1 of the revision's data as Go writes it, which gives upstream's names. */
export function revisionHash({ spec }: StatefulSet, collisionCount = 0): string {
  const text = sortedJson(patchFor(spec.template)).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  let hash = 0x811c9dc5;
  for (const byte of Buffer.from(`${text}${collisionCount}`)) hash = Math.imul(hash, 0x01000193) ^ byte;
  return encodeHash(hash);
}

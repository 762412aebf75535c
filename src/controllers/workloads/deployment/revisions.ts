// A Deployment's ReplicaSets: which is current, and the labels and annotations that each carries.

import type { Deployment, ReplicaSet } from '../../../api/generated/apps-v1.ts';
import type { PodTemplateSpec } from '../../../api/generated/core-v1.ts';
import { compareInt64, type Int64, maxInt64, parseInt64, successor } from '../../../api/int64.ts';
import type { ApiSchema } from '../../../api/schema.ts';
import { deepEqual } from '../../../base/json.ts';
import { controllerReference } from '../../../rules/ownership.ts';
import { templateHash } from '../../../rules/template-hash.ts';
import { boundsOf, sizeOf } from './bounds.ts';

export const REVISION = 'deployment.kubernetes.io/revision';
export const DESIRED_REPLICAS = 'deployment.kubernetes.io/desired-replicas';
export const MAX_REPLICAS = 'deployment.kubernetes.io/max-replicas';
const HISTORY = 'deployment.kubernetes.io/revision-history';
const HASH = 'pod-template-hash';
const MAX_HISTORY = 2000;
const NOT_INHERITED = [
  REVISION,
  HISTORY,
  DESIRED_REPLICAS,
  MAX_REPLICAS,
  'kubectl.kubernetes.io/last-applied-configuration',
  'deprecated.deployment.rollback.to',
];

export interface Rollout {
  deployment: Deployment;
  /** The ReplicaSet of the Deployment's template, if there is one yet. */
  current?: ReplicaSet;
  /** The others, oldest first. */
  old: ReplicaSet[];
  /** Oldest first. */
  all: ReplicaSet[];
}

export function numberIn({ metadata }: ReplicaSet, annotation: string): number | undefined {
  const text = metadata.annotations?.[annotation] ?? '';
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

const revisionOf = ({ metadata }: ReplicaSet): Int64 => parseInt64(metadata.annotations?.[REVISION]) ?? 0;

const byRevision = (a: ReplicaSet, b: ReplicaSet): number => compareInt64(revisionOf(a), revisionOf(b));

const withHash = (template: PodTemplateSpec, hash: string): PodTemplateSpec => ({
  ...template,
  metadata: { ...template.metadata, labels: { ...template.metadata.labels, [HASH]: hash } },
});

export const runsTemplateOf = (deployment: Deployment, set: ReplicaSet): boolean =>
  deepEqual(withHash(deployment.spec.template, ''), withHash(set.spec.template, ''));

export function rolloutOf(deployment: Deployment, sets: readonly ReplicaSet[]): Rollout {
  // Timestamps are in whole seconds, and several revisions can fall in one.
  const created = ({ metadata }: ReplicaSet): number => Date.parse(metadata.creationTimestamp ?? '');
  const all = sets.toSorted((a, b) => created(a) - created(b) || byRevision(a, b));
  const current = all.find((set) => runsTemplateOf(deployment, set));
  return { deployment, current, all, old: all.filter((set) => set !== current) };
}

/** The set at a new size, with a note of the Deployment's size by which a later change to that is noticed. */
export function resized(set: ReplicaSet, replicas: number, deployment: Deployment): ReplicaSet {
  const sizes = { [DESIRED_REPLICAS]: String(sizeOf(deployment)), [MAX_REPLICAS]: String(boundsOf(deployment).most) };
  const annotations = { ...set.metadata.annotations, ...sizes };
  return { ...set, metadata: { ...set.metadata, annotations }, spec: { ...set.spec, replicas } };
}

/** The set as the latest revision, with what it inherits from the Deployment. */
export function promoted(set: ReplicaSet, { deployment, old }: Rollout): ReplicaSet {
  const inherited = Object.entries(deployment.metadata.annotations ?? {}).filter(
    ([key]) => !NOT_INHERITED.includes(key),
  );
  const annotations = { ...set.metadata.annotations, ...Object.fromEntries(inherited) };
  const revision = successor(old.map(revisionOf).reduce(maxInt64, 0));
  if (revisionOf(set) < revision) {
    const history = [...(annotations[HISTORY]?.split(',') ?? []), annotations[REVISION]].filter(Boolean);
    while (history.join(',').length > MAX_HISTORY) history.shift();
    if (annotations[REVISION]) annotations[HISTORY] = history.join(',');
    annotations[REVISION] = String(revision);
  }
  const { minReadySeconds } = deployment.spec;
  return { ...set, metadata: { ...set.metadata, annotations }, spec: { ...set.spec, minReadySeconds } };
}

export function newReplicaSet(schema: ApiSchema, rollout: Rollout, replicas: number): ReplicaSet {
  const { deployment } = rollout;
  const { metadata, spec, status } = deployment;
  const hash = templateHash(schema, spec.template, status.collisionCount);
  const template = withHash(spec.template, hash);
  const set = {
    metadata: {
      name: `${metadata.name?.slice(0, 252 - hash.length)}-${hash}`,
      namespace: metadata.namespace,
      labels: template.metadata.labels,
      ownerReferences: [controllerReference('apps/v1', 'Deployment', deployment)],
    },
    spec: { selector: { ...spec.selector, matchLabels: { ...spec.selector?.matchLabels, [HASH]: hash } }, template },
    status: { replicas: 0 },
  };
  return resized(promoted(set, rollout), replicas, deployment);
}

/** The sets beyond the history limit that have no pods left. */
export function expiredSets({ deployment, old }: Rollout): ReplicaSet[] {
  const kept = old.filter(({ metadata }) => !metadata.deletionTimestamp).sort(byRevision);
  const excess = kept.length - (deployment.spec.revisionHistoryLimit ?? Infinity);
  return kept
    .slice(0, Math.max(0, excess))
    .filter((set) => sizeOf(set) === 0 && set.status.replicas === 0 && isObserved(set));
}

/** Whether its status describes its present spec. */
export const isObserved = ({ metadata, status }: ReplicaSet): boolean =>
  (status.observedGeneration ?? 0) >= (metadata.generation ?? 0);

import type { ReplicaSet } from '../../api/generated/apps-v1.ts';
import { formatSelector } from '../../api/label-selector.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { isStoredSpec } from '../../registry/draft.ts';
import { type Column, defineResource, type Resource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { validateAtMost, validateCounts } from '../counts.ts';
import { hostnameWarnings } from '../name-warnings.ts';
import { defaultPodTemplate } from '../pod/defaults.ts';
import { scaleSubresource } from '../scale.ts';
import {
  containerColumns,
  selectorColumn,
  shownSelector,
  specAndStatus,
  statusSubresource,
  templateWarnings,
  validateReplicated,
} from '../workload.ts';

/** What a ReplicationController has too. */
type Replicated = Pick<ReplicaSet, 'metadata' | 'status'> & { spec: { replicas?: number } };

export const replicaColumns: readonly Column<Replicated>[] = [
  nameColumn,
  { name: 'Desired', type: 'integer', cell: ({ spec }) => spec.replicas },
  { name: 'Current', type: 'integer', cell: ({ status }) => status.replicas },
  { name: 'Ready', type: 'integer', cell: ({ status }) => status.readyReplicas ?? 0 },
  ageColumn,
];

export function validateReplicaStatus({ status }: Replicated, _old: Replicated, at: Check): void {
  const parts = ['fullyLabeledReplicas', 'readyReplicas', 'availableReplicas'] as const;
  validateCounts(status, at, ['replicas', ...parts, 'observedGeneration', 'terminatingReplicas']);
  validateAtMost(status, at, parts, status.replicas);
  validateAtMost(status, at, ['availableReplicas'], status.readyReplicas, 'readyReplicas');
}

function validateSpec({ spec }: ReplicaSet, at: Check): void {
  validateCounts(spec, at, ['replicas', 'minReadySeconds']);
  validateReplicated(spec, at);
}

/** What a Deployment is held to as well. */
export function replicatedChecks<T extends Pick<ReplicaSet, 'metadata' | 'spec'>>(
  validateOwnSpec: (object: T, at: Check) => void,
): Pick<Resource<T>, 'validate' | 'validateUpdate' | 'warnings'> {
  return {
    validate(object, at) {
      validateMetadata(object.metadata, at, dnsSubdomain, true);
      validateOwnSpec(object, at.field('spec'));
    },
    validateUpdate(object, old, at) {
      const { metadata, spec } = object;
      validateMetadataUpdate(metadata, old.metadata, at);
      if (spec === old.spec) return;
      validateOwnSpec(object, at.field('spec'));
      at.field('spec.selector').immutable(spec.selector, old.spec.selector, shownSelector(spec.selector));
    },
    warnings: (object, old, release) => [
      ...(old ? [] : hostnameWarnings(object)),
      ...templateWarnings(object, old, object.spec.template, release),
    ],
  };
}

export const replicaSets = defineResource<ReplicaSet>({
  group: 'apps',
  version: 'v1',
  kind: 'ReplicaSet',
  plural: 'replicasets',
  shortNames: ['rs'],
  categories: ['all'],
  namespaced: true,
  blank: { spec: { replicas: 0 } },
  sharesSpec: true,
  defaults({ spec }, release) {
    if (isStoredSpec(spec)) return;
    spec.replicas ??= 1;
    defaultPodTemplate(spec.template, release);
  },
  ...specAndStatus<ReplicaSet>('apps.v1.ReplicaSetSpec', { replicas: 0 }),
  ...replicatedChecks(validateSpec),
  columns: [
    ...replicaColumns,
    ...containerColumns<ReplicaSet>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => spec.selector),
  ],
  subresources: {
    scale: scaleSubresource(({ spec }) => formatSelector(spec.selector)),
    status: statusSubresource<ReplicaSet>(validateReplicaStatus),
  },
});

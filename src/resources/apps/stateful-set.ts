import type {
  RollingUpdateStatefulSetStrategy,
  StatefulSet,
  StatefulSetSpec,
  StatefulSetUpdateStrategy,
} from '../../api/generated/apps-v1.ts';
import type { PodTemplateSpec } from '../../api/generated/core-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { formatSelector } from '../../api/label-selector.ts';
import type { Release } from '../../api/release.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import {
  figureOf,
  validateAmount,
  validateAtMost,
  validateAtMostWhole,
  validateCollisionCount,
  validateCounts,
} from '../counts.ts';
import { sameMeaning } from '../generation.ts';
import { defaultPodTemplate } from '../pod/defaults.ts';
import { validatePodTemplate, validateTemplateMetadata } from '../pod/template.ts';
import { scaleSubresource } from '../scale.ts';
import { claimSpecWarnings, defaultClaimSpec, validateClaimSpec } from '../volumes/claim-spec.ts';
import {
  containerColumns,
  isUsableSelector,
  shownSelector,
  specAndStatus,
  statusSubresource,
  templateWarnings,
  validateLongRunning,
  validateSelector,
  validateTemplateLabels,
} from '../workload.ts';

const SPEC = 'apps.v1.StatefulSetSpec';
const MUTABLE =
  "'replicas', 'ordinals', 'template', 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds'";

function defaults({ spec }: StatefulSet, release: Release): void {
  const { updateStrategy } = spec;
  spec.podManagementPolicy ||= 'OrderedReady';
  if (!updateStrategy.type) updateStrategy.rollingUpdate ??= {};
  updateStrategy.type ||= 'RollingUpdate';
  if (updateStrategy.rollingUpdate) updateStrategy.rollingUpdate.partition ??= 0;
  if (
    updateStrategy.type === 'RollingUpdate' &&
    updateStrategy.rollingUpdate &&
    release.gates.MaxUnavailableStatefulSet
  )
    updateStrategy.rollingUpdate.maxUnavailable ??= 1;
  spec.persistentVolumeClaimRetentionPolicy ??= {};
  spec.persistentVolumeClaimRetentionPolicy.whenDeleted ||= 'Retain';
  spec.persistentVolumeClaimRetentionPolicy.whenScaled ||= 'Retain';
  spec.replicas ??= 1;
  spec.revisionHistoryLimit ??= 10;
  defaultPodTemplate(spec.template, release);
  for (const claim of spec.volumeClaimTemplates ?? []) {
    claim.kind = 'PersistentVolumeClaim';
    claim.apiVersion = 'v1';
    claim.status.phase ||= 'Pending';
    defaultClaimSpec(claim.spec);
  }
}

function validateRollingUpdate({ partition, maxUnavailable }: RollingUpdateStatefulSetStrategy, parent: Check): void {
  parent.field('partition').nonNegative(partition);
  if (maxUnavailable === undefined) return;
  const at = parent.field('maxUnavailable');
  validateAmount(maxUnavailable, at);
  if (!figureOf(maxUnavailable)) at.invalid(maxUnavailable, 'cannot be 0');
  validateAtMostWhole(maxUnavailable, at);
}

function validateStrategy(strategy: StatefulSetUpdateStrategy, at: Check): void {
  const { type, rollingUpdate } = strategy;
  if (type === 'RollingUpdate') validateRollingUpdate(rollingUpdate ?? {}, at.field('rollingUpdate'));
  else if (type !== 'OnDelete') {
    at.invalid(goValue('apps.v1.StatefulSetUpdateStrategy', strategy), "must be 'RollingUpdate' or 'OnDelete'");
  } else if (rollingUpdate) {
    const shown = goValue('apps.v1.RollingUpdateStatefulSetStrategy', rollingUpdate);
    at.field('rollingUpdate').invalid(shown, "only allowed for updateStrategy 'RollingUpdate'");
  }
}

/** The template as pods get it: with a volume for each claim, and without the names that the controller overwrites. */
function withClaimVolumes({ template, volumeClaimTemplates = [] }: StatefulSetSpec): PodTemplateSpec {
  const names = new Set(volumeClaimTemplates.map(({ metadata }) => metadata.name ?? ''));
  const claims = [...names].map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
  const others = template.spec.volumes?.filter(({ name }) => !names.has(name)) ?? [];
  return {
    ...template,
    spec: { ...template.spec, hostname: undefined, subdomain: undefined, volumes: [...claims, ...others] },
  };
}

/** What cannot change is checked only when the set is new. */
function validateSpec(spec: StatefulSetSpec, at: Check, isNew: boolean): void {
  const { podManagementPolicy: policy, selector, template } = spec;
  if (policy !== 'OrderedReady' && policy !== 'Parallel') {
    at.field('podManagementPolicy').invalid(policy, "must be 'OrderedReady' or 'Parallel'");
  }
  validateStrategy(spec.updateStrategy, at.field('updateStrategy'));
  for (const when of ['whenDeleted', 'whenScaled'] as const) {
    at.field(`persistentVolumeClaimRetentionPolicy.${when}`).oneOf(spec.persistentVolumeClaimRetentionPolicy?.[when], [
      'Retain',
      'Delete',
    ]);
  }
  const { has } = at.release;
  if (isNew && has.statefulSetTemplates) {
    at.field('volumeClaimTemplates').each(spec.volumeClaimTemplates, (claim, item) =>
      validateClaimSpec(claim.spec, item.field('spec')),
    );
  }
  validateCounts(spec, at, ['replicas', 'minReadySeconds']);
  at.field('ordinals.start').nonNegative(spec.ordinals?.start);
  if (isNew && spec.serviceName && has.statefulSetServiceName)
    at.field('serviceName').format(spec.serviceName, dnsLabel);
  validateSelector(selector, at, 'statefulset');
  if (isUsableSelector(selector)) {
    validateTemplateLabels(selector, template, at.field('template'));
    if (has.statefulSetTemplates) validatePodTemplate(withClaimVolumes(spec), at.field('template'));
    validateTemplateMetadata(template, at.field('template'));
  } else at.field('selector').invalid(shownSelector(selector), '');
  validateLongRunning(template, at.field('template'), 'StatefulSet');
}

function validateStatus({ status }: StatefulSet, old: StatefulSet, at: Check): void {
  const parts = ['readyReplicas', 'currentReplicas', 'updatedReplicas', 'availableReplicas'] as const;
  validateCounts(status, at, ['replicas', ...parts, 'observedGeneration', 'collisionCount']);
  validateAtMost(status, at, parts, status.replicas);
  validateAtMost(status, at, ['availableReplicas'], status.readyReplicas, 'status.readyReplicas');
  validateCollisionCount(status.collisionCount, old.status.collisionCount, at);
}

const fixedPart = ({ selector, volumeClaimTemplates, serviceName, podManagementPolicy }: StatefulSetSpec) => ({
  selector,
  volumeClaimTemplates,
  serviceName,
  podManagementPolicy,
});

export const statefulSets = defineResource<StatefulSet>({
  group: 'apps',
  version: 'v1',
  kind: 'StatefulSet',
  plural: 'statefulsets',
  shortNames: ['sts'],
  categories: ['all'],
  namespaced: true,
  blank: { spec: { replicas: 0 } },
  defaults,
  ...specAndStatus<StatefulSet>(SPEC, { replicas: 0, availableReplicas: 0 }),
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsLabel, true);
    validateSpec(spec, at.field('spec'), true);
  },
  validateUpdate({ metadata, spec }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    validateSpec(spec, at.field('spec'), false);
    const isLimitFixed = !at.release.has.statefulSetHistoryLimit;
    if (
      !sameMeaning(SPEC, fixedPart(spec), fixedPart(old.spec)) ||
      (isLimitFixed && spec.revisionHistoryLimit !== old.spec.revisionHistoryLimit)
    ) {
      at.field('spec').forbidden(`updates to statefulset spec for fields other than ${MUTABLE} are forbidden`);
    }
  },
  *warnings(set, old, release) {
    const { template, volumeClaimTemplates = [], revisionHistoryLimit = 0 } = set.spec;
    yield* templateWarnings(set, old, template, release);
    for (const [index, { spec }] of volumeClaimTemplates.entries()) {
      yield* claimSpecWarnings(spec, `spec.volumeClaimTemplates[${index}]${old ? '.Spec' : ''}`);
    }
    if (revisionHistoryLimit < 0 && release.has.statefulSetHistoryLimit) {
      yield 'spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended';
    }
  },
  columns: [
    nameColumn,
    { name: 'Ready', cell: ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}` },
    ageColumn,
    ...containerColumns<StatefulSet>(({ spec }) => spec.template),
  ],
  subresources: {
    scale: { ...scaleSubresource<StatefulSet>(({ spec }) => formatSelector(spec.selector)), missesAsItself: undefined },
    status: statusSubresource(validateStatus),
  },
});

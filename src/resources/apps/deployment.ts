import type { Deployment, DeploymentStrategy } from '../../api/generated/apps-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { formatSelector } from '../../api/label-selector.ts';
import type { Check } from '../../api/validation/check.ts';
import { deepEqual } from '../../base/json.ts';
import { isStoredSpec } from '../../registry/draft.ts';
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
import { raiseGeneration } from '../generation.ts';
import { defaultPodTemplate } from '../pod/defaults.ts';
import { scaleSubresource } from '../scale.ts';
import { containerColumns, selectorColumn, specAndStatus, statusSubresource, validateReplicated } from '../workload.ts';
import { replicatedChecks } from './replica-set.ts';

const hooks = specAndStatus<Deployment>('apps.v1.DeploymentSpec', {});

function validateStrategy(strategy: DeploymentStrategy, parent: Check): void {
  const { type, rollingUpdate } = strategy;
  const at = parent.field('rollingUpdate');
  if (type === 'Recreate') {
    if (rollingUpdate) at.forbidden("may not be specified when strategy `type` is 'Recreate'");
  } else if (type === 'RollingUpdate') {
    const { maxUnavailable, maxSurge } = rollingUpdate ?? {};
    validateAmount(maxUnavailable, at.field('maxUnavailable'));
    validateAmount(maxSurge, at.field('maxSurge'));
    if (!figureOf(maxUnavailable) && !figureOf(maxSurge)) {
      at.field('maxUnavailable').invalid(maxUnavailable, 'may not be 0 when `maxSurge` is 0');
    }
    validateAtMostWhole(maxUnavailable, at.field('maxUnavailable'));
  } else {
    parent.notSupported(goValue('apps.v1.DeploymentStrategy', strategy), ['Recreate', 'RollingUpdate']);
  }
}

function validateSpec({ spec }: Deployment, at: Check): void {
  const { minReadySeconds = 0, progressDeadlineSeconds = 0 } = spec;
  at.field('replicas').nonNegative(spec.replicas);
  validateReplicated(spec, at);
  validateStrategy(spec.strategy, at.field('strategy'));
  validateCounts(spec, at, ['minReadySeconds', 'revisionHistoryLimit', 'progressDeadlineSeconds']);
  if (progressDeadlineSeconds <= minReadySeconds) {
    at.field('progressDeadlineSeconds').invalid(progressDeadlineSeconds, 'must be greater than minReadySeconds');
  }
}

function validateStatus({ status }: Deployment, old: Deployment, at: Check): void {
  const parts = ['updatedReplicas', 'readyReplicas', 'availableReplicas'] as const;
  validateCounts(status, at, [
    'observedGeneration',
    'replicas',
    ...parts,
    'unavailableReplicas',
    'terminatingReplicas',
    'collisionCount',
  ]);
  validateAtMost(status, at, parts, status.replicas);
  validateAtMost(status, at, ['availableReplicas'], status.readyReplicas, 'readyReplicas');
  validateCollisionCount(status.collisionCount, old.status.collisionCount, at);
}

export const deployments = defineResource<Deployment>({
  group: 'apps',
  version: 'v1',
  kind: 'Deployment',
  plural: 'deployments',
  shortNames: ['deploy'],
  categories: ['all'],
  namespaced: true,
  blank: { spec: { replicas: 0 } },
  sharesSpec: true,
  defaults({ spec }, release) {
    if (isStoredSpec(spec)) return;
    const { strategy } = spec;
    spec.replicas ??= 1;
    strategy.type ||= 'RollingUpdate';
    if (strategy.type === 'RollingUpdate') strategy.rollingUpdate ??= {};
    if (strategy.rollingUpdate) {
      const fallback = strategy.type === 'RollingUpdate' ? '25%' : 0;
      strategy.rollingUpdate.maxUnavailable ??= fallback;
      strategy.rollingUpdate.maxSurge ??= fallback;
    }
    spec.revisionHistoryLimit ??= 10;
    spec.progressDeadlineSeconds ??= 600;
    defaultPodTemplate(spec.template, release);
  },
  ...hooks,
  prepareUpdate(draft, old, context) {
    hooks.prepareUpdate(draft, old, context);
    // The controller copies annotations to ReplicaSets, so it must hear of changes to them.
    if (!deepEqual(draft.metadata.annotations, old.metadata.annotations)) raiseGeneration(draft, old);
  },
  ...replicatedChecks(validateSpec),
  columns: [
    nameColumn,
    { name: 'Ready', cell: ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}` },
    { name: 'Up-to-date', cell: ({ status }) => status.updatedReplicas ?? 0 },
    { name: 'Available', cell: ({ status }) => status.availableReplicas ?? 0 },
    ageColumn,
    ...containerColumns<Deployment>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => spec.selector),
  ],
  subresources: {
    scale: scaleSubresource(({ spec }) => formatSelector(spec.selector)),
    status: {
      ...statusSubresource(validateStatus, ({ metadata }, old) => {
        metadata.labels = old.metadata.labels;
      }),
      resetFields: [['spec'], ['metadata', 'labels']],
    },
  },
});

// What gates take that the schema cannot mark, mostly because a template of the same spec keeps it.

import type { Job } from '../../api/generated/batch-v1.ts';
import type { PersistentVolume, PersistentVolumeClaim } from '../../api/generated/core-v1.ts';
import type { DeviceConstraint } from '../../api/generated/resource-v1.ts';
import { POD_SPEC_RULES } from './pod-rules.ts';
import { type GateRule, without, withoutInner } from './rule.ts';

const inSpec = <T extends { spec: object }>(gate: string, field: keyof T['spec'] & string): GateRule<T> => ({
  gate,
  drop: (object) => withoutInner(object, 'spec', field),
});

function withoutLimitPerIndex(job: Job): Job {
  const rest = withoutInner(job, 'spec', 'backoffLimitPerIndex', 'maxFailedIndexes');
  const before = job.spec.podFailurePolicy?.rules;
  const rules = before?.filter(({ action }) => action !== 'FailIndex') ?? null;
  return rules?.length === before?.length ? rest : { ...rest, spec: { ...rest.spec, podFailurePolicy: { rules } } };
}

const inStatus = (
  gate: string,
  ...fields: (keyof PersistentVolumeClaim['status'])[]
): GateRule<PersistentVolumeClaim> => ({
  gate,
  drop: (claim) => withoutInner(claim, 'status', ...fields),
});

/** By message, wherever it is. A rule holds only in a release that has its gate. */
export const RULES: Readonly<Record<string, readonly GateRule[]>> = {
  'core.v1.PodSpec': POD_SPEC_RULES,
  'resource.v1.DeviceConstraint': [
    {
      gate: 'DRAConsumableCapacity',
      isKept: true,
      drop: (constraint: DeviceConstraint) => without(constraint, 'distinctAttribute'),
    },
  ],
};

/** The same, but for an object of that kind and not a template of one. */
export const KIND_RULES: typeof RULES = {
  'batch.v1.Job': [
    { gate: 'JobBackoffLimitPerIndex', drop: withoutLimitPerIndex },
    inSpec<Job>('JobPodReplacementPolicy', 'podReplacementPolicy'),
    inSpec<Job>('JobSuccessPolicy', 'successPolicy'),
  ],
  'core.v1.PersistentVolume': [inSpec<PersistentVolume>('VolumeAttributesClass', 'volumeAttributesClassName')],
  'core.v1.PersistentVolumeClaim': [
    inSpec<PersistentVolumeClaim>('AnyVolumeDataSource', 'dataSourceRef'),
    inSpec<PersistentVolumeClaim>('VolumeAttributesClass', 'volumeAttributesClassName'),
    inStatus('VolumeAttributesClass', 'currentVolumeAttributesClassName', 'modifyVolumeStatus'),
    inStatus('RecoverVolumeExpansionFailure', 'allocatedResources', 'allocatedResourceStatuses'),
  ],
};

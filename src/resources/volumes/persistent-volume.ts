import type { PersistentVolume, PersistentVolumeSpec, VolumeNodeAffinity } from '../../api/generated/core-v1.ts';
import { goDiff } from '../../api/go-diff.ts';
import { goValue } from '../../api/go-value.ts';
import { formatTime } from '../../api/time.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata } from '../../api/validation/metadata.ts';
import { clone, deepEqual, own } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { sameMeaning } from '../generation.ts';
import { statusSubresource } from '../workload.ts';
import { volumeColumns } from './columns.ts';
import { sourcesOf } from './persistent-sources.ts';
import { defaultVolumeParts, validateVolumeSpec } from './volume-spec.ts';
import { MOUNT_OPTIONS, volumeWarnings } from './warnings.ts';

const SOURCE = 'core.v1.PersistentVolumeSource';
const WITHOUT_MOUNT_OPTIONS = [
  'hostPath',
  'flocker',
  'fc',
  'flexVolume',
  'portworxVolume',
  'scaleIO',
  'local',
  'storageos',
  'csi',
];
const STABLE_LABELS: Record<string, string> = {
  'failure-domain.beta.kubernetes.io/zone': 'topology.kubernetes.io/zone',
  'failure-domain.beta.kubernetes.io/region': 'topology.kubernetes.io/region',
  'beta.kubernetes.io/instance-type': 'node.kubernetes.io/instance-type',
  'beta.kubernetes.io/arch': 'kubernetes.io/arch',
  'beta.kubernetes.io/os': 'kubernetes.io/os',
};

function validate({ metadata, spec }: PersistentVolume, at: Check): void {
  validateMetadata(metadata, at, dnsSubdomain, false);
  validateVolumeSpec(spec, at.field('spec'), metadata.name ?? '');
  if (
    metadata.annotations?.[MOUNT_OPTIONS] !== undefined &&
    sourcesOf(spec).every((kind) => WITHOUT_MOUNT_OPTIONS.includes(kind))
  )
    at.field(`metadata.annotations.${MOUNT_OPTIONS}`).forbidden('may not specify mount options for this volume type');
}

/** The old affinity, with each beta label that the new one replaces by its successor replaced too. */
function withStableLabels(old: VolumeNodeAffinity, affinity: VolumeNodeAffinity | undefined): VolumeNodeAffinity {
  const result = clone(old);
  for (const [term, { matchExpressions = [] }] of (result.required?.nodeSelectorTerms ?? []).entries()) {
    for (const [index, test] of matchExpressions.entries()) {
      const key = affinity?.required?.nodeSelectorTerms?.[term]?.matchExpressions?.[index]?.key;
      if (key && key === own(STABLE_LABELS, test.key)) test.key = key;
    }
  }
  return result;
}

function validateChange(spec: PersistentVolumeSpec, old: PersistentVolumeSpec, root: Check): void {
  // The secret for expansion may be added to a volume that was made before it could expand.
  const source =
    spec.csi && old.csi && !old.csi.controllerExpandSecretRef
      ? { ...spec, csi: { ...spec.csi, controllerExpandSecretRef: undefined } }
      : spec;
  if (!sameMeaning(SOURCE, source, old)) {
    const path = 'spec.persistentvolumesource';
    root.field(path).forbidden(`${path} is immutable after creation\n${goDiff(SOURCE, old, source)}`);
  }
  root.field('volumeMode').immutable(spec.volumeMode, old.volumeMode);
  const { nodeAffinity } = spec;
  if (old.nodeAffinity && !deepEqual(nodeAffinity, withStableLabels(old.nodeAffinity, nodeAffinity))) {
    const shown = goValue('core.v1.VolumeNodeAffinity', nodeAffinity);
    root.field('nodeAffinity').invalid(shown, 'field is immutable, except for updating from beta label to GA');
  }
  if (old.volumeAttributesClassName !== undefined && spec.volumeAttributesClassName === undefined)
    root.field('spec.volumeAttributesClassName').forbidden('update from non-nil value to nil is forbidden');
}

export const persistentVolumes = defineResource<PersistentVolume>({
  group: '',
  version: 'v1',
  kind: 'PersistentVolume',
  plural: 'persistentvolumes',
  shortNames: ['pv'],
  namespaced: false,
  returnsDeletedObject: true,
  defaults({ spec, status }) {
    status.phase ||= 'Pending';
    spec.persistentVolumeReclaimPolicy ||= 'Retain';
    spec.volumeMode ??= 'Filesystem';
    defaultVolumeParts(spec);
  },
  prepareCreate(draft, { now }) {
    draft.status = { phase: 'Pending', lastPhaseTransitionTime: formatTime(now) };
  },
  prepareUpdate(draft, old) {
    draft.status = old.status;
  },
  resetFields: [['status']],
  validate,
  validateUpdate(volume, old, at) {
    validate(volume, at);
    validateMetadata(volume.metadata, at, dnsSubdomain, false);
    validateVolumeSpec(volume.spec, at.field('spec'), volume.metadata.name ?? '');
    validateChange(volume.spec, old.spec, at);
  },
  warnings: volumeWarnings,
  columns: volumeColumns,
  subresources: {
    status: {
      ...statusSubresource<PersistentVolume>(() => {}),
      prepareUpdate(draft, { spec, status: old }, { now }) {
        draft.spec = spec;
        const { status } = draft;
        status.lastPhaseTransitionTime ??= old.lastPhaseTransitionTime;
        if (status.phase !== old.phase && status.lastPhaseTransitionTime === old.lastPhaseTransitionTime)
          status.lastPhaseTransitionTime = formatTime(now);
      },
    },
  },
});

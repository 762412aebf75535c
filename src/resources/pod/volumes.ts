import type { PersistentVolumeClaimTemplate, Volume, VolumeSource } from '../../api/generated/core-v1.ts';
import { byteLength, quote } from '../../api/go-format.ts';
import { nanosOf } from '../../api/quantity.ts';
import { structShape } from '../../api/schema.ts';
import { setFields } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateAnnotations, validateLabels } from '../../api/validation/metadata.ts';
import { validateClaimSpec } from '../volumes/claim-spec.ts';
import { validateDescendingPath } from '../volumes/paths.ts';
import {
  requires,
  SHARED_SOURCES,
  SOURCE_PATHS,
  type SourceRules,
  validateCsiDriverName,
} from '../volumes/shared-sources.ts';
import { validateDownwardApi, validateKeyFiles, validateProjected } from './projected-files.ts';

/** The volumes that containers may refer to, which are those without faults. */
export type Volumes = ReadonlyMap<string, Volume>;

/** The order in which sources are looked for: the first is validated, and the others are refused. */
const ORDER = (
  'emptyDir hostPath gitRepo gcePersistentDisk awsElasticBlockStore secret nfs iscsi glusterfs flocker ' +
  'persistentVolumeClaim rbd cinder cephfs quobyte downwardAPI fc flexVolume configMap azureFile vsphereVolume ' +
  'photonPersistentDisk portworxVolume azureDisk storageos projected scaleIO csi ephemeral image'
).split(' ') as (keyof VolumeSource)[];

/** Upstream's spellings of a source that it refuses as a second one. */
const REFUSED_PATHS: Record<string, string> = { cephfs: 'cephFS', downwardAPI: 'downwarAPI' };

function validateClaimTemplate({ metadata, spec }: PersistentVolumeClaimTemplate, at: Check): void {
  validateAnnotations(metadata.annotations, at.field('metadata.annotations'));
  validateLabels(metadata.labels, at.field('metadata.labels'));
  const given = setFields(metadata);
  for (const { name, facts } of structShape('meta.v1.ObjectMeta').fields) {
    if (name === 'labels' || name === 'annotations' || !given.includes(name)) continue;
    const label = facts.goName ? `${facts.goName.charAt(0).toLowerCase()}${facts.goName.slice(1)}` : name;
    at.field(`metadata.${label}`).forbidden('cannot be set');
  }
  validateClaimSpec(spec, at.field('spec'));
}

const SOURCES: SourceRules<VolumeSource> = {
  ...SHARED_SOURCES,
  emptyDir({ sizeLimit }, at) {
    if (nanosOf(sizeLimit) < 0n) at.field('sizeLimit').forbidden('SizeLimit field must be a valid resource quantity');
  },
  gitRepo({ repository, directory = '' }, at) {
    at.field('repository').present(repository);
    validateDescendingPath(directory, at.field('directory'));
  },
  secret(source, at) {
    at.field('secretName').present(source.secretName);
    validateKeyFiles(source, at);
  },
  configMap(source, at) {
    at.field('name').present(source.name);
    validateKeyFiles(source, at);
  },
  persistentVolumeClaim: requires('claimName'),
  downwardAPI: validateDownwardApi,
  projected: validateProjected,
  csi({ driver, nodePublishSecretRef }, at) {
    validateCsiDriverName(driver, at.field('driver'));
    if (nodePublishSecretRef && at.field('nodePublishSecretRef.name').present(nodePublishSecretRef.name)) {
      at.field('name').format(nodePublishSecretRef.name, dnsSubdomain);
    }
  },
  ephemeral({ volumeClaimTemplate }, at) {
    if (volumeClaimTemplate) validateClaimTemplate(volumeClaimTemplate, at.field('volumeClaimTemplate'));
    else at.field('volumeClaimTemplate').required();
  },
  image({ pullPolicy }, at) {
    if (at.field('pullPolicy').present(pullPolicy))
      at.field('pullPolicy').oneOf(pullPolicy, ['Always', 'IfNotPresent', 'Never']);
  },
};

function validateSource(volume: Volume, at: Check, podName: string | undefined): void {
  const [first, ...others] = ORDER.filter((kind) => volume[kind]);
  if (!first) {
    at.required('must specify a volume type');
    return;
  }
  if (first === 'image' && podName !== undefined) at.field('image.reference').present(volume.image?.reference);
  const rule = SOURCES[first] as (source: unknown, at: Check) => void;
  rule(volume[first], at.field(SOURCE_PATHS[first] ?? first));
  const { name, iscsi } = volume;
  if (iscsi?.initiatorName !== undefined && byteLength(`${name}:${iscsi.targetPortal}`) > 64) {
    const limit = 'must be under 64 characters if iscsi.initiatorName is specified.';
    at.field('name').invalid(name, `Total length of <volume name>:<iscsi.targetPortal> ${limit}`);
  }
  if (first === 'ephemeral' && podName && name) {
    const claim = `${podName}-${name}`;
    for (const problem of dnsSubdomain(claim)) at.field('name').invalid(name, `PVC name ${quote(claim)}: ${problem}`);
  }
  for (const kind of others) at.field(REFUSED_PATHS[kind] ?? kind).forbidden('may not specify more than 1 volume type');
}

/** `podName` is absent in a template. */
export function validateVolumes(volumes: Volume[] | undefined, list: Check, podName: string | undefined): Volumes {
  const sound = new Map<string, Volume>();
  const ownClaims = new Set(
    volumes?.filter(({ ephemeral }) => podName && ephemeral).map(({ name }) => `${podName}-${name}`),
  );
  list.each(volumes, (volume, at) => {
    const faults = at.causes.length;
    validateSource(volume, at, podName);
    at.field('name').present(volume.name, dnsLabel);
    if (sound.has(volume.name)) at.field('name').duplicate(volume.name);
    if (at.causes.length === faults) sound.set(volume.name, volume);
    const claimName = volume.persistentVolumeClaim?.claimName ?? '';
    if (ownClaims.has(claimName)) {
      const why = 'must not reference a PVC that gets created for an ephemeral volume';
      at.field('persistentVolumeClaim.claimName').invalid(claimName, why);
    }
  });
  return sound;
}

import { posix } from 'node:path';
import type { PersistentVolumeSource, PersistentVolumeSpec, SecretReference } from '../../api/generated/core-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateNoBacksteps } from './paths.ts';
import {
  SHARED_SOURCES,
  SOURCE_PATHS,
  type SourceRules,
  validateCsiDriverName,
  validateIscsi,
} from './shared-sources.ts';

const CSI_SECRETS = [
  'controllerPublishSecretRef',
  'controllerExpandSecretRef',
  'nodePublishSecretRef',
  'nodeExpandSecretRef',
] as const;

/** A PersistentVolume has no namespace for its secrets to default to. */
function requireNamespace(secretRef: SecretReference | undefined, at: Check): void {
  if (secretRef) at.field('secretRef.namespace').present(secretRef.namespace);
}

const { hostPath, gcePersistentDisk, awsElasticBlockStore, flocker, nfs, rbd, quobyte, cephfs, fc, flexVolume } =
  SHARED_SOURCES;
const { vsphereVolume, photonPersistentDisk, portworxVolume, azureDisk, scaleIO } = SHARED_SOURCES;

/** When several are given, the first of these is checked and the others are refused. */
const SOURCES: Required<SourceRules<PersistentVolumeSource>> = {
  hostPath,
  gcePersistentDisk,
  awsElasticBlockStore,
  glusterfs(source, at) {
    SHARED_SOURCES.glusterfs(source, at);
    const namespace = source.endpointsNamespace;
    const field = at.field('endpointsNamespace');
    if (namespace === '') field.invalid('', 'if the endpointnamespace is set, it must be a valid namespace name');
    else if (namespace) field.format(namespace, dnsLabel);
  },
  flocker,
  nfs,
  rbd,
  quobyte,
  cephfs,
  iscsi(source, at) {
    validateIscsi(source, at, 'must be valid format');
    if (source.secretRef) at.field('secretRef.name').present(source.secretRef.name);
  },
  cinder(source, at) {
    SHARED_SOURCES.cinder(source, at);
    requireNamespace(source.secretRef, at);
  },
  fc,
  flexVolume,
  azureFile(source, at) {
    SHARED_SOURCES.azureFile(source, at);
    if (source.secretNamespace === '') at.field('secretNamespace').required();
  },
  vsphereVolume,
  photonPersistentDisk,
  portworxVolume,
  azureDisk,
  scaleIO,
  local({ path }, at) {
    if (at.field('path').present(path)) validateNoBacksteps(path, at.field('path'));
  },
  storageos(source, at) {
    SHARED_SOURCES.storageos(source, at);
    requireNamespace(source.secretRef, at);
  },
  csi(source, at) {
    validateCsiDriverName(source.driver, at.field('driver'));
    at.field('volumeHandle').present(source.volumeHandle);
    for (const field of CSI_SECRETS) {
      if (!source[field]) continue;
      at.field(`${field}.name`).present(source[field].name, dnsSubdomain);
      at.field(`${field}.namespace`).present(source[field].namespace, dnsLabel);
    }
  },
};

export const sourcesOf = (spec: PersistentVolumeSource): (keyof PersistentVolumeSource)[] =>
  (Object.keys(SOURCES) as (keyof PersistentVolumeSource)[]).filter((kind) => spec[kind]);

/** `name` is the volume's, and empty for an inline one. */
export function validateSource(spec: PersistentVolumeSpec, at: Check, name: string): void {
  const [first, ...others] = sourcesOf(spec);
  if (!first) {
    at.required('must specify a volume type');
    return;
  }
  const rule = SOURCES[first] as (source: unknown, at: Check) => void;
  rule(spec[first], at.field(SOURCE_PATHS[first] ?? first));
  const { iscsi, hostPath: onHost } = spec;
  if (first === 'iscsi' && iscsi?.initiatorName !== undefined && byteLength(`${name}:${iscsi.targetPortal}`) > 64) {
    const limit = 'must be under 64 characters if iscsi.initiatorName is specified.';
    at.field('iscsi.targetportal').invalid(
      iscsi.targetPortal,
      `Total length of <volume name>:<iscsi.targetPortal> ${limit}`,
    );
  }
  if (first === 'local' && !spec.nodeAffinity) at.field('nodeAffinity').required('Local volume requires node affinity');
  for (const kind of others) {
    // Upstream lets this one source go with another.
    if (kind === 'flexVolume' && spec.flexVolume) flexVolume(spec.flexVolume, at.field(kind));
    else at.field(kind === 'cephfs' ? 'cephFS' : kind).forbidden('may not specify more than 1 volume type');
  }
  if (onHost && posix.normalize(onHost.path) === '/' && spec.persistentVolumeReclaimPolicy === 'Recycle')
    at.field('persistentVolumeReclaimPolicy').forbidden("may not be 'recycle' for a hostPath mount of '/'");
}

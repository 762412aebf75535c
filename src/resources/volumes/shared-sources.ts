// The volume sources that a pod and a PersistentVolume both have.
import type * as core from '../../api/generated/core-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateNoBacksteps } from './paths.ts';

const HOST_PATH_TYPES = [
  '',
  'BlockDevice',
  'CharDevice',
  'Directory',
  'DirectoryOrCreate',
  'File',
  'FileOrCreate',
  'Socket',
];

/** A rule that each of these fields has a value. */
export const requires =
  <T>(...fields: (keyof T & string)[]) =>
  (source: T, at: Check): void => {
    for (const field of fields) if (!source[field]) at.field(field).required();
  };

export function defaultSharedSources({ hostPath, iscsi, rbd, azureDisk, scaleIO }: core.VolumeSource): void {
  if (hostPath) hostPath.type ??= '';
  if (iscsi) iscsi.iscsiInterface ||= 'default';
  if (rbd) {
    rbd.pool ||= 'rbd';
    rbd.user ||= 'admin';
    rbd.keyring ||= '/etc/ceph/keyring';
  }
  if (azureDisk) {
    azureDisk.cachingMode ??= 'ReadWrite';
    azureDisk.fsType ??= 'ext4';
    azureDisk.readOnly ??= false;
    azureDisk.kind ??= 'Shared';
  }
  if (scaleIO) {
    scaleIO.storageMode ||= 'ThinProvisioned';
    scaleIO.fsType ||= 'xfs';
  }
}

export function validateCsiDriverName(name: string, at: Check): void {
  at.present(name);
  if (byteLength(name) > 63) at.tooLong(63);
  for (const problem of dnsSubdomain(name.toLowerCase())) at.invalid(name, problem);
}

// Upstream's pattern for the first form is not anchored at its start.
const endsAsIqn = (name: string): boolean => {
  const colon = name.search(/[,;*&$|\t\n\f\r ][^,;*&$|\t\n\f\r ]*$/);
  return /iqn\.\d{4}-\d\d\.[-.A-Za-z0-9]{1,1000}:./s.test(name.slice(colon + 1));
};
const ISCSI_NAMES: Record<string, (name: string) => boolean> = {
  iqn: endsAsIqn,
  eui: (name) => /^eui.[A-Za-z0-9]{16}$/.test(name),
  naa: (name) => /^naa.[A-Za-z0-9]{32}$/.test(name),
};

function validateIscsiName(name: string, at: Check, unknownForm: string): void {
  const test = /^(iqn|eui|naa)/.test(name) ? ISCSI_NAMES[name.slice(0, 3)] : undefined;
  if (!test) at.invalid(name, unknownForm);
  else if (!test(name)) at.invalid(name, 'must be valid format');
}

/** `unknownForm` is the complaint about a name that is of none of the three forms. */
export function validateIscsi(source: core.ISCSIVolumeSource, at: Check, unknownForm: string): void {
  const { targetPortal, iqn, lun, chapAuthDiscovery, chapAuthSession, secretRef, initiatorName } = source;
  at.field('targetPortal').present(targetPortal);
  if (at.field('iqn').present(iqn)) validateIscsiName(iqn, at.field('iqn'), unknownForm);
  at.field('lun').between(lun, 0, 255);
  if ((chapAuthDiscovery || chapAuthSession) && !secretRef) at.field('secretRef').required();
  if (initiatorName !== undefined) validateIscsiName(initiatorName, at.field('initiatorname'), unknownForm);
}

/** Upstream's name for a source in field paths, where that is not its JSON name. */
export const SOURCE_PATHS: Record<string, string> = { gcePersistentDisk: 'persistentDisk' };

export type SourceRules<Sources> = {
  [Name in keyof Sources]?: (source: NonNullable<Sources[Name]>, at: Check) => void;
};

export const SHARED_SOURCES = {
  hostPath({ path, type = '' }, at) {
    if (!at.field('path').present(path)) return;
    validateNoBacksteps(path, at.field('path'));
    at.field('type').oneOf(type, HOST_PATH_TYPES);
  },
  gcePersistentDisk({ pdName, partition = 0 }, at) {
    at.field('pdName').present(pdName);
    if (partition) at.field('partition').between(partition, 1, 255);
  },
  awsElasticBlockStore({ volumeID, partition = 0 }, at) {
    at.field('volumeID').present(volumeID);
    if (partition) at.field('partition').between(partition, 1, 255);
  },
  nfs({ server, path }, at) {
    at.field('server').present(server);
    at.field('path').present(path);
    if (!path.startsWith('/')) at.field('path').invalid(path, 'must be an absolute path');
  },
  iscsi: (source, at) => validateIscsi(source, at, 'must be valid format starting with iqn, eui, or naa'),
  glusterfs: requires('endpoints', 'path'),
  flocker({ datasetName, datasetUUID }, at) {
    if (!datasetName && !datasetUUID) at.required('one of datasetName and datasetUUID is required');
    if (datasetName && datasetUUID)
      at.invalid('resource', 'datasetName and datasetUUID can not be specified simultaneously');
    if (datasetName?.includes('/')) at.field('datasetName').invalid(datasetName, "must not contain '/'");
  },
  rbd: requires('monitors', 'image'),
  cephfs: requires('monitors'),
  quobyte({ registry, tenant = '', volume }, at) {
    const rule = 'must be a host:port pair or multiple pairs separated by commas';
    if (!registry) at.field('registry').required(rule);
    else if (byteLength(tenant) > 64) {
      at.field('tenant').required('must be a UUID and may not exceed a length of 64 characters');
    } else {
      for (const pair of registry.split(',')) {
        if (!/^(?:\[[^[\]]*\]|[^:[\]]*):[^:[\]]*$/.test(pair)) at.field('registry').invalid(registry, rule);
      }
    }
    at.field('volume').present(volume);
  },
  fc({ targetWWNs, wwids, lun }, at) {
    if (!targetWWNs && !wwids) at.field('targetWWNs').required('must specify either targetWWNs or wwids, but not both');
    if (!targetWWNs) return;
    if (wwids) at.field('targetWWNs').invalid(targetWWNs, 'targetWWNs and wwids can not be specified simultaneously');
    if (lun === undefined) at.field('lun').required('lun is required if targetWWNs is specified');
    else at.field('lun').between(lun, 0, 255);
  },
  flexVolume({ driver, options = {} }, at) {
    at.field('driver').present(driver);
    for (const key of Object.keys(options)) {
      if (!/(^|\.)(kubernetes|k8s)\.io$/i.test(key.split('/', 1)[0] ?? '')) continue;
      at.field('options').item(key).invalid(key, 'kubernetes.io and k8s.io namespaces are reserved');
    }
  },
  azureFile: requires('secretName', 'shareName'),
  vsphereVolume: requires('volumePath'),
  photonPersistentDisk: requires('pdID'),
  portworxVolume: requires('volumeID'),
  azureDisk({ diskName, diskURI, cachingMode, kind }, at) {
    at.field('diskName').present(diskName);
    at.field('diskURI').present(diskURI);
    at.field('cachingMode').oneOf(cachingMode, ['None', 'ReadOnly', 'ReadWrite']);
    at.field('kind').oneOf(kind, ['Dedicated', 'Managed', 'Shared']);
    const [prefix, form] =
      kind === 'Managed'
        ? [
            '/subscriptions/',
            '/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}',
          ]
        : ['https://', 'https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd'];
    if (!diskURI.startsWith(prefix)) at.field('diskURI').notSupported(diskURI, [form]);
  },
  storageos({ volumeName, volumeNamespace, secretRef }, at) {
    at.field('volumeName').present(volumeName, dnsLabel);
    if (volumeNamespace) at.field('volumeNamespace').format(volumeNamespace, dnsLabel);
    if (secretRef) at.field('secretRef.name').present(secretRef.name);
  },
  scaleIO: requires('gateway', 'system', 'volumeName'),
  cinder({ volumeID, secretRef }, at) {
    at.field('volumeID').present(volumeID);
    if (secretRef) at.field('secretRef.name').present(secretRef.name);
  },
} satisfies SourceRules<core.VolumeSource>;

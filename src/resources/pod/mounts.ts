import type { Container, VolumeMount } from '../../api/generated/core-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { validateDescendingPath } from '../volumes/paths.ts';
import type { Volumes } from './volumes.ts';

function validateMountModes(mount: VolumeMount, container: Container, list: Check): void {
  const { mountPropagation, recursiveReadOnly, readOnly } = mount;
  if (mountPropagation !== undefined) {
    const at = list.field('mountPropagation');
    at.oneOf(mountPropagation, ['Bidirectional', 'HostToContainer', 'None']);
    if (mountPropagation === 'Bidirectional' && !container.securityContext?.privileged) {
      at.forbidden('Bidirectional mount propagation is available only to privileged containers');
    }
  }
  if (recursiveReadOnly === undefined) return;
  const at = list.field('recursiveReadOnly');
  at.oneOf(recursiveReadOnly, ['Disabled', 'Enabled', 'IfPossible']);
  if (recursiveReadOnly !== 'Enabled' && recursiveReadOnly !== 'IfPossible') return;
  if (!readOnly) at.forbidden('may only be specified when readOnly is true');
  if ((mountPropagation ?? 'None') !== 'None') {
    at.forbidden('may only be specified when mountPropagation is None or not specified');
  }
}

export function validateMounts(container: Container, list: Check, volumes: Volumes): void {
  const devices = new Map(container.volumeDevices?.map(({ name, devicePath }) => [name, devicePath]));
  const devicePaths = new Set(devices.values());
  const paths = new Set<string>();
  list.each(container.volumeMounts, (mount, at) => {
    const { name, mountPath, subPath, subPathExpr } = mount;
    const nameAt = at.field('name');
    const pathAt = at.field('mountPath');
    nameAt.present(name);
    if (!volumes.has(name)) nameAt.notFound(name);
    pathAt.present(mountPath);
    if (paths.has(mountPath)) pathAt.invalid(mountPath, 'must be unique');
    paths.add(mountPath);
    if (devices.has(name)) nameAt.invalid(name, 'must not already exist in volumeDevices');
    if (devicePaths.has(mountPath)) pathAt.invalid(mountPath, 'must not already exist as a path in volumeDevices');
    if (subPath) validateDescendingPath(subPath, list.field('subPath'));
    if (subPathExpr) {
      if (subPath) at.field('subPathExpr').invalid(subPathExpr, 'subPathExpr and subPath are mutually exclusive');
      validateDescendingPath(subPathExpr, list.field('subPathExpr'));
    }
    if (volumes.get(name)?.image && !at.release.has.imageVolumeSubPaths) {
      for (const field of ['subPath', 'subPathExpr'] as const)
        if (mount[field]) at.field(field).invalid(mount[field], 'not allowed in image volume sources');
    }
    validateMountModes(mount, container, list);
  });
}

export function validateDevices(container: Container, list: Check, volumes: Volumes): void {
  const mounts = new Map(container.volumeMounts?.map(({ name, mountPath }) => [name, mountPath]));
  const mountPaths = new Set(mounts.values());
  const names = new Set<string>();
  const paths = new Set<string>();
  list.each(container.volumeDevices, ({ name, devicePath }, at) => {
    const nameAt = at.field('name');
    const pathAt = at.field('devicePath');
    const volume = volumes.get(name);
    nameAt.present(name);
    if (names.has(name)) nameAt.invalid(name, 'must be unique');
    if (!volume) nameAt.notFound(name);
    else if (!volume.persistentVolumeClaim && !volume.ephemeral) {
      nameAt.invalid(name, 'can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode');
    }
    pathAt.present(devicePath);
    if (paths.has(devicePath)) pathAt.invalid(devicePath, 'must be unique');
    if (devicePath.split('/').includes('..')) pathAt.invalid(devicePath, "can not contain backsteps ('..')");
    else paths.add(devicePath);
    if (mounts.has(name)) nameAt.invalid(name, 'must not already exist in volumeMounts');
    if (mountPaths.has(devicePath)) pathAt.invalid(devicePath, 'must not already exist as a path in volumeMounts');
    if (name) names.add(name);
  });
}

// Fields whose feature gates are off by default are accepted and then dropped, as upstream does.
import type { Container, PodSpec, PodStatus } from '../../api/generated/core-v1.ts';
import { noteEmpty, sentEmpty } from '../../api/sent-empty.ts';
import { allContainers } from './containers.ts';

function dropFromContainer(container: Container): void {
  const { lifecycle, env = [], restartPolicyRules } = container;
  if (restartPolicyRules) container.restartPolicyRules = undefined;
  if (sentEmpty(container, 'restartPolicyRules')) noteEmpty(container, 'restartPolicyRules', undefined);
  for (const { valueFrom } of env) if (valueFrom?.fileKeyRef) valueFrom.fileKeyRef = undefined;
  if (lifecycle?.stopSignal === undefined) return;
  lifecycle.stopSignal = undefined;
  if (!lifecycle.postStart && !lifecycle.preStop) container.lifecycle = undefined;
}

function dropImageVolumes(spec: PodSpec): void {
  const names = new Set(spec.volumes?.filter(({ image }) => image).map(({ name }) => name));
  const kept = spec.volumes?.filter(({ image }) => !image);
  spec.volumes = kept?.length ? kept : undefined;
  for (const container of allContainers(spec)) {
    container.volumeMounts = container.volumeMounts?.filter(({ name }) => !names.has(name));
  }
}

/** Writes only where there is something to drop, so the spec may share parts with a stored one. */
export function dropDisabledSpecFields(spec: PodSpec): void {
  if (spec.hostnameOverride !== undefined) spec.hostnameOverride = undefined;
  const initContainers = new Set(spec.initContainers);
  for (const container of allContainers(spec)) {
    dropFromContainer(container);
    const { restartPolicy } = container;
    const isSidecar = restartPolicy === 'Always' && initContainers.has(container);
    if (restartPolicy !== undefined && !isSidecar) container.restartPolicy = undefined;
  }
  if (spec.volumes?.some(({ image }) => image)) dropImageVolumes(spec);
  // Upstream rebuilds these lists whether or not it drops anything, which turns an empty one into none.
  if (sentEmpty(spec, 'volumes')) noteEmpty(spec, 'volumes', undefined);
  for (const container of allContainers(spec))
    if (sentEmpty(container, 'volumeMounts')) noteEmpty(container, 'volumeMounts', undefined);
  for (const { projected } of spec.volumes ?? []) {
    for (const source of projected?.sources ?? []) {
      if (source.clusterTrustBundle) source.clusterTrustBundle = undefined;
      if (source.podCertificate) source.podCertificate = undefined;
    }
  }
}

export function dropDisabledStatusFields(status: PodStatus): void {
  if (status.extendedResourceClaimStatus) status.extendedResourceClaimStatus = undefined;
  for (const list of [status.initContainerStatuses, status.containerStatuses, status.ephemeralContainerStatuses]) {
    for (const container of list ?? []) {
      if (container.allocatedResourcesStatus) container.allocatedResourcesStatus = undefined;
    }
  }
}

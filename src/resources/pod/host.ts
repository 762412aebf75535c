// What a pod may ask of its host, given its operating system and the namespaces that it shares.

import type { PodSpec } from '../../api/generated/core-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import { sentEmpty } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { allContainers, eachContainer } from './containers.ts';

const WINDOWS_REFUSES = {
  inPodContext: ['appArmorProfile', 'seLinuxOptions'],
  inSpec: ['hostUsers', 'hostPID', 'hostIPC'],
  inPodContextToo: ['seccompProfile', 'fsGroup', 'fsGroupChangePolicy', 'sysctls'],
  lastInPodContext: [
    'runAsUser',
    'runAsGroup',
    'supplementalGroups',
    'supplementalGroupsPolicy',
    'seLinuxChangePolicy',
  ],
  inContainers: [
    'appArmorProfile',
    'seLinuxOptions',
    'seccompProfile',
    'capabilities',
    'readOnlyRootFilesystem',
    'privileged',
    'allowPrivilegeEscalation',
    'procMount',
    'runAsUser',
    'runAsGroup',
  ],
} as const;

/** On the host's network a container's port is the host's. Templates may leave `hostPort` for the pod's defaults. */
export function validateHostNetwork(spec: PodSpec, parent: Check, isPod: boolean): void {
  if (!spec.hostNetwork) return;
  parent.field('containers').each(spec.containers, ({ ports }, container) => {
    container.field('ports').each(ports, ({ hostPort = 0, containerPort }, at) => {
      if (hostPort === containerPort || (!isPod && !hostPort)) return;
      at.field('hostPort').invalid(hostPort, 'must match `containerPort` when `hostNetwork` is true');
    });
  });
}

export function validateHostProcess(spec: PodSpec, at: Check): void {
  const forPod = spec.securityContext?.windowsOptions?.hostProcess;
  let count = 0;
  eachContainer(spec, at, ({ securityContext }, container) => {
    const own = securityContext?.windowsOptions?.hostProcess;
    if (own ?? forPod) count++;
    if (own === undefined || forPod === undefined || own === forPod) return;
    const why = `pod hostProcess value must be identical if both are specified, was ${forPod}`;
    container.field('securityContext.windowsOptions.hostProcess').invalid(own, why);
  });
  if (!count) return;
  if (count !== allContainers(spec).length) {
    at.invalid('', 'If pod contains any hostProcess containers then all containers must be HostProcess containers');
  }
  if (!spec.hostNetwork) {
    at.field('hostNetwork').invalid(false, 'hostNetwork must be true if pod contains any hostProcess containers');
  }
}

export function validateHostUsers(spec: PodSpec, at: Check): void {
  if (spec.hostUsers !== false) return;
  const why = 'when `hostUsers` is false';
  for (const [field, shown] of [
    ['hostNetwork', 'hostNetwork'],
    ['hostPID', 'HostPID'],
    ['hostIPC', 'HostIPC'],
  ] as const) {
    if (spec[field]) at.field(shown).forbidden(why);
  }
  if (!at.release.has.userNamespaceDeviceRule) return;
  eachContainer(spec, at, ({ volumeDevices }, container) => {
    if (volumeDevices) container.field('volumeDevices').forbidden(why);
  });
}

export function validateHostnameOverride(spec: PodSpec, parent: Check): void {
  const { hostnameOverride: name } = spec;
  if (name === undefined) return;
  const at = parent.field('hostnameOverride');
  for (const field of ['setHostnameAsFQDN', 'hostNetwork'] as const)
    if (spec[field]) at.forbidden(`may not be specified when ${field} is true`);
  if (byteLength(name) > 64) at.tooLong(64);
  at.format(name, dnsSubdomain);
}

function refuseAll<T extends object>(
  holder: T | undefined,
  fields: readonly (keyof T & string)[],
  at: Check,
  why: string,
): void {
  for (const field of fields) {
    // Of the two lists, upstream lets only the sysctls be empty.
    const isEmpty = field === 'supplementalGroups' && sentEmpty(holder, field);
    if (isEmpty || holder?.[field] !== undefined) at.field(field).forbidden(why);
  }
}

export function validateOs(spec: PodSpec, at: Check): void {
  if (!spec.os) return;
  const { name } = spec.os;
  const context = spec.securityContext;
  const contextAt = at.field('securityContext');
  if (name === 'linux') {
    const why = 'windows options cannot be set for a linux pod';
    refuseAll(context, ['windowsOptions'], contextAt, why);
    eachContainer(spec, at, (container, item) =>
      refuseAll(container.securityContext, ['windowsOptions'], item.field('securityContext'), why),
    );
  } else if (name === 'windows') {
    const why = 'cannot be set for a windows pod';
    refuseAll(context, WINDOWS_REFUSES.inPodContext, contextAt, why);
    refuseAll(spec, WINDOWS_REFUSES.inSpec, at, why);
    refuseAll(context, WINDOWS_REFUSES.inPodContextToo, contextAt, why);
    refuseAll(spec, ['shareProcessNamespace'], at, why);
    refuseAll(context, WINDOWS_REFUSES.lastInPodContext, contextAt, why);
    eachContainer(spec, at, (container, item) =>
      refuseAll(container.securityContext, WINDOWS_REFUSES.inContainers, item.field('securityContext'), why),
    );
  } else if (at.field('os.name').present(name)) at.field('os').notSupported(name, ['linux', 'windows']);
}

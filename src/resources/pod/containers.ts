import type { Container, ContainerPort, EphemeralContainer, PodSpec } from '../../api/generated/core-v1.ts';
import { setFields } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel } from '../../api/validation/formats.ts';
import { PROTOCOLS, portName, validatePort } from '../../api/validation/ports.ts';
import { validateEnvFrom, validateEnvVar } from './env.ts';
import { validateDevices, validateMounts } from './mounts.ts';
import { PROBES, validateHooksAndProbes } from './probes.ts';
import { validateRequirements } from './resources.ts';
import { validateRestartRules } from './restart-rules.ts';
import { validateSecurityContext } from './security-context.ts';
import type { Volumes } from './volumes.ts';

const NOT_EPHEMERAL = 'cannot be set for an Ephemeral Container';
const NOT_FOR_EPHEMERAL = [
  'ports',
  'resources',
  'resizePolicy',
  'restartPolicy',
  'restartPolicyRules',
  ...PROBES,
  'lifecycle',
] as const;

function validatePorts(ports: ContainerPort[], list: Check): void {
  const names = new Set<string>();
  list.each(ports, ({ name, containerPort, hostPort, protocol }, at) => {
    if (name && portName(name).length) at.field('name').format(name, portName);
    else if (name) at.field('name').unique(name, names);
    if (containerPort) validatePort(containerPort, at.field('containerPort'));
    else at.field('containerPort').required();
    if (hostPort) validatePort(hostPort, at.field('hostPort'));
    at.field('protocol').oneOf(protocol, PROTOCOLS);
  });
}

function validateResizePolicy({ resizePolicy }: Container, list: Check, podRestartPolicy: string | undefined): void {
  const names = new Set<string>();
  list.each(resizePolicy, ({ resourceName, restartPolicy }, at) => {
    at.unique(resourceName, names);
    if (list.present(resourceName)) list.oneOf(resourceName, ['cpu', 'memory']);
    if (list.present(restartPolicy)) list.oneOf(restartPolicy, ['NotRequired', 'RestartContainer']);
    if (podRestartPolicy === 'Never' && restartPolicy !== 'NotRequired') {
      list.invalid(restartPolicy, "must be 'NotRequired' when `restartPolicy` is 'Never'");
    }
  });
}

/** What every kind of container must satisfy. */
function validateContainer(container: Container, at: Check, spec: PodSpec, volumes: Volumes): void {
  at.field('name').present(container.name, dnsLabel);
  at.field('image').present(container.image);
  at.field('terminationMessagePolicy').oneOf(container.terminationMessagePolicy, ['File', 'FallbackToLogsOnError']);
  if (container.ports) validatePorts(container.ports, at.field('ports'));
  if (container.env) at.field('env').each(container.env, validateEnvVar);
  if (container.envFrom) validateEnvFrom(container.envFrom, at.field('envFrom'));
  if (container.volumeMounts) validateMounts(container, at.field('volumeMounts'), volumes);
  if (container.volumeDevices) validateDevices(container, at.field('volumeDevices'), volumes);
  at.field('imagePullPolicy').oneOf(container.imagePullPolicy, ['Always', 'IfNotPresent', 'Never']);
  validateRequirements(container.resources, at.field('resources'), spec.resourceClaims);
  if (container.resizePolicy) validateResizePolicy(container, at.field('resizePolicy'), spec.restartPolicy);
  if (container.securityContext) {
    validateSecurityContext(container.securityContext, at.field('securityContext'), spec.hostUsers ?? true);
  }
}

function validateHostPorts(containers: Container[], list: Check): void {
  const taken = new Set<string>();
  list.each(containers, ({ ports }, container) => {
    container.field('ports').each(ports, ({ hostPort, protocol, hostIP = '' }, at) => {
      if (hostPort) at.field('hostPort').unique(`${protocol}/${hostIP}/${hostPort}`, taken);
    });
  });
}

function validateInitOnly(container: Container, at: Check, spec: PodSpec): void {
  if (container.restartPolicy === 'Always') {
    validateHooksAndProbes(container, at, spec);
    return;
  }
  for (const field of ['lifecycle', ...PROBES] as const) {
    if (container[field]) at.field(field).forbidden('may not be set for init containers without restartPolicy=Always');
  }
}

function validateEphemeralOnly(container: EphemeralContainer, at: Check): void {
  for (const field of NOT_FOR_EPHEMERAL) {
    const isSet =
      field === 'resources' ? setFields(container.resources).length > 0 : setFields(container).includes(field);
    if (isSet) at.field(field).forbidden(NOT_EPHEMERAL);
  }
  at.field('volumeMounts').each(container.volumeMounts, (mount, item) => {
    for (const field of ['subPath', 'subPathExpr'] as const)
      if (mount[field]) item.field(field).forbidden(NOT_EPHEMERAL);
  });
}

export function validateContainers(spec: PodSpec, parent: Check, volumes: Volumes): void {
  const names = new Set<string>();
  const list = parent.field('containers');
  if (!spec.containers?.length) list.required();
  list.each(spec.containers, (container, at) => {
    validateContainer(container, at, spec, volumes);
    at.field('name').unique(container.name, names);
    validateHooksAndProbes(container, at, spec);
    validateRestartRules(container, at, false);
  });
  validateHostPorts(spec.containers ?? [], list);

  const initList = parent.field('initContainers');
  initList.each(spec.initContainers, (container, at) => {
    validateContainer(container, at, spec, volumes);

    if (container.name || names.has('')) at.field('name').unique(container.name, names);
    // They run one at a time, so each has the host's ports to itself.
    validateHostPorts([container], initList);
    validateRestartRules(container, at, true);
    validateInitOnly(container, at, spec);
  });

  if (!spec.ephemeralContainers) return;
  const targets = new Set(names);
  parent.field('ephemeralContainers').each(spec.ephemeralContainers, (container, at) => {
    validateContainer(container, at, spec, volumes);
    validateImageSpaces(container, at);
    at.field('name').unique(container.name, names);
    const target = container.targetContainerName;
    if (target && !targets.has(target)) at.field('targetContainerName').notFound(target);
    validateEphemeralOnly(container, at);
  });
}

/** Templates may pad an image with spaces, for tools that fill it in later. Pods may not. */
export function validateImageSpaces({ image = '' }: Container, at: Check): void {
  if (image !== image.trim()) at.field('image').invalid(image, 'must not have leading or trailing whitespace');
}

export const CONTAINER_LISTS = ['initContainers', 'containers', 'ephemeralContainers'] as const;

/** Visits the containers of every kind, each with its position under the spec's. */
export function eachContainer(spec: PodSpec, at: Check, visit: (container: Container, at: Check) => void): void {
  for (const list of CONTAINER_LISTS) if (spec[list]) at.field(list).each(spec[list], visit);
}

export const allContainers = (spec: PodSpec): Container[] => CONTAINER_LISTS.flatMap((list) => spec[list] ?? []);

// Probes and lifecycle hooks, which share their kinds of handler.

import type { Container, HTTPGetAction, LifecycleHandler, PodSpec, ProbeHandler } from '../../api/generated/core-v1.ts';
import { structShape } from '../../api/schema.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { patternMessage } from '../../api/validation/formats.ts';
import { validatePort } from '../../api/validation/ports.ts';

export const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'] as const;
export const HOOKS = ['postStart', 'preStop'] as const;

const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep'] as const;
const COUNTS = [
  'initialDelaySeconds',
  'timeoutSeconds',
  'periodSeconds',
  'successThreshold',
  'failureThreshold',
] as const;
const HEADER_RULE = "a valid HTTP header must consist of alphanumeric characters or '-'";

const linuxSignals = (): readonly string[] =>
  structShape('core.v1.Lifecycle').fields.find(({ name }) => name === 'stopSignal')?.facts.enum ?? [];

const headerName: Format = (name) =>
  /^[-A-Za-z0-9]+$/.test(name) ? [] : [patternMessage(HEADER_RULE, '[-A-Za-z0-9]+', 'X-Header-Name')];

function validateHttpGet({ path, port, scheme, httpHeaders = [] }: HTTPGetAction, at: Check): void {
  at.field('path').present(path);
  validatePort(port, at.field('port'));
  at.field('scheme').oneOf(scheme, ['HTTP', 'HTTPS']);
  for (const { name } of httpHeaders) at.field('httpHeaders').format(name, headerName);
}

function validateHandler(
  handler: ProbeHandler & LifecycleHandler,
  at: Check,
  grace: number | bigint | undefined,
): void {
  const [first, ...others] = HANDLERS.filter((kind) => handler[kind]);
  const { exec, httpGet, tcpSocket, grpc, sleep } = handler;
  if (!first) at.required('must specify a handler type');
  else if (exec) {
    if (!exec.command) at.field('exec.command').required();
  } else if (httpGet) validateHttpGet(httpGet, at.field('httpGet'));
  else if (tcpSocket ?? grpc) validatePort((tcpSocket ?? grpc)?.port, at.field(`${first}.port`));
  else if (sleep && grace !== undefined && (sleep.seconds < 0 || sleep.seconds > grace)) {
    at.field('sleep').invalid(
      sleep.seconds,
      `must be non-negative and less than terminationGracePeriodSeconds (${grace})`,
    );
  } else if (sleep?.seconds === 0 && !at.allows('PodLifecycleSleepActionAllowZero')) {
    at.field('sleep').invalid(0, `must be greater than 0 and less than terminationGracePeriodSeconds (${grace})`);
  }
  for (const kind of others) at.field(kind).forbidden('may not specify more than 1 handler type');
}

function validateStopSignal(signal: string, at: Check, { os }: PodSpec): void {
  if (!os) at.forbidden('may not be set for containers with empty `spec.os.name`');
  else if (os.name === 'windows') at.oneOf(signal, ['SIGKILL', 'SIGTERM']);
  else if (os.name === 'linux') at.oneOf(signal, linuxSignals());
}

export function validateHooksAndProbes(container: Container, parent: Check, spec: PodSpec): void {
  const grace = spec.terminationGracePeriodSeconds;
  for (const hook of HOOKS) {
    const handler = container.lifecycle?.[hook];
    if (handler) validateHandler(handler, parent.field(`lifecycle.${hook}`), grace);
  }
  const signal = container.lifecycle?.stopSignal;
  if (signal !== undefined) validateStopSignal(signal, parent.field('lifecycle.stopSignal'), spec);
  for (const kind of PROBES) {
    const probe = container[kind];
    if (!probe) continue;
    const at = parent.field(kind);
    validateHandler(probe, at, grace);
    for (const count of COUNTS) at.field(count).nonNegative(probe[count]);
    const seconds = probe.terminationGracePeriodSeconds;
    const secondsAt = at.field('terminationGracePeriodSeconds');
    if (seconds !== undefined && seconds <= 0) secondsAt.invalid(seconds, 'must be greater than 0');
    if (kind !== 'readinessProbe') {
      if (probe.successThreshold !== 1) at.field('successThreshold').invalid(probe.successThreshold, 'must be 1');
    } else if (seconds !== undefined) secondsAt.invalid(seconds, 'must not be set for readinessProbes');
  }
}

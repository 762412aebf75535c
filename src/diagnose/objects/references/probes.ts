// The ports of probes and hooks.
import type { Container, LifecycleHandler, Probe } from '../../../api/generated/core-v1.ts';
import type { Verdict } from '../verdict.ts';
import { containersAt, settingsOf, type Workload, workloadsOf } from '../workloads.ts';
import { isHidden } from './missing.ts';
import { offer } from './near-miss.ts';

/** Those that are dialled on the pod's own address. */
export function probedPorts(container: Container): { port: number | string; field: string }[] {
  const { startupProbe, readinessProbe, livenessProbe, lifecycle } = container;
  const handlers: Record<string, (Probe & LifecycleHandler) | undefined> = {
    startupProbe,
    readinessProbe,
    livenessProbe,
    'lifecycle.postStart': lifecycle?.postStart,
    'lifecycle.preStop': lifecycle?.preStop,
  };
  return Object.entries(handlers).flatMap(([name, handler]) =>
    (['httpGet', 'tcpSocket', 'grpc'] as const).flatMap((type) => {
      const action = handler?.[type];
      const isElsewhere = action && 'host' in action && typeof action.port === 'number';
      return action?.port && !isElsewhere ? { port: action.port, field: `${name}.${type}.port` } : [];
    }),
  );
}

export const mentionsPort = (container: Container, port: number | string): boolean =>
  settingsOf(container).split(/\D+/).includes(String(port));

/** A program may listen on a port that is not declared, and where it has really run, its probes have had their say. */
function isDoubtful({ spec, pods }: Workload, container: Container, port: number): boolean {
  const isKnown = containersAt(spec).some(
    (each) =>
      each.container.ports?.some(({ containerPort }) => containerPort === port) || mentionsPort(each.container, port),
  );
  if (isKnown || !container.ports) return false;
  return !pods.some(({ object }) =>
    object.status.containerStatuses?.some(({ imageID, containerID }) =>
      containerID ? !containerID.startsWith('simulated:') : imageID,
    ),
  );
}

function checkContainer(verdict: Verdict, workload: Workload, container: Container, at: string): void {
  const names = (container.ports ?? []).flatMap(({ name }) => name ?? []);
  for (const { port, field: inner } of probedPorts(container)) {
    const field = `${workload.path}.${at}.${inner}`;
    const common = { kind: 'wrong-port', field, key: `${at} ${port}` };
    if (typeof port === 'string' && !names.includes(port) && !isHidden(port) && !/^\d+$/.test(port))
      verdict.report(workload.item, {
        ...common,
        severity: workload.state === 'idle' ? 'info' : 'warning',
        says: `names the port ${port}, which its container ${container.name} does not have`,
        advice: `${offer(port, names, 'named ports')} Give a port that name, or correct ${field}.`,
        explains: /^(startup|readiness)/.test(inner) ? ['not-ready'] : [],
      });
    else if (typeof port === 'number' && isDoubtful(workload, container, port))
      verdict.report(workload.item, {
        ...common,
        severity: 'info',
        says: `probes port ${port}, which no container declares`,
        advice: `Check that ${container.name} listens on it.`,
      });
  }
}

export function checkProbes(verdict: Verdict): void {
  for (const workload of workloadsOf(verdict.inventory).values()) {
    if (workload.state === 'over') continue;
    for (const { container, at } of containersAt(workload.spec)) checkContainer(verdict, workload, container, at);
  }
}

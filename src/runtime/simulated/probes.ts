// What a kubelet's probes would find, as far as the spec and the outcome tell.
import type { Container } from '../../api/generated/core-v1.ts';
import { messageOf } from '../../base/log.ts';
import { NEVER_READY, probePortOf } from '../../rules/probes.ts';
import type { Outcome } from './outcome.ts';

export interface Probed {
  started: boolean;
  readyAfter: number;
  /** The messages of its `Unhealthy` Events. */
  warnings: string[];
}

function errorOf(container: Container, kind: 'startup' | 'readiness' | 'liveness'): string[] {
  const { httpGet, tcpSocket } = container[`${kind}Probe`] ?? {};
  const action = httpGet ?? tcpSocket;
  try {
    if (action) probePortOf(container, action.port);
    return [];
  } catch (error) {
    const title = `${kind.charAt(0).toUpperCase()}${kind.slice(1)}`;
    return [`${title} probe errored and resulted in unknown state: ${messageOf(error)}`];
  }
}

/** A probe that cannot be tried neither passes nor fails, so it restarts nothing. */
export function probe(container: Container, { readyAfter }: Outcome): Probed {
  const startup = errorOf(container, 'startup');
  if (startup.length > 0) return { started: false, readyAfter: Infinity, warnings: startup };
  const readiness = errorOf(container, 'readiness');
  const fails = readiness.length === 0 && readyAfter === Infinity && container.readinessProbe;
  return {
    started: true,
    readyAfter: readiness.length > 0 ? Infinity : readyAfter,
    warnings: [
      ...readiness,
      ...(fails ? [`Readiness probe failed: ${NEVER_READY}`] : []),
      ...errorOf(container, 'liveness'),
    ],
  };
}

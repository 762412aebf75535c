// The pods behind a Service, as both Endpoints and EndpointSlices see them.
import type { EndpointPort, ObjectReference, Pod, Service, ServicePort } from '../../api/generated/core-v1.ts';
import { hasLabels } from '../../api/label-selector.ts';
import { deepEqual } from '../../base/json.ts';
import type { Collection } from '../../client/collection.ts';
import { on, type Trigger } from '../../client/controller.ts';
import { byNamespace, keysOf, selected } from '../../client/indexes.ts';
import { findCondition } from '../../rules/conditions.ts';
import { isSidecar } from '../../rules/pod-requests.ts';
import { isPodReady, isPodTerminal } from '../../rules/pod-status.ts';

export const TRIGGER_TIME = 'endpoints.kubernetes.io/last-change-trigger-time';
const HEADLESS = 'service.kubernetes.io/headless';

export const selectsPods = ({ spec }: Service): boolean => spec.selector !== undefined && spec.type !== 'ExternalName';

export function inheritedLabels({ metadata, spec }: Service): Record<string, string> {
  const { [HEADLESS]: _, ...labels } = metadata.labels ?? {};
  return spec.clusterIP === 'None' ? { ...labels, [HEADLESS]: '' } : labels;
}

export interface Backend {
  ip: string;
  hostname?: string;
  nodeName?: string;
  targetRef: ObjectReference;
  ports: EndpointPort[];
}

function portOf({ spec }: Pod, { targetPort, protocol }: ServicePort): number | undefined {
  if (typeof targetPort === 'number') return targetPort;
  const lasting = [...(spec.containers ?? []), ...(spec.initContainers ?? []).filter(isSidecar)];
  return lasting
    .flatMap(({ ports = [] }) => ports)
    .find((port) => port.name === targetPort && port.protocol === protocol)?.containerPort;
}

/** Undefined if the pod has ended, or has no address of that family. */
export function backendOf(service: Service, pod: Pod, family = 'IPv4'): Backend | undefined {
  const { namespace, name, uid } = pod.metadata;
  const ip = pod.status.podIPs?.find((each) => each.ip.includes(':') === (family === 'IPv6'))?.ip;
  if (!ip || isPodTerminal(pod)) return undefined;
  const ports = (service.spec.ports ?? []).flatMap((each) => {
    const port = portOf(pod, each);
    return port === undefined ? [] : { name: each.name, port, protocol: each.protocol, appProtocol: each.appProtocol };
  });
  const hostname = pod.spec.subdomain === service.metadata.name ? pod.spec.hostname : undefined;
  return { ip, hostname, nodeName: pod.spec.nodeName, targetRef: { kind: 'Pod', namespace, name, uid }, ports };
}

export const podsOf = ({ metadata, spec }: Service, pods: Collection<Pod>): Pod[] =>
  selected(pods.cache, metadata.namespace, { matchLabels: spec.selector });

const factsOf = (pod: Pod | undefined): unknown =>
  pod?.status.podIPs && [
    pod.status.podIPs,
    isPodReady(pod),
    isPodTerminal(pod),
    !pod.metadata.deletionTimestamp,
    pod.metadata.labels,
  ];

export const onBackendChange = (pods: Collection<Pod>, services: Collection<Service>): Trigger =>
  on(pods, ({ object, old, current }) => {
    const selects = ({ spec }: Service): boolean =>
      !!spec.selector && [old, current].some((pod) => pod && hasLabels(spec.selector, pod.metadata.labels));
    const concerned = services.cache.by(byNamespace, object.metadata.namespace).filter(selects);
    return concerned.length === 0 || deepEqual(factsOf(old), factsOf(current)) ? [] : keysOf(concerned);
  });

/** Dates the earliest change that a write is the result of, so that others can measure how long changes take to arrive. */
export class TriggerTimes {
  readonly #seen = new Map<string, Map<string | undefined, string>>();

  next(key: string, service: Service, pods: readonly Pod[]): string | undefined {
    const before = this.#seen.get(key);
    const times = new Map(
      pods.map(({ metadata, status }) => [
        metadata.name,
        findCondition(status.conditions, 'Ready')?.lastTransitionTime ?? '',
      ]),
    );
    this.#seen.set(key, times);
    if (!before) return service.metadata.creationTimestamp ?? undefined;
    return [...times].flatMap(([name, time]) => (time > (before.get(name) ?? '') ? time : [])).sort()[0];
  }

  forget(key: string): void {
    this.#seen.delete(key);
  }
}

import type { Node, Pod, Service } from '../../api/generated/core-v1.ts';
import type { Endpoint, EndpointHints } from '../../api/generated/discovery-v1.ts';
import { type Controller, on } from '../../client/controller.ts';
import { byNode, keysOf } from '../../client/indexes.ts';
import { respite } from '../../client/respite.ts';
import { controllerReference } from '../../rules/ownership.ts';
import { isPodReady } from '../../rules/pod-status.ts';
import {
  type Backend,
  backendOf,
  inheritedLabels,
  onBackendChange,
  podsOf,
  selectsPods,
  TRIGGER_TIME,
  TriggerTimes,
} from './backends.ts';
import { grouped, sliceWriter } from './slices.ts';

const zoneOf = (node: Node | undefined): string | undefined => node?.metadata.labels?.['topology.kubernetes.io/zone'];

function hintsOf({ spec: { trafficDistribution } }: Service, zone?: string, node?: string): EndpointHints | undefined {
  const forZones = trafficDistribution && zone ? [{ name: zone }] : undefined;
  const forNodes = trafficDistribution === 'PreferSameNode' && node ? [{ name: node }] : undefined;
  return (forZones ?? forNodes) && { forZones, forNodes };
}

function endpointOf(service: Service, pod: Pod, { ip, ports: _, ...rest }: Backend, zone?: string): Endpoint {
  const [serving, terminating] = [isPodReady(pod), pod.metadata.deletionTimestamp !== undefined];
  const ready = service.spec.publishNotReadyAddresses || (serving && !terminating);
  const hints = ready ? hintsOf(service, zone, rest.nodeName) : undefined;
  return { addresses: [ip], conditions: { ready, serving, terminating }, ...rest, zone, hints };
}

export const endpointSliceController: Controller = {
  name: 'endpointslice-controller',
  eventSource: { component: 'endpoint-slice-controller' },
  setUp(context) {
    const { collection, events } = context;
    const services = collection('v1', 'Service');
    const pods = collection('v1', 'Pod');
    const nodes = collection('v1', 'Node');
    const writer = sliceWriter(
      collection('discovery.k8s.io/v1', 'EndpointSlice'),
      'endpointslice-controller.k8s.io',
      100,
    );
    const triggerTimes = new TriggerTimes();
    return {
      triggers: [
        on(services, ({ object, old }) => {
          const mode = ({ metadata }: Service): boolean =>
            /^auto$/i.test(metadata.annotations?.['service.kubernetes.io/topology-mode'] ?? '');
          if (mode(object) && !(old && mode(old))) {
            const message = 'Coracle gives hints for spec.trafficDistribution only';
            events.warning(services.reference(object), 'TopologyAwareHintsDisabled', message);
          }
          return keysOf([object]);
        }),
        onBackendChange(pods, services),
        on(nodes, ({ object, old, current }) => {
          const isSame = old && current && zoneOf(old) === zoneOf(current);
          return isSame || !pods.cache.has(byNode, object.metadata.name) ? [] : keysOf(services.cache.list());
        }),
        writer.trigger,
      ],
      async reconcile(key) {
        const service = services.cache.get(key);
        if (!service) return triggerTimes.forget(key);
        if (!selectsPods(service) || service.metadata.deletionTimestamp) return;
        const members = podsOf(service, pods);
        const groups = (service.spec.ipFamilies ?? ['IPv4']).flatMap((addressType) => {
          const found = members.flatMap((pod) => {
            const [backend, node] = [backendOf(service, pod, addressType), nodes.cache.get(pod.spec.nodeName ?? '')];
            if (!backend || (!node && !service.spec.publishNotReadyAddresses)) return [];
            const ports = backend.ports.map((port) => ({ ...port, name: port.name ?? '' }));
            return {
              addressType,
              ports: ports.length > 0 ? ports : null,
              endpoint: endpointOf(service, pod, backend, zoneOf(node)),
            };
          });
          // An empty slice tells a reader that the Service has been seen.
          return found.length > 0 ? grouped(found) : [{ addressType, ports: null, endpoints: null }];
        });
        const time = triggerTimes.next(key, service, members);
        const { name, namespace } = service.metadata;
        const ownerReferences = [controllerReference('v1', 'Service', service)];
        const annotations = time ? { [TRIGGER_TIME]: time } : undefined;
        await writer.write({ name, namespace, labels: inheritedLabels(service), annotations, ownerReferences }, groups);
        await respite(context, members.length);
      },
    };
  },
};

import type { Pod, Service } from '../../api/generated/core-v1.ts';
import type { Endpoint } from '../../api/generated/discovery-v1.ts';
import { keyOf } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import { type Controller, on } from '../../client/controller.ts';
import { byNode, keysOf } from '../../client/indexes.ts';
import { yieldAfterScan } from '../../client/yield-after-scan.ts';
import { controllerReference } from '../../rules/ownership.ts';
import { isPodReady } from '../../rules/pod-status.ts';
import { zoneOf } from '../../rules/zones.ts';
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
import { isTopologyAware, planHints } from './hints.ts';
import { grouped, sliceWriter } from './slices.ts';
import { capacityOf, zoneShares } from './zone-shares.ts';

function endpointOf(service: Service, pod: Pod, { ip, ports: _, ...rest }: Backend, zone?: string): Endpoint {
  const serving = isPodReady(pod);
  const terminating = pod.metadata.deletionTimestamp !== undefined;
  const ready = service.spec.publishNotReadyAddresses || (serving && !terminating);
  return { addresses: [ip], conditions: { ready, serving, terminating }, ...rest, zone };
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
    /** The Services that have the annotation, each with the address types that have hints. */
    const topologyAware = new Map<string, Set<string>>();

    /** Says so when hints begin or end, and each time that they are refused. */
    function report(service: Service, addressType: string, refusal: string | undefined): void {
      const hinted = topologyAware.get(keyOf(service.metadata));
      if (!hinted) return;
      const tell = (type: 'normal' | 'warning', state: string, message: string): void =>
        events[type](
          services.reference(service),
          `TopologyAwareHints${state}`,
          `${message}, addressType: ${addressType}`,
        );
      if (isTopologyAware(service) && !refusal) {
        if (hinted.size === 0) tell('normal', 'Enabled', 'Topology Aware Hints has been enabled');
        hinted.add(addressType);
      } else if (hinted.delete(addressType) || refusal) {
        tell('warning', 'Disabled', refusal ?? 'Topology Aware Hints has been disabled');
      }
    }

    return {
      triggers: [
        on(services),
        onBackendChange(pods, services),
        on(nodes, ({ object, old, current }) => {
          const isSame = old && current && zoneOf(old) === zoneOf(current);
          return isSame || !pods.cache.has(byNode, object.metadata.name) ? [] : keysOf(services.cache.list());
        }),
        on(nodes, ({ old, current }) =>
          topologyAware.size === 0 || deepEqual(capacityOf(old), capacityOf(current)) ? [] : topologyAware.keys(),
        ),
        writer.trigger,
      ],
      async reconcile(key) {
        const service = services.cache.get(key);
        if (!service) topologyAware.delete(key);
        if (!service) return triggerTimes.forget(key);
        if (!selectsPods(service) || service.metadata.deletionTimestamp) return;
        if (isTopologyAware(service) && !topologyAware.has(key)) topologyAware.set(key, new Set());
        const members = podsOf(service, pods);
        const groups = (service.spec.ipFamilies ?? ['IPv4']).flatMap((addressType) => {
          const found = members.flatMap((pod) => {
            const backend = backendOf(service, pod, addressType);
            const node = nodes.cache.get(pod.spec.nodeName ?? '');
            if (!backend || (!node && !service.spec.publishNotReadyAddresses)) return [];
            const ports = backend.ports.map((port) => ({ ...port, name: port.name ?? '' }));
            return {
              addressType,
              ports: ports.length > 0 ? ports : null,
              endpoint: endpointOf(service, pod, backend, zoneOf(node)),
            };
          });
          const endpoints = found.map(({ endpoint }) => endpoint);
          const { hints, refusal } = planHints(service, endpoints, () => zoneShares(nodes.cache.list()));
          for (const endpoint of endpoints) endpoint.hints = hints.get(endpoint);
          report(service, addressType, refusal);
          // An empty slice tells a reader that the Service has been seen.
          return found.length > 0 ? grouped(found) : [{ addressType, ports: null, endpoints: null }];
        });
        if (!isTopologyAware(service)) topologyAware.delete(key);
        const time = triggerTimes.next(key, service, members);
        const { name, namespace } = service.metadata;
        const ownerReferences = [controllerReference('v1', 'Service', service)];
        const annotations = time ? { [TRIGGER_TIME]: time } : undefined;
        await writer.write({ name, namespace, labels: inheritedLabels(service), annotations, ownerReferences }, groups);
        await yieldAfterScan(context, members.length);
      },
    };
  },
};

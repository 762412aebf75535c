import { isIPv4 } from 'node:net';
import type { Node } from '../../api/generated/core-v1.ts';
import type { Address } from '../../api/service-map.ts';
import { deepEqual } from '../../base/json.ts';
import { type ControllerContext, on, type Reconciler, runController } from '../../client/controller.ts';
import type { Environment } from '../../client/environment.ts';
import { KUBE_PROXY } from '../../client/identity.ts';
import { zoneOf } from '../../rules/zones.ts';
import type { LiveRuntime } from '../../runtime/runtime.ts';
import { serviceVariables } from '../inputs/environment.ts';
import { hostsLines, LoopbackProxy, seenFromHost } from './loopback.ts';
import type { Topology } from './nftables.ts';
import type { PodNetwork } from './pod-network.ts';
import { resolverOf, routedNetwork } from './routed.ts';

export interface NetworkOptions extends Omit<Topology, 'dnsPorts'> {
  kind: LiveRuntime['network'];
  apiServer: Address;
  /** Whether this is the first node of its process, which serves Services for them all. */
  isFirst: boolean;
  /** Called when `hosts` may have changed. */
  onChange(): void;
}

const everything = (): string[] => ['services'];
const placeOf = (node?: Node): unknown => node && [node.spec.podCIDR, node.status.addresses, zoneOf(node)];

async function setUp(context: ControllerContext, options: NetworkOptions): Promise<Reconciler & PodNetwork> {
  const { collection, signal } = context;
  const { kind, apiServer, isFirst, onChange } = options;
  const services = collection('v1', 'Service');
  const slices = collection('discovery.k8s.io/v1', 'EndpointSlice');
  const directory = { services: services.cache, slices: slices.cache };
  const triggers = [on(services, everything), on(slices, everything)];

  if (kind === 'loopback') {
    const proxy = isFirst ? new LoopbackProxy(context, directory) : undefined;
    return {
      triggers,
      async reconcile() {
        onChange();
        return proxy?.sync();
      },
      // Only root could listen on port 443 of the Service's own address.
      variables: (pod) =>
        serviceVariables(pod, services.cache.list().map(seenFromHost))
          .set('KUBERNETES_SERVICE_HOST', apiServer.host)
          .set('KUBERNETES_SERVICE_PORT', String(apiServer.port)),
      hosts: (pod) => hostsLines(directory, pod),
      resolver: () => undefined,
      close: async () => proxy?.close(),
    };
  }

  const nodes = collection('v1', 'Node');
  const ranges = collection('networking.k8s.io/v1', 'ServiceCIDR');
  const network = await routedNetwork(directory, options, apiServer, signal);
  // A release without ServiceCIDRs tells a node only the addresses that are in use.
  const serviceRanges = (): string[] =>
    ranges.cache.list().length
      ? ranges.cache.list().flatMap(({ spec }) => spec.cidrs ?? [])
      : services.cache
          .list()
          .flatMap(({ spec }) => spec.clusterIPs?.filter((ip) => isIPv4(ip)).map((ip) => `${ip}/32`) ?? []);
  const sync = (): Promise<void> => network.sync(nodes.cache.list(), serviceRanges());
  await Promise.all([services, slices, ranges].map(({ cache }) => cache.synced()));
  // A machine that lacks a program or a right says so now, and not in a log.
  await network.sync([], []).catch((error) => network.close(true).then(() => Promise.reject(error)));
  return {
    triggers: [
      ...triggers,
      on(ranges, everything),
      on(nodes, ({ old, current }) => (deepEqual(placeOf(old), placeOf(current)) ? [] : everything())),
    ],
    reconcile: sync,
    variables: (pod) => serviceVariables(pod, services.cache.list()),
    hosts: () => [],
    resolver: resolverOf,
    close: network.close,
  };
}

export function startNetwork(environment: Environment, options: NetworkOptions): Promise<PodNetwork> {
  const eventSource = { component: 'kube-proxy', host: options.nodeName };
  return runController(environment, KUBE_PROXY, {
    name: 'kube-proxy',
    eventSource,
    setUp: (context) => setUp(context, options),
  });
}

// Where a pod, or a Service's pods, can really be reached.
import type { Pod, Service } from '../../api/generated/core-v1.ts';
import type { Address } from '../../api/service-map.ts';
import { isSimulatedPod } from '../../rules/simulated-pods.ts';
import type { ApiServer } from '../server.ts';

type Server = Pick<ApiServer, 'nodes' | 'loopback'>;

/** Undefined unless the pod really runs. The address of any other may be somebody else's on this machine's network. */
export async function liveAddress({ nodes }: Server, pod: Pod): Promise<string | undefined> {
  const { spec, status } = pod;
  if (isSimulatedPod(pod)) return undefined;
  const node =
    spec.nodeName && status.phase === 'Running' ? await nodes(spec.nodeName).catch(() => undefined) : undefined;
  return node?.isLive ? status.podIP : undefined;
}

/** One of the Service's ready pods, at random. `simulated` if it has some, but none that really runs. */
export async function chooseBackend(
  server: Server,
  { metadata }: Service,
  portName = '',
): Promise<Address | 'simulated' | undefined> {
  const { namespace, name } = metadata;
  const labelSelector = `kubernetes.io/service-name=${name}`;
  const { items } = await server.loopback
    .resource('discovery.k8s.io/v1', 'EndpointSlice')
    .list({ namespace, labelSelector });
  const ready = items.flatMap(({ ports, endpoints }) => {
    const port = ports?.find((each) => each.name === portName)?.port;
    return (endpoints ?? []).flatMap(({ conditions, targetRef }) =>
      port && conditions.ready !== false ? { port, name: targetRef?.name } : [],
    );
  });
  const first = Math.floor(Math.random() * ready.length);
  for (const { port, name } of [...ready.slice(first), ...ready.slice(0, first)]) {
    const pod = name ? await server.loopback.resource('v1', 'Pod').find({ namespace, name }) : undefined;
    const host = pod && (await liveAddress(server, pod));
    if (host) return { host, port };
  }
  return ready.length > 0 ? 'simulated' : undefined;
}

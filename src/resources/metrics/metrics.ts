// What metrics-server serves, read from the nodes at the moment of the request.
import type { Pod } from '../../api/generated/core-v1.ts';
import type { NodeMetrics, PodMetrics, Usage } from '../../api/metrics.ts';
import type { ContainerUsage, NodeApis } from '../../api/node-api.ts';
import type { KubeObject } from '../../api/object.ts';
import { formatQuantity, nanosOf } from '../../api/quantity.ts';
import { formatTime } from '../../api/time.ts';
import { type BuiltIn, type Column, defineResource, type RequestContext } from '../../registry/resource.ts';
import { nameColumn } from '../columns.ts';

const WINDOW = '15s';

const cores = (nanos: bigint): string => formatQuantity({ nanos, format: 'DecimalSI' });
const bytes = (nanos: bigint): string => formatQuantity({ nanos, format: 'BinarySI' });

function usageOf(parts: readonly ContainerUsage[]): Usage {
  const sum = (field: 'cpu' | 'memory'): bigint =>
    parts.reduce((all, part) => all + BigInt(Math.round(part[field])), 0n);
  return { cpu: cores(sum('cpu')), memory: bytes(sum('memory') * 1_000_000_000n) };
}

function sampleOf({ metadata: { name, namespace, labels } }: KubeObject, now: number): Omit<NodeMetrics, 'usage'> {
  const timestamp = formatTime(now);
  return { metadata: { name, namespace, labels, creationTimestamp: timestamp }, timestamp, window: WINDOW };
}

/** The usage of the running pods, by node. A node that cannot be asked is left out. */
async function measure(
  nodes: NodeApis,
  names: string[],
  pods: readonly Pod[],
): Promise<Map<string, [Pod, ContainerUsage[]][]>> {
  const running = new Map(names.map((name) => [name, [] as Pod[]]));
  for (const pod of pods) if (pod.status.phase === 'Running') running.get(pod.spec.nodeName ?? '')?.push(pod);
  const answers = await Promise.allSettled(
    [...running].map(async ([name, here]) => {
      const usages = await (await nodes(name)).usage(here);
      return [name, here.map((pod, index): [Pod, ContainerUsage[]] => [pod, usages[index] ?? []])] as const;
    }),
  );
  return new Map(answers.flatMap((answer) => (answer.status === 'fulfilled' ? [answer.value] : [])));
}

const named = ({ name }: RequestContext): string | undefined =>
  name ? `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}` : undefined;

function columns<T extends PodMetrics | NodeMetrics>(usages: (object: T) => Usage[]): Column<T>[] {
  const total = (object: T, name: string): bigint =>
    usages(object).reduce((all, each) => all + nanosOf(each[name]), 0n);
  return [
    nameColumn,
    { name: 'cpu', format: 'quantity', cell: (object) => cores(total(object, 'cpu')) },
    { name: 'memory', format: 'quantity', cell: (object) => bytes(total(object, 'memory')) },
    { name: 'Window', format: 'duration', cell: ({ window }) => window },
  ];
}

export function metricsResources(nodes: NodeApis): BuiltIn[] {
  const common = {
    group: 'metrics.k8s.io',
    version: 'v1beta1',
    singular: '',
    verbs: ['get', 'list'] as const,
    validate() {},
    validateUpdate() {},
  };
  const podMetrics = defineResource<PodMetrics>({
    ...common,
    kind: 'PodMetrics',
    plural: 'pods',
    collection: 'metrics.k8s.io/pods',
    namespaced: true,
    columns: columns(({ containers }) => containers.map(({ usage }) => usage)),
    computed: {
      async list(context) {
        const { client, namespace, now } = context;
        const { items } = await client.resource('v1', 'Pod').list({ namespace, fieldSelector: named(context) });
        const names = [...new Set(items.flatMap(({ spec }) => spec.nodeName ?? []))];
        const usages = new Map([...(await measure(nodes, names, items)).values()].flat());
        return items.flatMap((pod) => {
          const containers = usages.get(pod)?.map((each) => ({ name: each.name, usage: usageOf([each]) }));
          return containers?.length ? { ...sampleOf(pod, now), containers } : [];
        });
      },
    },
  });
  const nodeMetrics = defineResource<NodeMetrics>({
    ...common,
    kind: 'NodeMetrics',
    plural: 'nodes',
    collection: 'metrics.k8s.io/nodes',
    namespaced: false,
    columns: columns(({ usage }) => [usage]),
    computed: {
      async list(context) {
        const { client, now } = context;
        const { items } = await client.resource('v1', 'Node').list({ fieldSelector: named(context) });
        const names = items.map(({ metadata }) => metadata.name ?? '');
        const usages = await measure(nodes, names, (await client.resource('v1', 'Pod').list()).items);
        return items.flatMap((node) => {
          const pods = usages.get(node.metadata.name ?? '');
          return pods ? { ...sampleOf(node, now), usage: usageOf(pods.flatMap(([, usage]) => usage)) } : [];
        });
      },
    },
  });
  return [nodeMetrics, podMetrics];
}

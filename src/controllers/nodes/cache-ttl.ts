import { type Controller, on } from '../../client/controller.ts';
import { keysOf } from '../../client/indexes.ts';

const TTL = 'node.alpha.kubernetes.io/ttl';
const STEPS = [
  { nodes: 100, seconds: 0 },
  { nodes: 500, seconds: 15 },
  { nodes: 1000, seconds: 30 },
  { nodes: 2000, seconds: 60 },
];

/** Tells each kubelet how long it may cache Secrets and ConfigMaps: the larger the cluster, the longer. */
export const cacheTtlController: Controller = {
  name: 'ttl-controller',
  setUp({ collection }) {
    const nodes = collection('v1', 'Node');
    let count = 0;
    return {
      triggers: [
        on(nodes, ({ object, old, current }) => {
          count += Number(!old) - Number(!current);
          return keysOf([object]);
        }),
      ],
      async reconcile(name) {
        const node = nodes.cache.get(name);
        const seconds = String(STEPS.find((step) => count <= step.nodes)?.seconds ?? 300);
        if (node && node.metadata.annotations?.[TTL] !== seconds)
          await nodes.patch(node, { metadata: { annotations: { [TTL]: seconds } } });
      },
    };
  },
};

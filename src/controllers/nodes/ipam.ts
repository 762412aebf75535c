import { type Controller, on } from '../../client/controller.ts';
import { byPodCidr } from '../../client/indexes.ts';
import { podCidrFor } from '../../rules/pod-cidr.ts';

/** Gives a range of pod addresses to each Node that comes without one. */
export const nodeIpamController: Controller = {
  name: 'node-ipam-controller',
  setUp({ collection }) {
    const nodes = collection('v1', 'Node');
    let index = 0;
    return {
      triggers: [
        on(nodes, ({ object, current }) => {
          if (!current) index = 0;
          return object.spec.podCIDR ? [] : [object.metadata.name ?? ''];
        }),
      ],
      concurrency: 1,
      async reconcile(name) {
        const node = nodes.cache.get(name);
        if (!node || node.spec.podCIDR) return;
        while (nodes.cache.has(byPodCidr, podCidrFor(index))) index++;
        const podCIDR = podCidrFor(index);
        await nodes.patch(node, { spec: { podCIDR, podCIDRs: [podCIDR] } });
      },
    };
  },
};

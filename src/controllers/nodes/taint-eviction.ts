import type { Node, Pod, Taint } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import { type Controller, on } from '../../client/controller.ts';
import { byNode, keysOf } from '../../client/indexes.ts';
import { tolerates } from '../../rules/node-fit.ts';
import { disruption } from '../../rules/pod-status.ts';

const evicting = (node: Node | undefined): Taint[] =>
  node?.spec.taints?.filter(({ effect }) => effect === 'NoExecute') ?? [];

/** How many milliseconds the pod puts up with these taints. */
function patienceOf({ spec }: Pod, taints: readonly Taint[]): number {
  const seconds = taints.map((taint) => {
    const toleration = spec.tolerations?.find((each) => tolerates(each, taint));
    return toleration ? Number(toleration.tolerationSeconds ?? Infinity) : 0;
  });
  return Math.min(...seconds) * 1000;
}

export const taintEvictionController: Controller = {
  name: 'taint-eviction-controller',
  setUp({ collection, clock, events }) {
    const nodes = collection('v1', 'Node');
    const pods = collection('v1', 'Pod');
    /** When each pod that is to be evicted was first seen with its taints. */
    const since = new Map<string, number>();
    const taintsOn = (pod: Pod): Taint[] => evicting(nodes.cache.get(pod.spec.nodeName ?? ''));
    return {
      triggers: [
        on(nodes, ({ object, old, current }) =>
          deepEqual(evicting(old), evicting(current)) ? [] : keysOf(pods.cache.by(byNode, object.metadata.name)),
        ),
        on(pods, ({ object, current }) => {
          if (!current) since.delete(keyOf(object.metadata));
          return current && taintsOn(current).length > 0 ? keysOf([current]) : [];
        }),
      ],
      async reconcile(key) {
        const pod = pods.cache.get(key);
        if (!pod || pod.metadata.deletionTimestamp) return;
        const patience = patienceOf(pod, taintsOn(pod));
        const now = clock.now();
        if (patience === Infinity) {
          if (since.delete(key))
            events.normal(pods.reference(pod), 'TaintManagerEviction', `Cancelling deletion of Pod ${key}`);
          return;
        }
        const began = since.get(key) ?? now;
        since.set(key, began);
        if (began + patience > now) return { requeueAfter: began + patience - now };
        events.normal(pods.reference(pod), 'TaintManagerEviction', `Marking for deletion Pod ${key}`);
        const condition = disruption(
          pod,
          'DeletionByTaintManager',
          'Taint manager: deleting due to NoExecute taint',
          now,
        );
        await pods.patch(pod, { status: { conditions: [condition] } }, 'status');
        await pods.delete(pod);
      },
    };
  },
};

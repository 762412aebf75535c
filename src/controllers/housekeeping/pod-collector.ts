import type { Node, Pod } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import { type Controller, type ControllerContext, on, type Reconciler } from '../../client/controller.ts';
import { byNode, keysOf } from '../../client/indexes.ts';
import { isConditionTrue } from '../../rules/conditions.ts';
import { disruption, isPodTerminal } from '../../rules/pod-status.ts';

const MAX_ENDED = 12_500;
/** A node may only be registering again. */
const QUARANTINE_MS = 40_000;
const SURPLUS = 'surplus';

const isOutOfService = (node: Node | undefined): boolean =>
  !!node?.spec.taints?.some(({ key }) => key === 'node.kubernetes.io/out-of-service') &&
  !isConditionTrue(node.status.conditions, 'Ready');

function setUp({ collection, clock }: ControllerContext): Reconciler {
  const pods = collection('v1', 'Pod');
  const nodes = collection('v1', 'Node');
  /** Since when each pod's node has been missing. */
  const orphaned = new Map<string, number>();
  const ended = new Map<string, Pod>();

  const isOrphan = ({ spec }: Pod): boolean => !!spec.nodeName && !nodes.cache.get(spec.nodeName);
  /** It is being deleted, and no kubelet will see to that. */
  const isStuck = ({ metadata, spec }: Pod): boolean =>
    !!metadata.deletionTimestamp && (!spec.nodeName || isOutOfService(nodes.cache.get(spec.nodeName)));

  async function collect(pod: Pod, why?: string): Promise<void> {
    const conditions = why ? [disruption(pod, 'DeletionByPodGC', why, clock.now())] : undefined;
    const status = { phase: 'Failed', observedGeneration: pod.metadata.generation, conditions };
    if (!isPodTerminal(pod)) await pods.patch(pod, { status }, 'status');
    if (pod.metadata.deletionGracePeriodSeconds !== 0) await pods.delete(pod, { gracePeriodSeconds: 0 });
  }

  async function collectSurplus(): Promise<void> {
    const rank = ({ metadata, status }: Pod): string =>
      `${status.reason === 'Evicted' ? 0 : 1}${metadata.creationTimestamp}`;
    const all = [...ended.values()].sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
    for (const pod of all.slice(0, -MAX_ENDED)) await collect(pod);
  }

  return {
    triggers: [
      on(pods, ({ object, current }) => {
        const key = keyOf(object.metadata);
        if (current && isPodTerminal(current)) ended.set(key, current);
        else ended.delete(key);
        if (!current) orphaned.delete(key);
        return [
          ...(current && (isOrphan(current) || isStuck(current)) ? [key] : []),
          ...(ended.size > MAX_ENDED ? [SURPLUS] : []),
        ];
      }),
      on(nodes, ({ object, old, current }) =>
        old && current && !isOutOfService(current) ? [] : keysOf(pods.cache.by(byNode, object.metadata.name)),
      ),
    ],
    async reconcile(key) {
      if (key === SURPLUS) return collectSurplus();
      const pod = pods.cache.get(key);
      const now = clock.now();
      if (pod && isStuck(pod)) return collect(pod);
      if (!pod || !isOrphan(pod)) return void orphaned.delete(key);
      const since = orphaned.get(key) ?? now;
      orphaned.set(key, since);
      if (since + QUARANTINE_MS > now) return { requeueAfter: since + QUARANTINE_MS - now };
      return collect(pod, 'PodGC: node no longer exists');
    },
  };
}

export const podCollector: Controller = { name: 'pod-garbage-collector-controller', setUp };

import type { Pod } from '../../api/generated/core-v1.ts';
import { parseLabelQuery } from '../../api/label-query.ts';
import { meetsRequirement } from '../../api/label-selector.ts';
import { keyOf } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import { type Controller, on } from '../../client/controller.ts';
import { byNamespace } from '../../client/indexes.ts';
import type { History } from './behavior.ts';
import { Round } from './round.ts';

/** Metrics cannot be watched, so each autoscaler reads them this often. */
const PERIOD_MS = 15_000;

interface Memory extends History {
  uid?: string;
  selects?(pod: Pod): boolean;
}

export const autoscalerController: Controller = {
  name: 'horizontal-pod-autoscaler-controller',
  eventSource: { component: 'horizontal-pod-autoscaler' },
  setUp(context) {
    const autoscalers = context.collection('autoscaling/v2', 'HorizontalPodAutoscaler');
    const pods = context.collection('v1', 'Pod');
    const memories = new Map<string, Memory>();

    function select(memory: Memory, namespace: string | undefined, selector: string) {
      const terms = parseLabelQuery(selector);
      memory.selects = ({ metadata }) => terms.every((term) => meetsRequirement(term, metadata.labels));
      const selected = pods.cache.by(byNamespace, namespace).filter(memory.selects);
      const neighbours = autoscalers.cache.by(byNamespace, namespace).map(({ metadata }) => keyOf(metadata));
      const claimants = neighbours.filter((key) => selected.some((pod) => memories.get(key)?.selects?.(pod)));
      return { pods: selected, claimants };
    }

    return {
      triggers: [
        on(autoscalers, ({ old, current, object }) =>
          deepEqual(old?.spec, current?.spec) ? [] : [keyOf(object.metadata)],
        ),
      ],
      async reconcile(key) {
        const autoscaler = autoscalers.cache.get(key);
        if (!autoscaler) return void memories.delete(key);
        const { uid, namespace } = autoscaler.metadata;
        const known = memories.get(key);
        const history = known && known.uid === uid ? known : { uid, recommendations: [], changes: [] };
        memories.set(key, history);
        const reference = autoscalers.reference(autoscaler);
        const round = new Round(autoscaler, {
          context,
          reference,
          history,
          select: (selector) => select(history, namespace, selector),
        });
        await round.run();
        const latest = autoscalers.cache.get(key);
        if (latest && latest.metadata.uid === uid && !deepEqual(round.status, latest.status))
          await autoscalers.update({ ...latest, status: round.status }, 'status');
        return { requeueAfter: PERIOD_MS };
      },
    };
  },
};

import type { Pod } from '../../../api/generated/core-v1.ts';
import type { PodDisruptionBudget, PodDisruptionBudgetStatus } from '../../../api/generated/policy-v1.ts';
import { matchesSelector } from '../../../api/label-selector.ts';
import { keyOf } from '../../../api/object.ts';
import { formatTime } from '../../../api/time.ts';
import { deepEqual } from '../../../base/json.ts';
import { messageOf } from '../../../base/log.ts';
import {
  type Controller,
  type ControllerContext,
  type Outcome,
  on,
  type Reconciler,
} from '../../../client/controller.ts';
import { byNamespace, keysOf, selected } from '../../../client/indexes.ts';
import { yieldAfterScan } from '../../../client/yield-after-scan.ts';
import { findCondition } from '../../../rules/conditions.ts';
import { controllerOf } from '../../../rules/ownership.ts';
import { isPodActive } from '../../../rules/pod-status.ts';
import { replicaCounter } from './expected.ts';
import { concluding, isRelative, PATIENCE_MS, planStatus, unmanagedWarning } from './plan.ts';

/** Begins the key of a pod that is marked as about to be deleted. */
const MARKED = 'pod ';

function markedAt(pod: Pod | undefined): number | undefined {
  const mark = findCondition(pod?.status.conditions, 'DisruptionTarget');
  const counts = pod && mark?.status === 'True' && mark.reason !== 'TerminationByKubelet' && isPodActive(pod);
  return counts ? Date.parse(mark.lastTransitionTime ?? '') || 0 : undefined;
}

function setUp(context: ControllerContext): Reconciler {
  const { collection, clock, events } = context;
  const budgets = collection('policy/v1', 'PodDisruptionBudget');
  const pods = collection('v1', 'Pod');
  const countReplicas = replicaCounter(context);

  async function unmark(pod: Pod | undefined): Promise<Outcome> {
    const since = markedAt(pod);
    if (!pod || since === undefined) return;
    if (since + PATIENCE_MS > clock.now()) return { requeueAfter: since + PATIENCE_MS - clock.now() };
    const lifted = { type: 'DisruptionTarget', status: 'False', lastTransitionTime: formatTime(clock.now()) };
    await pods.patch(pod, { status: { conditions: [{ ...lifted, reason: null, message: null }] } }, 'status');
  }

  async function assess(budget: PodDisruptionBudget, members: readonly Pod[]): Promise<PodDisruptionBudgetStatus> {
    const subject = budgets.reference(budget);
    if (members.length === 0) events.normal(subject, 'NoPods', 'No matching pods found');
    if (!isRelative(budget)) return planStatus(budget, members, 0, clock.now());
    try {
      const replicas = await countReplicas(members);
      if (!members.every(controllerOf)) events.warning(subject, 'UnmanagedPods', unmanagedWarning(budget));
      return planStatus(budget, members, replicas, clock.now());
    } catch (error) {
      const why = messageOf(error);
      events.warning(
        subject,
        'CalculateExpectedPodCountFailed',
        `Failed to calculate the number of expected pods: ${why}`,
      );
      return concluding({ ...budget.status, disruptionsAllowed: 0 }, clock.now(), why);
    }
  }

  return {
    triggers: [
      on(budgets),
      on(pods, ({ object, current }) => {
        // As on upstream, a budget is not told of a pod whose labels have just left its selector.
        const selects = ({ spec }: PodDisruptionBudget): boolean =>
          matchesSelector(spec.selector, object.metadata.labels);
        const keys = keysOf(budgets.cache.by(byNamespace, object.metadata.namespace).filter(selects));
        return markedAt(current) === undefined ? keys : [...keys, `${MARKED}${keyOf(object.metadata)}`];
      }),
    ],
    async reconcile(key) {
      if (key.startsWith(MARKED)) return unmark(pods.cache.get(key.slice(MARKED.length)));
      const budget = budgets.cache.get(key);
      if (!budget) return;
      const members = selected(pods.cache, budget.metadata.namespace, budget.spec.selector);
      const status = await assess(budget, members);
      if (!deepEqual(status, budget.status)) await budgets.update({ ...budget, status }, 'status');
      await yieldAfterScan(context, members.length);
      const ends = Object.values(status.disruptedPods ?? {}).map(
        (time) => Date.parse(time) + PATIENCE_MS - clock.now(),
      );
      return ends.length > 0 ? { requeueAfter: Math.max(1000, Math.min(...ends)) } : {};
    },
  };
}

export const disruptionController: Controller = {
  name: 'disruption-controller',
  eventSource: { component: 'controllermanager' },
  setUp,
};

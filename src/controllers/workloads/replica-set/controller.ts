import type { Pod } from '../../../api/generated/core-v1.ts';
import { hasLabels } from '../../../api/label-selector.ts';
import { deepEqual } from '../../../base/json.ts';
import { messageOf } from '../../../base/log.ts';
import type { Change } from '../../../client/cache.ts';
import type { Collection } from '../../../client/collection.ts';
import { type Controller, type ControllerContext, on, type Reconciler } from '../../../client/controller.ts';
import { byOwner } from '../../../client/indexes.ts';
import { isNamespaceTerminating, isRace } from '../../../client/work-queue.ts';
import { controllerOf } from '../../../rules/ownership.ts';
import { isPodActive, isPodReady, readySince } from '../../../rules/pod-status.ts';
import { bySelector, Dependents, type Tie } from '../dependents.ts';
import { podControl, podFrom } from '../pod-control.ts';
import { ReplacementPace } from '../replacement-pace.ts';
import { type Failure, plan, planStatus, type Replicator } from './plan.ts';

const FACTS: ((pod: Pod) => unknown)[] = [
  isPodActive,
  isPodReady,
  readySince,
  ({ metadata }) => metadata.labels,
  ({ metadata }) => metadata.ownerReferences,
];

/** A reconcile reads every pod of the set, so a change that cannot alter its counts must not cause one. */
const altersCounts = ({ old, current }: Change<Pod>): boolean =>
  !old || !current || FACTS.some((fact) => !deepEqual(fact(old), fact(current)));

function replicate<T extends Replicator>(
  context: ControllerContext,
  sets: Collection<T>,
  tie: NoInfer<Tie<T, Pod>>,
): Reconciler {
  const { collection, clock } = context;
  const pods = collection('v1', 'Pod');
  const dependents = new Dependents(sets, pods, tie);
  const pace = new ReplacementPace(context, sets, dependents);
  const control = podControl(context, pods);

  function relativesOf(set: T): Pod[] {
    const owner = controllerOf(set);
    return owner ? sets.cache.by(byOwner, owner.uid).flatMap((sibling) => dependents.of(sibling)) : [];
  }

  async function report(set: T, active: Pod[], failure?: Failure): Promise<{ requeueAfter?: number }> {
    const { status, requeueAfter } = planStatus(set, active, failure, clock.now());
    if (!deepEqual(status, set.status)) await sets.update({ ...set, status }, 'status');
    return { requeueAfter };
  }

  return {
    triggers: [
      ...pace.triggers,
      on(sets),
      on(pods, (change) => (altersCounts(change) ? dependents.concerned(change) : [])),
    ],
    async reconcile(key) {
      const set = sets.cache.get(key);
      if (!set?.spec.template) return;
      const active = await dependents.claim(set, isPodActive);
      const actions = plan({ set, pods: active, relatives: () => relativesOf(set) }, clock.now());
      if (actions.create + actions.delete.length === 0) return report(set, active);
      const delay = actions.create > 0 ? pace.delayFor(set) : 0;
      if (delay > 0) return { requeueAfter: Math.min(delay, (await report(set, active)).requeueAfter ?? delay) };
      if (actions.create > 0) pace.noteRound(set);

      const owner = sets.reference(set);
      const remaining = (): Pod[] => dependents.of(set).filter(isPodActive);
      try {
        await control.create(owner, new Array(actions.create).fill(podFrom(owner, set.spec.template)));
        await control.delete(owner, actions.delete);
      } catch (error) {
        const reason = actions.create > 0 ? 'FailedCreate' : 'FailedDelete';
        if (isNamespaceTerminating(error)) return report(set, remaining());
        if (!isRace(error)) await report(set, remaining(), { reason, message: messageOf(error) });
        throw error;
      }
      return report(set, remaining());
    },
  };
}

export const replicaSetController: Controller = {
  name: 'replicaset-controller',
  setUp: (context) => replicate(context, context.collection('apps/v1', 'ReplicaSet'), { selects: bySelector }),
};

export const replicationController: Controller = {
  name: 'replicationcontroller-controller',
  eventSource: { component: 'replication-controller' },
  setUp: (context) =>
    replicate(context, context.collection('v1', 'ReplicationController'), {
      selects: ({ spec }, { metadata }) => hasLabels(spec.selector, metadata.labels),
    }),
};

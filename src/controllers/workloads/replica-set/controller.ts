import type { Pod } from '../../../api/generated/core-v1.ts';
import { hasLabels } from '../../../api/label-selector.ts';
import { deepEqual } from '../../../base/json.ts';
import { messageOf } from '../../../base/log.ts';
import type { Change } from '../../../client/cache.ts';
import type { Collection } from '../../../client/collection.ts';
import { type Controller, type ControllerContext, on, type Reconciler } from '../../../client/controller.ts';
import { byNode, byOwner } from '../../../client/indexes.ts';
import { isNamespaceTerminating, isRace } from '../../../client/work-queue.ts';
import { controllerOf } from '../../../rules/ownership.ts';
import { isPodActive, isPodReady, isPodTerminal, readySince } from '../../../rules/pod-status.ts';
import { bySelector, Dependents, type Tie } from '../dependents.ts';
import { podControl, podFrom } from '../pod-control.ts';
import { PodTrackers } from '../pod-trackers.ts';
import { ReplacementPace } from '../replacement-pace.ts';
import { type Failure, plan, planStatus } from './plan.ts';
import { ReplicaPodTracker, type Replicator, type Siblings, termsOf } from './pod-tracker.ts';

const FACTS: ((pod: Pod) => unknown)[] = [
  isPodActive,
  isPodTerminal,
  isPodReady,
  readySince,
  ({ metadata }) => metadata.labels,
  ({ metadata }) => metadata.ownerReferences,
];

/** Most changes to a pod mean nothing to its set. */
const altersCounts = ({ old, current }: Change<Pod>): boolean =>
  !old || !current || FACTS.some((fact) => !deepEqual(fact(old), fact(current)));

function replicate<T extends Replicator>(
  context: ControllerContext,
  sets: Collection<T>,
  tie: NoInfer<Tie<T, Pod>>,
  countsTerminating = false,
): Reconciler {
  const { collection, clock } = context;
  const pods = collection('v1', 'Pod');
  const dependents = new Dependents(sets, pods, tie);
  const pace = new ReplacementPace(context, sets, dependents);
  const control = podControl(context, pods);

  const trackers = new PodTrackers<T, ReplicaPodTracker>(sets, pods, {
    make: (set) => new ReplicaPodTracker(set, dependents.of(set), (pod) => tie.selects(set, pod)),
    termsOf,
  });

  function setsBeside(set: T | undefined): T[] {
    const owner = set && controllerOf(set);
    return owner ? sets.cache.by(byOwner, owner.uid) : [];
  }

  function siblingsOf(set: T): Siblings {
    const uids = setsBeside(set).map(({ metadata }) => metadata.uid);
    const counts = (pod: Pod): boolean => isPodActive(pod) && uids.includes(dependents.ownerOf(pod)?.metadata.uid);
    return { uids, countOn: (nodeName) => pods.cache.by(byNode, nodeName).filter(counts).length };
  }

  function noteCrowding(pod: Pod | undefined): void {
    if (!pod?.spec.nodeName) return;
    for (const set of setsBeside(dependents.ownerOf(pod))) trackers.find(set)?.recount(pod.spec.nodeName);
  }

  async function report(set: T, tracker: ReplicaPodTracker, failure?: Failure): Promise<{ requeueAfter?: number }> {
    const { status, requeueAfter } = planStatus(set, tracker, failure, clock.now());
    if (countsTerminating) status.terminatingReplicas = tracker.terminating.size;
    if (!deepEqual(status, set.status)) await sets.update({ ...set, status }, 'status');
    return { requeueAfter };
  }

  return {
    triggers: [
      ...trackers.triggers,
      on(pods, ({ old, current }) => {
        noteCrowding(old);
        noteCrowding(current);
        return [];
      }),
      ...pace.triggers,
      on(sets),
      on(pods, (change) => (altersCounts(change) ? dependents.concerned(change) : [])),
    ],
    async reconcile(key) {
      const set = sets.cache.get(key);
      if (!set?.spec.template) return;
      const tracker = trackers.of(set);
      await dependents.claimAfter(set, [...tracker.strays.values()], isPodActive);
      const actions = plan({ set, tracker, siblings: siblingsOf(set) }, clock.now());
      if (actions.create + actions.delete.length === 0) return report(set, tracker);
      const delay = actions.create > 0 ? pace.delayFor(set) : 0;
      if (delay > 0) return { requeueAfter: Math.min(delay, (await report(set, tracker)).requeueAfter ?? delay) };
      if (actions.create > 0) pace.noteRound(set);

      const owner = sets.reference(set);
      try {
        await control.create(owner, new Array(actions.create).fill(podFrom(owner, set.spec.template)));
        await control.delete(owner, actions.delete);
      } catch (error) {
        const reason = actions.create > 0 ? 'FailedCreate' : 'FailedDelete';
        if (isNamespaceTerminating(error)) return report(set, tracker);
        if (!isRace(error)) await report(set, tracker, { reason, message: messageOf(error) });
        throw error;
      }
      return report(set, tracker);
    },
  };
}

export const replicaSetController: Controller = {
  name: 'replicaset-controller',
  setUp: (context) =>
    replicate(
      context,
      context.collection('apps/v1', 'ReplicaSet'),
      { selects: bySelector },
      context.release.gates.DeploymentReplicaSetTerminatingReplicas,
    ),
};

export const replicationController: Controller = {
  name: 'replicationcontroller-controller',
  eventSource: { component: 'replication-controller' },
  setUp: (context) =>
    replicate(context, context.collection('v1', 'ReplicationController'), {
      selects: ({ spec }, { metadata }) => hasLabels(spec.selector, metadata.labels),
    }),
};

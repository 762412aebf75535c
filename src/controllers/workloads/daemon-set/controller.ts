import type { DaemonSet } from '../../../api/generated/apps-v1.ts';
import type { Node, Pod } from '../../../api/generated/core-v1.ts';
import { keyOf } from '../../../api/object.ts';
import { backOffDelay } from '../../../base/back-off.ts';
import { deepEqual } from '../../../base/json.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { type Controller, type ControllerContext, on, type Reconciler } from '../../../client/controller.ts';
import { templateHash } from '../../../rules/template-hash.ts';
import { withClusterFullCondition } from '../cluster-full.ts';
import { bySelector, Dependents } from '../dependents.ts';
import { History, REVISION_HASH } from '../history.ts';
import { BURST, podControl } from '../pod-control.ts';
import { PodTrackers } from '../pod-trackers.ts';
import { daemonPod, generationOf, targetOf } from './daemon-pod.ts';
import { type DaemonSetState, plan, planStatus } from './plan.ts';
import { DaemonPodTracker } from './pod-tracker.ts';

const RETRY = { firstMs: 1000, longestMs: 900_000 };

const termsOf = (node: Node | undefined): unknown => node && [node.metadata.labels, node.spec.taints];

function setUp(context: ControllerContext): Reconciler {
  const { collection, clock, events } = context;
  const sets = collection('apps/v1', 'DaemonSet');
  const pods = collection('v1', 'Pod');
  const nodes = collection('v1', 'Node');
  const dependents = new Dependents(sets, pods, { selects: bySelector });
  const trackers = new PodTrackers(sets, pods, {
    make: (set) => new DaemonPodTracker(set, nodes.cache.list(), dependents.of(set)),
    termsOf: (set) => [set.metadata.generation, generationOf(set)],
  });
  const control = podControl(context, pods);
  const history = new History(sets, collection('apps/v1', 'ControllerRevision'), {
    hashLabel: REVISION_HASH,
    hash: ({ spec }, collisionCount) => templateHash(context.release.schema, spec.template, collisionCount),
  });
  /** By set, generation and node. */
  const failures = new RecentMap<{ count: number; notBefore: number }>(10_000);

  /** How long a pod that has ended must be left. If no longer, it is announced as about to go. */
  function reprieve(set: DaemonSet, pod: Pod): number {
    const subject = sets.reference(set);
    const now = clock.now();
    const found = `daemon pod ${keyOf(pod.metadata)} on node ${targetOf(pod)}`;
    if (pod.status.phase === 'Succeeded') {
      events.normal(subject, 'SucceededDaemonPod', `Found succeeded ${found}, will try to delete it`);
      return 0;
    }
    const key = `${subject.uid} ${set.metadata.generation} ${targetOf(pod)}`;
    const streak = failures.ensure(key, () => ({ count: 0, notBefore: now }));
    if (streak.notBefore > now) return streak.notBefore - now;
    streak.count = now - streak.notBefore > RETRY.longestMs ? 1 : streak.count + 1;
    streak.notBefore = now + backOffDelay(RETRY, streak.count);
    events.warning(subject, 'FailedDaemonPod', `Found failed ${found}, will try to kill it`);
    return 0;
  }

  /** Resolves to the time until a failed pod may be replaced. */
  async function act(state: DaemonSetState): Promise<number> {
    const { set, hash } = state;
    const actions = plan(state, clock.now());
    const waits = actions.ended.map((pod) => reprieve(set, pod));
    await control.delete(sets.reference(set), [
      ...actions.ended.filter((_, index) => !waits[index]),
      ...actions.delete,
    ]);
    await control.create(
      sets.reference(set),
      actions.create.slice(0, BURST).map((name) => daemonPod(set, hash, name)),
    );
    return Math.min(...waits.filter(Boolean));
  }

  return {
    triggers: [
      ...trackers.triggers,
      on(sets),
      on(pods, (change) => dependents.concerned(change)),
      on(nodes, ({ object, old, current }) => {
        if (deepEqual(termsOf(old), termsOf(current))) return [];
        const all = sets.cache.list();
        for (const set of all) trackers.find(set)?.putNode(object.metadata.name ?? '', current);
        return all.map(({ metadata }) => keyOf(metadata));
      }),
      history.trigger,
    ],
    async reconcile(key) {
      const set = sets.cache.get(key);
      if (!set || set.metadata.deletionTimestamp) return;
      const tracker = trackers.of(set);
      const { all, latest, collisionCount } = await history.record(set);
      const hashOf = ({ metadata }: { metadata: Pod['metadata'] }): string => metadata.labels?.[REVISION_HASH] ?? '';
      await dependents.claimAfter(set, [...tracker.strays.values()]);
      const state = { set, hash: hashOf(latest), tracker };
      const [acted] = await Promise.allSettled([act(state)]);

      const planned = planStatus(state, clock.now());
      const status = {
        ...planned.status,
        collisionCount,
        conditions: withClusterFullCondition(set.status.conditions, acted, clock.now()),
      };
      if (!deepEqual(status, set.status)) await sets.update({ ...set, status }, 'status');
      if (acted.status === 'rejected') throw acted.reason;
      const old = all.slice(0, -1);
      const unused = old.filter((revision) => !tracker.hasRevision(hashOf(revision)));
      // Old revisions that pods still have use up the limit too.
      await history.prune(unused, (set.spec.revisionHistoryLimit ?? 0) - (old.length - unused.length));
      const requeueAfter = Math.min(planned.requeueAfter ?? Infinity, acted.value);
      return requeueAfter < Infinity ? { requeueAfter } : {};
    },
  };
}

export const daemonSetController: Controller = { name: 'daemonset-controller', setUp };

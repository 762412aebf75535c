import type { StatefulSet } from '../../../api/generated/apps-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { hasLabels } from '../../../api/label-selector.ts';
import { keyOf } from '../../../api/object.ts';
import { deepEqual } from '../../../base/json.ts';
import { messageOf } from '../../../base/log.ts';
import { TimeSlice } from '../../../base/time-slice.ts';
import { type Controller, type ControllerContext, on, type Reconciler } from '../../../client/controller.ts';
import { byNamespace } from '../../../client/indexes.ts';
import { isRace } from '../../../client/work-queue.ts';
import { isPodTerminal } from '../../../rules/pod-status.ts';
import { claimKeysOf } from '../../../rules/volumes.ts';
import { withClusterFullCondition } from '../cluster-full.ts';
import { bySelector, Dependents } from '../dependents.ts';
import { History } from '../history.ts';
import { inBatches } from '../pod-control.ts';
import { PodTrackers } from '../pod-trackers.ts';
import { ReplacementPace } from '../replacement-pace.ts';
import {
  claimOwners,
  claimsOf,
  identityLabels,
  isWanted,
  mountsItsClaims,
  ordinalOf,
  revisionHash,
  volumesOf,
} from './members.ts';
import { plan, planStatus, type StatefulSetState } from './plan.ts';
import { StatefulPodTracker } from './pod-tracker.ts';

const selects = (set: StatefulSet, pod: Pod): boolean => bySelector(set, pod) && ordinalOf(set, pod) !== undefined;

function setUp(context: ControllerContext): Reconciler {
  const { collection, clock, events } = context;
  const sets = collection('apps/v1', 'StatefulSet');
  const pods = collection('v1', 'Pod');
  const claims = collection('v1', 'PersistentVolumeClaim');
  const dependents = new Dependents(sets, pods, { selects });
  const pace = new ReplacementPace(context, sets, dependents);
  const trackers = new PodTrackers(sets, pods, {
    make: (set) => new StatefulPodTracker(set, dependents.of(set)),
    termsOf: ({ metadata }) => metadata.generation,
  });
  const history = new History(sets, collection('apps/v1', 'ControllerRevision'), {
    hashLabel: 'controller.kubernetes.io/hash',
    hash: revisionHash,
  });

  async function reporting(
    set: StatefulSet,
    verb: 'Create' | 'Update' | 'Delete',
    what: string,
    write: Promise<unknown>,
  ): Promise<void> {
    const subject = sets.reference(set);
    const story = `${verb.toLowerCase()} ${what} in StatefulSet ${set.metadata.name}`;
    try {
      await write;
    } catch (error) {
      if (!isRace(error)) events.warning(subject, `Failed${verb}`, `${story} failed error: ${messageOf(error)}`);
      throw error;
    }
    events.normal(subject, `Successful${verb}`, `${story} ${what.startsWith('Claim') ? 'success' : 'successful'}`);
  }

  async function createClaims(set: StatefulSet, { metadata: { name } }: Pod): Promise<void> {
    for (const claim of claimsOf(set, name)) {
      if (!claims.cache.get(keyOf(claim.metadata)))
        await reporting(set, 'Create', `Claim ${claim.metadata.name} Pod ${name}`, claims.create(claim));
    }
  }

  const storedClaims = (set: StatefulSet, pod: Pod) =>
    claimsOf(set, pod.metadata.name).flatMap(({ metadata }) => claims.cache.get(keyOf(metadata)) ?? []);

  async function create(set: StatefulSet, pod: Pod): Promise<void> {
    // A claim that is going, or that went with an earlier pod of this name, has to be gone first.
    const isSpent = storedClaims(set, pod).some(
      ({ metadata }) =>
        metadata.deletionTimestamp ||
        metadata.ownerReferences?.some(({ kind, name }) => kind === 'Pod' && name === pod.metadata.name),
    );
    if (isSpent) return;
    await createClaims(set, pod);
    await reporting(set, 'Create', `Pod ${pod.metadata.name}`, pods.create(pod));
  }

  /** Restores a pod's labels and claims, and gives the claims the owners that the retention policy calls for. */
  async function maintain(set: StatefulSet, pod: Pod): Promise<void> {
    if (isWanted(set, pod) && !mountsItsClaims(set, pod)) return;
    const labels = identityLabels(set, ordinalOf(set, pod) ?? 0);
    if (pod.status.phase === 'Pending' && !pod.metadata.deletionTimestamp) await createClaims(set, pod);
    const writes: Promise<unknown>[] = storedClaims(set, pod).flatMap((claim) => {
      const ownerReferences = claimOwners(set, pod, claim);
      const isRight = deepEqual(ownerReferences, claim.metadata.ownerReferences ?? []);
      return isRight ? [] : claims.update({ ...claim, metadata: { ...claim.metadata, ownerReferences } });
    });
    if (!hasLabels(labels, pod.metadata.labels)) writes.push(pods.patch(pod, { metadata: { labels } }));
    const updating = Promise.all(writes);
    const isNews = writes.length > 0 && isWanted(set, pod) && pod.status.phase === 'Running';
    await (isNews ? reporting(set, 'Update', `Pod ${pod.metadata.name}`, updating) : updating);
  }

  async function remount(set: StatefulSet, pod: Pod): Promise<void> {
    await createClaims(set, pod);
    const spec = { ...pod.spec, volumes: volumesOf(set, pod.metadata.name, pod.spec) };
    await reporting(set, 'Update', `Pod ${pod.metadata.name}`, pods.update({ ...pod, spec }));
  }

  /** Resolves to the time until a rejected pod may be replaced, if that is not yet. */
  async function act(state: StatefulSetState): Promise<number> {
    const { set, tracker } = state;
    if (set.metadata.deletionTimestamp) return Infinity;
    // Before any pod goes, so that its claims go with it.
    const slice = new TimeSlice();
    for (const [name, pod] of [...tracker.unchecked]) {
      if (slice.isSpent) await slice.renew();
      // A change to a claim leads only to the pods that mount it, so any other is looked at every time.
      if (tracker.unchecked.get(name) === pod && mountsItsClaims(set, pod) && selects(set, pod))
        tracker.unchecked.delete(name);
      await maintain(set, pod).catch((error) => {
        tracker.recheck(name);
        throw error;
      });
    }
    const actions = plan(state, clock.now());
    const delay = pace.delayFor(set);
    if (delay === 0 && actions.create.length > 0) pace.noteRound(set);
    await inBatches(context, delay > 0 ? [] : actions.create, (pod) => create(set, pod), 1);
    // Meanwhile the rejected pod stays, to show why.
    const doomed = actions.delete.filter((pod) => delay === 0 || !isPodTerminal(pod));
    await inBatches(context, doomed, (pod) => reporting(set, 'Delete', `Pod ${pod.metadata.name}`, pods.delete(pod)));
    await inBatches(context, actions.remount, (pod) => remount(set, pod));
    return delay || Infinity;
  }

  return {
    triggers: [
      ...trackers.triggers,
      on(claims, ({ object }) => {
        for (const pod of pods.cache.by(claimKeysOf, keyOf(object.metadata)))
          trackers.holding(pod)?.recheck(pod.metadata.name ?? '');
        return [];
      }),
      ...pace.triggers,
      on(sets),
      on(pods, (change) => dependents.concerned(change)),
      // As on upstream, a revision that is deleted or disowned is not missed until the next change.
      on(claims, ({ object: { metadata }, current }) =>
        (current ? [] : sets.cache.by(byNamespace, metadata.namespace))
          .filter((set) => metadata.name?.includes(`-${set.metadata.name}-`))
          .map((set) => keyOf(set.metadata)),
      ),
    ],
    async reconcile(key) {
      const set = sets.cache.get(key);
      if (!set) return;
      const tracker = trackers.of(set);
      const { all, latest: update, collisionCount = 0 } = await history.record(set);
      const current = all.find(({ metadata }) => metadata.name === set.status.currentRevision) ?? update;
      await dependents.claimAfter(set, [...tracker.unchecked.values()]);
      const state = { set, tracker, current, update };
      const [acted] = await Promise.allSettled([act(state)]);

      const planned = planStatus(state, clock.now());
      const status = {
        ...planned.status,
        collisionCount,
        conditions: withClusterFullCondition(set.status.conditions, acted, clock.now()),
      };
      if (!deepEqual(status, set.status)) await sets.update({ ...set, status }, 'status');
      const live = new Set([status.currentRevision, status.updateRevision]);
      await history.prune(
        all.filter(({ metadata }) => !live.has(metadata.name) && tracker.countOf(metadata.name).all === 0),
        set.spec.revisionHistoryLimit ?? 0,
      );
      if (acted.status === 'rejected') throw acted.reason;
      const requeueAfter = Math.min(planned.requeueAfter ?? Infinity, acted.value);
      return requeueAfter < Infinity ? { requeueAfter } : {};
    },
  };
}

export const statefulSetController: Controller = { name: 'statefulset-controller', setUp };

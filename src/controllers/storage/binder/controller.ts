import type { PersistentVolume, PersistentVolumeClaim } from '../../../api/generated/core-v1.ts';
import { keyOf } from '../../../api/object.ts';
import { deepEqual } from '../../../base/json.ts';
import type { Indexer } from '../../../client/cache.ts';
import { type Controller, type ControllerContext, on, type Reconciler } from '../../../client/controller.ts';
import { keysOf } from '../../../client/indexes.ts';
import { isPodTerminal } from '../../../rules/pod-status.ts';
import { byClaimRef, claimedBy, freeByClass } from '../../../rules/volume-match.ts';
import {
  annotated,
  annotationOf,
  BIND_COMPLETED,
  BOUND_BY_CONTROLLER,
  claimKeysOf,
  storageClassOf,
} from '../../../rules/volumes.ts';
import { planClaim } from './claim-plan.ts';
import { ensureRecycler, volumesRecycledBy } from './recycler.ts';
import { planRecycled, planVolume } from './volume-plan.ts';

const byVolumeName: Indexer<PersistentVolumeClaim> = ({ spec }) => (spec.volumeName ? [spec.volumeName] : []);
const seekingByClass: Indexer<PersistentVolumeClaim> = (claim) =>
  claim.spec.volumeName ? [] : [storageClassOf(claim) ?? ''];

function boundStatus({ status }: PersistentVolumeClaim, volume: PersistentVolume): PersistentVolumeClaim['status'] {
  const { accessModes, capacity, volumeAttributesClassName } = volume.spec;
  // Once it is bound, its capacity and attributes are for a resizer to report.
  if (status.phase === 'Bound') return { ...status, accessModes };
  const storage = annotationOf(volume, 'volume.alpha.kubernetes.io/pre-resize-capacity');
  const current = {
    capacity: storage ? { storage } : capacity,
    currentVolumeAttributesClassName: volumeAttributesClassName,
  };
  return { ...status, ...current, phase: 'Bound', accessModes };
}

function setUp({ collection, events }: ControllerContext): Reconciler {
  const claims = collection('v1', 'PersistentVolumeClaim');
  const volumes = collection('v1', 'PersistentVolume');
  const classes = collection('storage.k8s.io/v1', 'StorageClass');
  const pods = collection('v1', 'Pod');
  const users = (key: string) => pods.cache.by(claimKeysOf, key).filter((pod) => !isPodTerminal(pod));

  async function setPhase(volume: PersistentVolume, phase: string, message?: string): Promise<void> {
    if (volume.status.phase !== phase)
      await volumes.update({ ...volume, status: { ...volume.status, phase, message } }, 'status');
  }

  /** The volume goes first: if two claims race for it, the loser has changed nothing. */
  async function bind(original: PersistentVolumeClaim, volume: PersistentVolume): Promise<void> {
    const claimed = claimedBy(volume, original);
    await setPhase(claimed === volume ? volume : await volumes.update(claimed), 'Bound');
    let claim = original;
    if (annotationOf(claim, BIND_COMPLETED) === undefined) {
      const marks = { [BIND_COMPLETED]: 'yes', ...(!claim.spec.volumeName && { [BOUND_BY_CONTROLLER]: 'yes' }) };
      claim = await claims.update(
        annotated({ ...claim, spec: { ...claim.spec, volumeName: volume.metadata.name } }, marks),
      );
    }
    const status = boundStatus(claim, volume);
    if (!deepEqual(status, claim.status)) await claims.update({ ...claim, status }, 'status');
  }

  async function reconcileClaim(key: string, claim: PersistentVolumeClaim): Promise<void> {
    const { volumeName: name = '' } = claim.spec;
    const isBound = name && claim.status.phase === 'Bound';
    const plan = planClaim({
      claim,
      named: volumes.cache.get(name) ?? (isBound ? await volumes.api.find({ name }) : undefined),
      naming: volumes.cache.by(byClaimRef, key),
      free: () => volumes.cache.by(freeByClass, storageClassOf(claim)),
      classes: classes.cache.list(),
      waitingPods: () => users(key).flatMap(({ metadata, spec }) => (spec.nodeName ? [] : (metadata.name ?? []))),
    });
    if ('bind' in plan) return bind(claim, plan.bind);
    if ('lost' in plan) {
      if (claim.status.phase === 'Lost') return;
      const { accessModes: _, capacity: __, currentVolumeAttributesClassName: ___, ...rest } = claim.status;
      await claims.update({ ...claim, status: { ...rest, phase: 'Lost' } }, 'status');
    } else if (plan.update) await claims.update(plan.update);
    const notice = 'lost' in plan ? plan.lost : plan.notice;
    if (notice) events[notice[0]](claims.reference(claim), notice[1], notice[2]);
  }

  async function reconcileVolume(volume: PersistentVolume): Promise<void> {
    const { claimRef } = volume.spec;
    const key = keyOf(claimRef ?? {});
    let claim = claims.cache.get(key);
    // Releasing can destroy data, so the cache's word that the claim has gone is not enough.
    if (claimRef?.uid && claimRef.name && claim?.metadata.uid !== claimRef.uid) claim = await claims.api.find(claimRef);
    const step = planVolume(volume, claim, users(key).length > 0);
    const recycler = step.erase ? await ensureRecycler(pods, volume) : undefined;
    const plan = recycler ? planRecycled(volume, recycler) : step;
    if (plan.phase === volume.status.phase) return;
    if (plan.phase) await setPhase(volume, plan.phase, plan.message);
    if (plan.update) await volumes.update(plan.update);
    if (plan.update && recycler) await pods.delete(recycler);
    if (plan.delete) await volumes.delete(volume);
    for (const [type, reason, message] of plan.notices ?? []) events[type](volumes.reference(volume), reason, message);
  }

  const seeking = (className: string): string[] => keysOf(claims.cache.by(seekingByClass, className));
  const withVolumes = (key: string): string[] => [key, ...keysOf(volumes.cache.by(byClaimRef, key))];
  return {
    // A claim's key has a slash, and a volume's has none.
    triggers: [
      on(claims, ({ object }) => withVolumes(keyOf(object.metadata))),
      on(volumes, ({ object, current }) => [
        keyOf(object.metadata),
        ...byClaimRef(object),
        ...keysOf(claims.cache.by(byVolumeName, object.metadata.name)),
        ...(current ? freeByClass(current).flatMap(seeking) : []),
      ]),
      on(classes, ({ object }) => [keyOf(object.metadata), ''].flatMap(seeking)),
      on(pods, ({ object, old, current }) =>
        old && current && !isPodTerminal(current)
          ? []
          : [...claimKeysOf(object).flatMap(withVolumes), ...volumesRecycledBy(object)],
      ),
    ],
    // One at a time, so that claims do not all reach for the same volume.
    concurrency: 1,
    async reconcile(key) {
      const claim = claims.cache.get(key);
      const volume = volumes.cache.get(key);
      if (claim) await reconcileClaim(key, claim);
      if (volume) await reconcileVolume(volume);
    },
  };
}

export const binderController: Controller = {
  name: 'persistentvolume-binder-controller',
  eventSource: { component: 'persistentvolume-controller' },
  setUp,
};

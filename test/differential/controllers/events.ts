// Which Events a settled state is sure to have. The rest tell of states on the way, which a controller may not have seen.
import { matchesSelector } from '../../../src/api/label-selector.ts';

/** The words of a write that lost a race, and was made again. */
const LOST_RACE =
  /the object has been modified|already exists|Precondition failed|cache is out of date|(pods|endpoints) "[^"]*" not found/;

const podsIn = (objects) => objects.filter(({ kind }) => kind === 'Pod');

const isAwaited = (claim, objects) =>
  podsIn(objects).some(
    ({ metadata, spec, status }) =>
      !spec.nodeName &&
      status.phase === 'Pending' &&
      spec.volumes?.some(
        (volume) =>
          (volume.persistentVolumeClaim?.claimName ?? `${metadata.name}-${volume.name}`) === claim.metadata.name,
      ),
  );

const membersOf = (budget, objects) =>
  podsIn(objects).filter(({ metadata }) => matchesSelector(budget.spec.selector, metadata.labels));

const isUnmanaged = ({ metadata }) => !metadata.ownerReferences?.some(({ controller }) => controller);
const isShare = ({ spec }) => spec.maxUnavailable !== undefined || typeof spec.minAvailable === 'string';
const isFailing = ({ status }) => status.conditions?.some(({ reason }) => reason === 'SyncFailed');
const isStaying = ({ metadata }) => !metadata.deletionTimestamp;

/** By reason, the state that such an Event tells of. It is compared for as long as its subject is in that state. */
const STATES = {
  Scheduled: ({ spec }) => spec.nodeName,
  FailedScheduling: ({ spec }) => !spec.nodeName,
  WaitForFirstConsumer: (claim, objects) => claim.status.phase === 'Pending' && !isAwaited(claim, objects),
  WaitForPodScheduled: (claim, objects) => claim.status.phase === 'Pending' && isAwaited(claim, objects),
  NoPods: (budget, objects) => membersOf(budget, objects).length === 0,
  UnmanagedPods: (budget, objects) =>
    isShare(budget) && !isFailing(budget) && membersOf(budget, objects).some(isUnmanaged),
  CalculateExpectedPodCountFailed: isFailing,
  // A Job that is deleted in the foreground may or may not be there to see its pods end.
  Completed: isStaying,
  BackoffLimitExceeded: isStaying,
};

export function isCertain({ involvedObject, reportingComponent, reason, message }, objects) {
  // Both servers have our nodes.
  if (reportingComponent === 'kubelet' || LOST_RACE.test(message)) return false;
  // The API server's own repairs can come between the two writes that make a Service.
  if (reportingComponent === 'ipallocator-repair-controller') return false;
  const subject = objects.find(({ metadata }) => metadata.uid === involvedObject.uid);
  return !STATES[reason] || (subject !== undefined && Boolean(STATES[reason](subject, objects)));
}

// Waits until a step has had all its consequences. Some come on timers, which no queue's length shows.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { pathOf } from './kinds.ts';
import { idleWatcher } from './quiescence.ts';
import { viewOf } from './view.ts';

/** Jobs gather their pods' changes for a second, slices retry after one, and the scheduler looks at claims that often. */
const BATCH_MS = 1200;
const BATCHED_KINDS = ['Job', 'Service', 'PersistentVolumeClaim'];
/** Long enough for a write that lost a race to be tried again several times. */
const RETRY_MS = 200;
/** The longest that a namespace is left between two sweeps, when its pods have a grace period of a second. */
const SWEEP_MS = 9000;
/** No generated Job outlives a second failure, so none backs off for longer. */
const BACK_OFF_MS = 11_000;
/** How often upstream looks for pods that are being deleted and have no node to end them. */
const POD_COLLECTION_MS = 21_000;
/** The longest that Coracle's scheduler makes a pod wait that has often failed to fit. */
const RESCHEDULE_MS = 10_000;

const isUnplaced = ({ kind, spec, status }) => kind === 'Pod' && !spec.nodeName && status.phase === 'Pending';
const isStranded = (object) => isUnplaced(object) && object.metadata.deletionTimestamp;

const isUncounted = ({ kind, metadata, status }) =>
  kind === 'Pod' && status.phase === 'Failed' && metadata.finalizers?.includes('batch.kubernetes.io/job-tracking');

const isBackingOff = (job, before) =>
  job.status.failed > (before.find(({ metadata }) => metadata.uid === job.metadata.uid)?.status.failed ?? 0) &&
  !job.status.conditions?.some(({ type }) => type === 'Failed');

/** The longest timer that may be running for these objects, which were `before` at the last look. */
function lullFor(objects, before) {
  if (objects.some(isStranded)) return POD_COLLECTION_MS;
  if (objects.some((each) => (each.kind === 'Job' ? isBackingOff(each, before) : isUncounted(each))))
    return BACK_OFF_MS;
  if (objects.some(({ kind, metadata }) => kind === 'Namespace' && metadata.deletionTimestamp)) return SWEEP_MS;
  return objects.some(({ kind }) => BATCHED_KINDS.includes(kind)) ? BATCH_MS : RETRY_MS;
}

/** Upstream's binder notices most changes only when it goes over everything, four times a minute. A write brings that on. */
async function hurryBinder(api, objects) {
  const volumesAndClaims = objects.filter(({ kind }) => kind.startsWith('PersistentVolume'));
  if (volumesAndClaims.every(({ status }) => status.phase === 'Bound')) return;
  const patch = { metadata: { annotations: { hurried: String(Date.now()) } } };
  for (const { kind, metadata } of volumesAndClaims)
    await api.quiet.patch(pathOf(api, kind, metadata.name), 'merge', patch);
}

function upstreamPace(server) {
  const idle = idleWatcher(server);
  return {
    idle,
    async pass(ms, api, objects) {
      await hurryBinder(api, objects);
      await sleep(ms);
    },
  };
}

const coraclePace = (server) => ({
  idle: () => server.settled(),
  // At least a second, so that what two steps made differs in age.
  pass: (ms, _, objects) => server.clock.advance(Math.max(ms, objects.some(isUnplaced) ? RESCHEDULE_MS : 1000)),
});

const paces = new WeakMap();

/** Resolves to what `read` gives, once that is the same at two idle moments with every timer run out between them. */
export async function settle(api, { side, server }, read, before) {
  if (!paces.has(server)) paces.set(server, side === 'upstream' ? upstreamPace(server) : coraclePace(server));
  const { idle, pass } = paces.get(server);
  await idle();
  let earlier = before;
  for (let objects = await read(); ; ) {
    await pass(lullFor(objects, earlier), api, objects);
    await idle();
    earlier = objects;
    objects = await read();
    if (isDeepStrictEqual(viewOf(objects), viewOf(earlier))) return objects;
  }
}

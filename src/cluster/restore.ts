import { badRequest, StatusError } from '../api/status.ts';
import { shortVersion } from '../api/version.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { deepEqual } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { TimeSlice } from '../base/time-slice.ts';
import { decodeImage, type Image } from '../storage/image.ts';
import { placeOf, type Write } from '../storage/journal.ts';
import type { LocalStore } from '../storage/local-store.ts';
import type { StallableStore } from '../storage/stallable.ts';
import { atRevision } from '../storage/store.ts';
import type { Components } from './components.ts';
import { imageIn, snapshotCheck } from './stored-objects.ts';

const isSame = ({ object: old }: Write, { object }: Write): boolean =>
  old === object || Boolean(old && object && deepEqual(atRevision(old, 0), atRevision(object, 0)));

/**
 * Writes what differs, all of it or none. Revisions only ever go forward, so a restored object that had changed gets a
 * new one. An object with a time to live has as long left at `now` as it had in the image.
 */
export async function overwrite(
  store: LocalStore,
  { time, contents }: Image,
  now: number,
): Promise<[now: Write, before?: Write][]> {
  const changes: [Write, Write?][] = [];
  await store.writeAll(async (rows) => {
    const slice = new TimeSlice();
    const present = new Map(rows.map((write) => [placeOf(write), write]));
    for (const wanted of contents) {
      const old = present.get(placeOf(wanted));
      present.delete(placeOf(wanted));
      const expiresAt = wanted.expiresAt && now + Math.max(1000, wanted.expiresAt - time);
      if (!old || !isSame(old, wanted)) changes.push([{ ...wanted, expiresAt }, old]);
      if (slice.isSpent) await slice.renew();
    }
    for (const old of present.values()) changes.push([{ collection: old.collection, key: old.key }, old]);
    return changes.map(([write]) => write);
  });
  return changes;
}

/** Requests wait while the objects are replaced, and every client's watch ends with 410. */
async function restoreObjects(
  { registry, clock }: ApiServer,
  gate: StallableStore,
  store: LocalStore,
  image: Image,
): Promise<void> {
  const followers = await Promise.all(
    registry.catalog.all.flatMap(({ collection, follow }) =>
      follow ? follow().then((follower) => ({ collection, follower })) : [],
    ),
  );
  const reopen = gate.stall();
  try {
    gate.breakWatches();
    for (const [{ collection, key }, old] of await overwrite(store, image, clock.now())) {
      for (const { follower } of followers.filter((each) => each.collection === collection))
        follower.changed(await store.get(collection, key), old?.object);
    }
    gate.breakWatches();
    store.compact(store.revision);
  } finally {
    reopen();
  }
}

export interface Snapshots {
  take(): Image;
  read(file: Buffer): Promise<Image>;
  restore(image: Image): Promise<void>;
  /** Waits for a restore that is under way, and refuses any more. */
  close(): Promise<unknown>;
}

/** Restores take turns. The workers are stopped for each, so that nothing they remember outlives it. */
export function snapshotsOf(
  server: ApiServer,
  gate: StallableStore,
  local: LocalStore | undefined,
  components: Components,
  saveEpoch: () => Promise<void>,
  repair: (image: Image, hasMovedUp: boolean) => Promise<void>,
): Snapshots {
  let turn: Promise<unknown> = Promise.resolve();
  let closed = false;
  const { release } = server.registry;
  function store(): LocalStore {
    if (!local) throw badRequest('the etcd store has no snapshots: use etcdctl snapshot');
    if (closed) throw new StatusError(503, 'ServiceUnavailable', 'the cluster has stopped');
    return local;
  }
  async function restore(given: Image): Promise<void> {
    const target = store();
    const image = await imageIn(release, given).catch((error) => Promise.reject(badRequest(messageOf(error))));
    const { workers } = components;
    await components.stop(false);
    try {
      await workers?.settled();
      server.random.advancePast(image.epoch);
      await saveEpoch();
      await restoreObjects(server, gate, target, image);
      await repair(image, image !== given);
    } finally {
      await components.start();
    }
  }
  return {
    take: () => ({
      time: server.clock.now(),
      epoch: server.random.epoch,
      kubernetesVersion: shortVersion(release.version),
      contents: store().contents(),
    }),
    read: (file) => decodeImage(file, snapshotCheck),
    restore(image) {
      const done = turn.then(() => restore(image));
      turn = done.catch(() => {});
      return done;
    },
    close() {
      closed = true;
      return turn;
    },
  };
}

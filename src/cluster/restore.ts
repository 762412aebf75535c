import { badRequest, StatusError } from '../api/status.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { deepEqual } from '../base/json.ts';
import type { Image } from '../storage/image.ts';
import type { Write } from '../storage/journal.ts';
import type { LocalStore } from '../storage/local-store.ts';
import type { StallableStore } from '../storage/stallable.ts';
import { atRevision, revisionOf } from '../storage/store.ts';
import type { Crew } from './crew.ts';

const placeOf = ({ collection, key }: Write): string => `${collection} ${key}`;

/** Writes what differs. Revisions only ever go forward, so a restored object that had changed gets a new one. */
export async function overwrite(store: LocalStore, { time, contents }: Image): Promise<[now: Write, before?: Write][]> {
  const present = new Map(store.contents().map((write) => [placeOf(write), write]));
  const changes: [Write, Write?][] = [];
  for (const wanted of contents) {
    const old = present.get(placeOf(wanted));
    present.delete(placeOf(wanted));
    const isSame =
      old?.object &&
      wanted.object &&
      (old.object === wanted.object || deepEqual(atRevision(old.object, 0), atRevision(wanted.object, 0)));
    if (!isSame) changes.push([wanted, old]);
  }
  for (const old of present.values()) changes.push([{ ...old, object: undefined }, old]);
  await Promise.all(
    changes.map(([{ collection, key, object, expiresAt }, old]) => {
      const [expected, ttlSeconds] = [revisionOf(old?.object), expiresAt && Math.max(1, (expiresAt - time) / 1000)];
      return object
        ? store.put(collection, key, object, { expected, ttlSeconds })
        : store.delete(collection, key, expected);
    }),
  );
  return changes;
}

/** Requests wait while the objects are replaced, and every client's watch ends with 410. */
async function restoreObjects(
  { registry }: ApiServer,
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
    await store.drained();
    gate.breakWatches();
    for (const [{ collection, key }, old] of await overwrite(store, image)) {
      for (const { follower } of followers.filter((each) => each.collection === collection))
        follower.changed(await store.get(collection, key), old?.object);
    }
    gate.breakWatches();
    store.compact(store.revision);
  } finally {
    reopen();
  }
}

export type Snapshots = ApiServer['snapshots'] & {
  /** Waits for a restore that is under way, and refuses any more. */
  close(): Promise<unknown>;
};

/** Restores take turns. The workers are stopped for each, so that nothing they remember outlives it. */
export function snapshotsOf(
  server: ApiServer,
  gate: StallableStore,
  local: LocalStore | undefined,
  crew: Crew,
  repair: (image: Image) => Promise<void>,
): Snapshots {
  let turn: Promise<unknown> = Promise.resolve();
  let closed = false;
  function store(): LocalStore {
    if (!local) throw badRequest('the etcd store has no snapshots: use etcdctl snapshot');
    if (closed) throw new StatusError(503, 'ServiceUnavailable', 'the cluster has stopped');
    return local;
  }
  async function restore(image: Image): Promise<void> {
    const [target, { workers }] = [store(), crew];
    await crew.stop(false);
    try {
      await workers?.settled();
      await restoreObjects(server, gate, target, image);
      await repair(image);
    } finally {
      await crew.start();
    }
  }
  return {
    take: () => ({ time: server.clock.now(), contents: store().contents() }),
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

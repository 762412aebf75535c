// etcd that is restored from a backup has another history, under revision numbers that it has used before.
import { GrpcError } from '../../streams/grpc.ts';
import { type EtcdClient, isUnreachable, type KeyValue } from './client.ts';

/** gRPC's code for a revision that is compacted, or yet to come. */
const OUT_OF_RANGE = 11;
const BUMP_KEY = Buffer.from('/coracle/revision');
const BUMP_BATCH = 200;
/** Each revision takes a write, and nothing is served meanwhile. */
export const MAX_BUMP = 100_000;

/** The last write that was seen. Objects have uids and times in them, so no other history has the same. */
export interface Landmark {
  kv: KeyValue;
  isDeleted: boolean;
}

/** Whether etcd still has the history that led up to `revision`. */
export async function continues(etcd: EtcdClient, revision: number, landmark?: Landmark): Promise<boolean> {
  const key = landmark?.kv.key ?? BUMP_KEY;
  const at = async (wanted: number): Promise<KeyValue | undefined> =>
    (await etcd.call('Range', { key, revision: wanted })).kvs?.[0];
  try {
    const found = await at(revision);
    if (!landmark) return revision <= 1;
    if (landmark.isDeleted) return !found && (await at(revision - 1)) !== undefined;
    const { modRevision, value } = landmark.kv;
    return found?.modRevision === modRevision && found.value?.toString('latin1') === value?.toString('latin1');
  } catch (error) {
    if (error instanceof GrpcError && error.code === OUT_OF_RANGE) return false;
    throw error;
  }
}

/** Takes etcd past a revision, so that no resourceVersion that a client remembers comes to mean something else. */
export async function bumpPast(etcd: EtcdClient, target: number): Promise<void> {
  const write = async (): Promise<number> =>
    (await etcd.call('Txn', { success: [{ requestPut: { key: BUMP_KEY } }] })).header.revision;
  let revision = await etcd.revision();
  try {
    while (revision <= target && target - revision < MAX_BUMP) {
      const length = Math.min(BUMP_BATCH, target - revision + 1);
      revision = Math.max(...(await Promise.all(Array.from({ length }, write))));
    }
  } catch (error) {
    // An etcd that is out of space can still be read.
    if (isUnreachable(error)) throw error;
  }
}

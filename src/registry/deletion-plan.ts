import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import { type Int64, successor } from '../api/int64.ts';
import type { KubeObject, ObjectMeta } from '../api/object.ts';
import { formatTime } from '../api/time.ts';
import type { Resource } from './resource.ts';

export interface DeletionPlan {
  /** The metadata to store first, if the object is to be marked. */
  mark?: ObjectMeta;
  remove: boolean;
}

const ORPHAN = 'orphan';
const FOREGROUND = 'foregroundDeletion';
/** Keeps a deletionTimestamp within the years that can be written. */
const LATEST = Date.parse('9999-12-31T23:59:59Z');

/** The object's finalizers, with the garbage collector's own brought in line with the request. */
export function finalizersFor(resource: Resource, { finalizers = [] }: ObjectMeta, options: DeleteOptions): string[] {
  if (resource.defaultPropagation === 'Unsupported')
    return finalizers.filter((each) => each !== ORPHAN && each !== FOREGROUND);
  const legacy =
    options.orphanDependents === undefined ? undefined : options.orphanDependents ? 'Orphan' : 'Background';
  const policy = legacy ?? options.propagationPolicy;
  const existing = finalizers.find((each) => each === ORPHAN || each === FOREGROUND);
  const byDefault = existing ?? (resource.defaultPropagation === 'Orphan' ? ORPHAN : undefined);
  const wanted = policy === undefined ? byDefault : { Orphan: ORPHAN, Foreground: FOREGROUND }[policy];
  if (wanted === existing) return finalizers;
  return [...finalizers.filter((each) => each !== existing), ...(wanted ? [wanted] : [])];
}

type Deadline = Pick<ObjectMeta, 'deletionTimestamp' | 'deletionGracePeriodSeconds'>;

/** When a gracefully deleted object is due: `keep` if it already has a deadline that this request cannot shorten. */
function deadline(
  resource: Resource,
  object: KubeObject,
  asked: Int64 | undefined,
  now: number,
): Deadline | 'keep' | undefined {
  if (!resource.gracePeriod) return undefined;
  const at = (time: number, seconds: Int64): Deadline => ({
    deletionTimestamp: formatTime(Math.min(time, LATEST)),
    deletionGracePeriodSeconds: seconds,
  });
  const { deletionTimestamp, deletionGracePeriodSeconds: current = 0 } = object.metadata;
  if (!deletionTimestamp) {
    const seconds = resource.gracePeriod(object, asked);
    return at(now + Number(seconds) * 1000, seconds);
  }
  if (current === 0) return undefined;
  if (asked === undefined || asked >= current) return 'keep';
  const due = Date.parse(deletionTimestamp) - Number(BigInt(current) - BigInt(asked)) * 1000;
  return due < now ? at(now, Math.min(Number(asked), 1)) : at(due, asked);
}

/** Decides between marking an object, removing it, and doing both. */
export function planDeletion(
  resource: Resource,
  object: KubeObject,
  options: DeleteOptions,
  now: number,
): DeletionPlan {
  const { metadata } = object;
  const asked = options.gracePeriodSeconds;
  const graceful = deadline(resource, object, asked !== undefined && asked < 0 ? 1 : asked, now);
  if (graceful === 'keep') return { remove: false };

  const finalizers = finalizersFor(resource, metadata, options);
  const generation =
    metadata.generation && !metadata.deletionTimestamp ? successor(metadata.generation) : metadata.generation;
  if (graceful) {
    const remove = !finalizers.length && !graceful.deletionGracePeriodSeconds;
    return { mark: { ...metadata, ...graceful, finalizers, generation }, remove };
  }
  if (!finalizers.length) return { remove: true };
  const deletionTimestamp = formatTime(Math.min(now, Date.parse(metadata.deletionTimestamp ?? '') || now));
  return {
    mark: { ...metadata, deletionTimestamp, deletionGracePeriodSeconds: 0, finalizers, generation },
    remove: false,
  };
}

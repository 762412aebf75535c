// How long something has gone on. A dump seldom says when it was taken, only that it was after the times in it.
import type { Lease } from '../../api/generated/coordination-v1.ts';
import type { Event, Pod } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import { type Item, timeOf } from './item.ts';

const renewedAt = (object: KubeObject): number =>
  object.kind === 'Lease' ? timeOf((object as Lease).spec?.renewTime) : 0;

/** The deletionTimestamp is the end of the grace period, and so can lie ahead. */
export const deletedAt = ({ metadata }: KubeObject): number =>
  Math.max(0, timeOf(metadata.deletionTimestamp) - (Number(metadata.deletionGracePeriodSeconds) || 0) * 1000);

function latestIn(object: KubeObject): number {
  const { lastTimestamp, series } = object as Event;
  const { conditions, containerStatuses } = (object as Partial<Pod>).status ?? {};
  const times: unknown[] = [object.metadata.creationTimestamp, lastTimestamp, series?.lastObservedTime];
  for (const each of Array.isArray(conditions) ? conditions : [])
    times.push(each?.lastTransitionTime, (each as { lastHeartbeatTime?: string } | null)?.lastHeartbeatTime);
  for (const each of Array.isArray(containerStatuses) ? containerStatuses : [])
    times.push(each?.state?.running?.startedAt, each?.lastState?.terminated?.finishedAt);
  return times.reduce<number>(
    (most, each) => Math.max(most, timeOf(each)),
    Math.max(renewedAt(object), deletedAt(object)),
  );
}

export const newestTime = (objects: readonly KubeObject[]): number =>
  objects.reduce((most, each) => Math.max(most, latestIn(each)), 0);

export type Lasted = 'yes' | 'no' | 'maybe';

export class Times {
  readonly #now: number;
  readonly #newest: number;
  /** Leases are renewed every few seconds, so they date the dump that has them. */
  readonly #hasHeartbeat: boolean;

  constructor(items: readonly Item[], now: number) {
    const undated = items.filter(({ coverage }) => !coverage).map(({ object }) => object);
    this.#now = now;
    this.#newest = newestTime(undated);
    this.#hasHeartbeat = undated.some((each) => renewedAt(each) > 0);
  }

  /** Whether `ms` had passed since `since` by the time that the item was read. */
  lasted({ coverage }: Item, since: number, ms: number): Lasted {
    if (!since) return 'maybe';
    if ((coverage?.time ?? this.#newest) - since >= ms) return 'yes';
    return coverage || this.#hasHeartbeat || this.#now - since < ms ? 'no' : 'maybe';
  }
}

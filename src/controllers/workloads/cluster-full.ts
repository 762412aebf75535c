import { formatTime } from '../../api/time.ts';
import { messageOf } from '../../base/log.ts';
import { isClusterFull } from '../../client/work-queue.ts';
import { type Condition, findCondition, withoutCondition } from '../../rules/conditions.ts';

const FAILURE = { type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate' };

/**
 * The conditions after an attempt to make pods. Upstream gives only a ReplicaSet this one; the other kinds have it
 * while the cluster is full, since there may then be no room for an Event.
 */
export function withClusterFullCondition<C extends Condition>(
  conditions: C[] | undefined,
  attempt: PromiseSettledResult<unknown>,
  now: number,
): C[] | undefined {
  const old: (Condition & { reason?: string }) | undefined = findCondition(conditions, FAILURE.type);
  if (attempt.status === 'rejected' && isClusterFull(attempt.reason)) {
    const fresh: Condition = Object.assign(
      { lastTransitionTime: formatTime(now), message: messageOf(attempt.reason) },
      FAILURE,
    );
    return old ? conditions : [...(conditions ?? []), fresh as C];
  }
  if (old?.reason !== FAILURE.reason) return conditions;
  const others = withoutCondition(conditions, FAILURE.type);
  return others.length > 0 ? others : undefined;
}

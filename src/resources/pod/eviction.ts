import type { Pod } from '../../api/generated/core-v1.ts';
import type { DeleteOptions } from '../../api/generated/meta-v1.ts';
import type { Eviction, PodDisruptionBudget } from '../../api/generated/policy-v1.ts';
import { matchesSelector } from '../../api/label-selector.ts';
import { badRequest, forbidden, hasReason, StatusError, success, unclassified } from '../../api/status.ts';
import { formatTime } from '../../api/time.ts';
import type { ActionSubresource, Parent, RequestContext } from '../../registry/resource.ts';
import { stamped, withCondition } from '../../rules/conditions.ts';
import { isPodActive, isPodReady } from '../../rules/pod-status.ts';
import { setCondition } from './conditions.ts';

const ATTEMPTS = 20;
const MAX_DISRUPTED = 2000;

function tooManyDisruptions({ metadata }: PodDisruptionBudget, why: string, retryAfterSeconds?: number): StatusError {
  const causes = [{ reason: 'DisruptionBudget', message: `The disruption budget ${metadata.name} ${why}` }];
  const message = "Cannot evict pod as it would violate the pod's disruption budget.";
  return new StatusError(429, 'TooManyRequests', message, { causes, retryAfterSeconds });
}

const stillProcessing = (budget: PodDisruptionBudget): StatusError =>
  tooManyDisruptions(budget, 'is still being processed by the server.', 10);

function checkBudget(budget: PodDisruptionBudget): void {
  const {
    observedGeneration = 0,
    disruptionsAllowed,
    disruptedPods = {},
    desiredHealthy,
    currentHealthy,
  } = budget.status;
  const { generation = 0, name = '' } = budget.metadata;
  if (observedGeneration < generation) throw stillProcessing(budget);
  if (Object.keys(disruptedPods).length > MAX_DISRUPTED) {
    const why = 'DisruptedPods map too big - too many evictions not confirmed by PDB controller';
    throw forbidden({ group: 'policy', plural: 'poddisruptionbudget' }, name, why);
  }
  if (!disruptionsAllowed)
    throw tooManyDisruptions(budget, `needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`);
}

/** The budget with one disruption spent on the pod. */
function spend(budget: PodDisruptionBudget, pod: string, now: number): PodDisruptionBudget {
  const { disruptionsAllowed, disruptedPods, observedGeneration, conditions = [] } = budget.status;
  const time = formatTime(now);
  const status = {
    ...budget.status,
    disruptionsAllowed: disruptionsAllowed - 1,
    disruptedPods: { ...disruptedPods, [pod]: time },
  };
  if (!status.disruptionsAllowed) {
    const spent = {
      type: 'DisruptionAllowed',
      status: 'False',
      reason: 'InsufficientPods',
      message: '',
      observedGeneration,
    };
    status.conditions = withCondition(conditions, stamped(conditions, spent, now));
  }
  return { ...budget, status };
}

/** A pod that is not ready serves nobody, so it costs nothing as long as enough others are. */
function isFree(pod: Pod, { spec, status: { currentHealthy, desiredHealthy } }: PodDisruptionBudget): boolean {
  if (isPodReady(pod)) return false;
  return spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' || (desiredHealthy > 0 && currentHealthy >= desiredHealthy);
}

async function budgetOf(pod: Pod, { client, namespace }: RequestContext): Promise<PodDisruptionBudget | undefined> {
  if (!isPodActive(pod) || pod.status.phase === 'Pending') return undefined;
  const { items } = await client.resource('policy/v1', 'PodDisruptionBudget').list({ namespace });
  const [budget, another] = items.filter(({ spec }) => matchesSelector(spec.selector, pod.metadata.labels));
  if (!another) return budget;
  throw unclassified(
    'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.',
  );
}

/** Returns false if another writer changed the budget first and there are attempts left. */
async function charge(
  budget: PodDisruptionBudget,
  { client, name, now }: RequestContext,
  attempt: number,
): Promise<boolean> {
  try {
    await client
      .resource('policy/v1', 'PodDisruptionBudget')
      .update(spend(budget, name, now), { subresource: 'status' });
    return true;
  } catch (error) {
    if (attempt === ATTEMPTS || !hasReason(error, 'Conflict')) throw error;
    return false;
  }
}

async function markAndDelete(parent: Parent<Pod>, options: DeleteOptions, now: number): Promise<void> {
  if (options.dryRun) return parent.delete(options);
  const { preconditions } = options;
  // A failed precondition leaves no mark on the pod. Invalid options do, as upstream.
  if (preconditions) await parent.delete({ preconditions, dryRun: ['All'] });
  const target = {
    type: 'DisruptionTarget',
    status: 'True',
    reason: 'EvictionByEvictionAPI',
    message: 'Eviction API: evicting',
  };
  const { metadata } = await parent.modify(({ status }) => setCondition(status, target, now));
  const current = preconditions?.resourceVersion && { ...preconditions, resourceVersion: metadata.resourceVersion };
  await parent.delete({ ...options, preconditions: current || preconditions });
}

async function evict(parent: Parent<Pod>, options: DeleteOptions, context: RequestContext, attempt = 1): Promise<void> {
  const pod = await parent.get();
  const budget = await budgetOf(pod, context);
  if (budget && !isFree(pod, budget)) {
    checkBudget(budget);
    if (!options.dryRun && !(await charge(budget, context, attempt)))
      return evict(parent, options, context, attempt + 1);
  } else if (budget && !options.preconditions?.resourceVersion) {
    // It is free only for as long as it stays as it was read.
    const preconditions = { ...options.preconditions, resourceVersion: pod.metadata.resourceVersion };
    return markAndDelete(parent, { ...options, preconditions }, context.now).catch((error: unknown) => {
      throw hasReason(error, 'Conflict') ? stillProcessing(budget) : error;
    });
  }
  return markAndDelete(parent, options, context.now);
}

export const eviction: ActionSubresource<Pod, Eviction> = {
  type: 'action',
  apiVersion: 'policy/v1',
  kind: 'Eviction',
  prepare({ metadata, deleteOptions }, _, context) {
    if (metadata.name !== context.name) throw badRequest('name in URL does not match name in Eviction object');
    if (deleteOptions && context.dryRun) deleteOptions.dryRun ??= ['All'];
  },
  async create({ deleteOptions = {} }, parent, context) {
    await evict(parent, context.dryRun ? { ...deleteOptions, dryRun: ['All'] } : deleteOptions, context);
    return success(undefined, 201);
  },
};

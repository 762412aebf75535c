// The pods that a Job which is still running should make or delete.
import type { Job } from '../../../api/generated/batch-v1.ts';
import type { Container, Pod } from '../../../api/generated/core-v1.ts';
import { inDeletionOrder } from '../deletion-order.ts';
import { BURST, podFrom } from '../pod-control.ts';
import {
  earlierFailures,
  endOf,
  FAILURE_COUNT,
  IGNORED_COUNT,
  judge,
  retryAt,
  type Streak,
  waitsForTermination,
} from './failures.ts';
import { COMPLETION_INDEX, indexOf } from './indexes.ts';
import { isIndexed, type Tally, TRACKING } from './tally.ts';

export interface PodPlan {
  create?: Pod[];
  delete?: Pod[];
  /** When a back-off ends. */
  notBefore?: number;
}

function plainPod({ metadata, spec }: Job): Pod {
  const pod = podFrom({ apiVersion: 'batch/v1', kind: 'Job', ...metadata }, spec.template);
  const finalizers = [...new Set([...(pod.metadata.finalizers ?? []), TRACKING])];
  return { ...pod, metadata: { ...pod.metadata, finalizers } };
}

function knowingItsIndex(container: Container): Container {
  const { env = [] } = container;
  const name = 'JOB_COMPLETION_INDEX';
  const valueFrom = { fieldRef: { fieldPath: `metadata.labels['${COMPLETION_INDEX}']` } };
  return env.some((each) => each.name === name) ? container : { ...container, env: [...env, { name, valueFrom }] };
}

function failureCounts(job: Job, predecessor: Pod | undefined): Record<string, string> {
  if (job.spec.backoffLimitPerIndex === undefined) return {};
  let [counted, ignored] = predecessor ? earlierFailures(predecessor) : [0, 0];
  if (predecessor && judge(job, predecessor).action === 'Ignore') ignored++;
  else if (predecessor) counted++;
  return { [FAILURE_COUNT]: String(counted), ...(ignored > 0 && { [IGNORED_COUNT]: String(ignored) }) };
}

function indexedPod(job: Job, index: number, predecessor: Pod | undefined): Pod {
  const { metadata, spec } = plainPod(job);
  const { name = '' } = job.metadata;
  const mark = { [COMPLETION_INDEX]: String(index) };
  const suffix = `-${index}-`;
  return {
    metadata: {
      ...metadata,
      generateName: `${name.slice(0, 58 - suffix.length)}${suffix}`,
      labels: { ...metadata.labels, ...mark },
      annotations: { ...metadata.annotations, ...mark, ...failureCounts(job, predecessor) },
    },
    spec: {
      ...spec,
      hostname: `${name}-${index}`,
      initContainers: spec.initContainers?.map(knowingItsIndex),
      containers: spec.containers?.map(knowingItsIndex) ?? null,
    },
    status: {},
  };
}

/** Those with no valid index, or with that of a better pod, go whatever their number. */
function surplusOf(job: Job, active: readonly Pod[], wanted: number, now: number): Pod[] {
  const indexes = new Set(isIndexed(job) ? active.map((pod) => indexOf(pod, job.spec.completions ?? 0)) : []);
  if (!isIndexed(job) || (indexes.size === active.length && !indexes.has(undefined)))
    return active.length > wanted ? inDeletionOrder(active, now, Math.min(BURST, active.length - wanted)) : [];
  const ordered = inDeletionOrder(active, now);
  const best = new Map(ordered.map((pod) => [indexOf(pod, job.spec.completions ?? 0), pod]));
  best.delete(undefined);
  const keepers = new Set(best.values());
  const spare = ordered.filter((pod) => keepers.has(pod)).slice(0, Math.max(0, keepers.size - wanted));
  return [...ordered.filter((pod) => !keepers.has(pod)), ...spare];
}

function planIndexes(job: Job, tally: Tally, count: number, now: number): PodPlan {
  const { completions = 0 } = job.spec;
  const holders = waitsForTermination(job) ? [...tally.active, ...tally.terminating] : tally.active;
  const busy = new Set(holders.map((pod) => indexOf(pod, completions)));
  const create: Pod[] = [];
  let notBefore = Infinity;
  let seen = 0;
  for (const index of tally.succeededIndexes.union(tally.failedIndexes).missing(completions)) {
    if (busy.has(index)) continue;
    if (seen++ === count) break;
    const last = tally.awaitingRetry.get(index);
    const due = last ? retryAt({ count: earlierFailures(last).reduce((a, b) => a + b, 1), last: endOf(last) }) : 0;
    if (due > now) notBefore = Math.min(notBefore, due);
    else create.push(indexedPod(job, index, last));
  }
  return { create, notBefore };
}

export function planPods(job: Job, tally: Tally, streak: Streak, now: number): PodPlan {
  const { parallelism = 1, completions, suspend, backoffLimitPerIndex } = job.spec;
  const { active, succeeded, terminating } = tally;
  if (suspend) return { delete: active.slice(0, BURST) };
  // Without a number of completions, the first success tells the rest to finish what they have.
  const openEnded = succeeded > 0 ? active.length : parallelism;
  const wanted = completions === undefined ? openEnded : Math.max(0, Math.min(parallelism, completions - succeeded));
  const surplus = surplusOf(job, active, wanted, now);
  if (surplus.length > 0) return { delete: surplus.slice(0, BURST) };

  const missing = Math.min(BURST, wanted - active.length - (waitsForTermination(job) ? terminating.length : 0));
  if (missing <= 0) return {};
  if (backoffLimitPerIndex === undefined && retryAt(streak) > now) return { notBefore: retryAt(streak) };
  return isIndexed(job) ? planIndexes(job, tally, missing, now) : { create: new Array(missing).fill(plainPod(job)) };
}

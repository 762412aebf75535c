// From readings to a number of replicas.
import type { HorizontalPodAutoscalerBehavior } from '../../api/generated/autoscaling-v2.ts';
import type { Pod } from '../../api/generated/core-v1.ts';
import { milliValue, nanosOf } from '../../api/quantity.ts';
import { findCondition } from '../../rules/conditions.ts';
import { isSidecar } from '../../rules/pod-requests.ts';
import type { Reading, Readings } from './metrics.ts';

const TOLERANCE = 0.1;
/** A pod's use of CPU is distrusted for this long after its start, unless it was ready throughout the reading. */
const WARM_UP_MS = 300_000;
const FIRST_READINESS_MS = 30_000;

export type Behavior = HorizontalPodAutoscalerBehavior | undefined;

export function isTolerable(ratio: number, behavior: Behavior): boolean {
  const given = behavior?.[ratio > 1 ? 'scaleUp' : 'scaleDown']?.tolerance;
  const tolerance = given === undefined ? TOLERANCE : Number(nanosOf(given)) / 1e9;
  return 1 - tolerance <= ratio && ratio <= 1 + tolerance;
}

function isWarmingUp({ status }: Pod, reading: Reading, now: number): boolean {
  const ready = findCondition(status.conditions, 'Ready');
  if (!ready || !status.startTime) return true;
  const started = Date.parse(status.startTime);
  const changed = Date.parse(ready.lastTransitionTime ?? '');
  if (now < started + WARM_UP_MS) return ready.status === 'False' || reading.from < changed;
  return ready.status === 'False' && changed < started + FIRST_READINESS_MS;
}

export interface PodGroups {
  /** The usable readings, by pod name. */
  values: Map<string, number>;
  ready: number;
  unready: string[];
  unmeasured: string[];
}

export function groupPods(pods: readonly Pod[], readings: Readings, resource: string, now: number): PodGroups {
  if (pods.length === 0) throw new Error('no pods returned by selector while calculating replica count');
  const values = new Map([...readings].map(([name, { value }]) => [name, value]));
  const podGroups: PodGroups = { values, ready: 0, unready: [], unmeasured: [] };
  for (const pod of pods) {
    const { name = '', deletionTimestamp } = pod.metadata;
    const reading = readings.get(name);
    if (deletionTimestamp || pod.status.phase === 'Failed') values.delete(name);
    else if (pod.status.phase === 'Pending' || (reading && resource === 'cpu' && isWarmingUp(pod, reading, now))) {
      podGroups.unready.push(name);
      values.delete(name);
    } else if (reading) podGroups.ready++;
    else podGroups.unmeasured.push(name);
  }
  if (values.size === 0) throw new Error('did not receive metrics for targeted pods (pods might be unready)');
  return podGroups;
}

/** How readings are held against a target. */
interface Gauge {
  ratio(values: ReadonlyMap<string, number>): number;
  /** What an unmeasured pod is taken to use, when the others call for fewer replicas. */
  assumed(pod: string): number;
}

const total = (values: Iterable<number>): number => [...values].reduce((sum, value) => sum + value, 0);

export const averageOf = (values: ReadonlyMap<string, number>): number =>
  Math.trunc(total(values.values()) / values.size);

export const averageGauge = (target: number): Gauge => ({
  ratio: (values) => averageOf(values) / target,
  assumed: () => target,
});

function requestOf({ metadata, spec }: Pod, resource: string, only?: string): number {
  const whole = only ? undefined : spec.resources?.requests?.[resource];
  if (whole) return milliValue(whole);
  const containers = [...(spec.containers ?? []), ...(spec.initContainers?.filter(isSidecar) ?? [])];
  const requests = containers
    .filter(({ name }) => !only || name === only)
    .map(({ name, resources }) => {
      const request = resources.requests?.[resource];
      if (request === undefined)
        throw new Error(`missing request for ${resource} in container ${name} of Pod ${metadata.name}`);
      return milliValue(request);
    });
  return total(requests);
}

export function utilizationGauge(
  pods: readonly Pod[],
  target: number,
  resource: string,
  container?: string,
): Gauge & { percent(values: ReadonlyMap<string, number>): number } {
  const requests = new Map(pods.map((pod) => [pod.metadata.name, requestOf(pod, resource, container)]));
  const percent = (values: ReadonlyMap<string, number>): number => {
    const known = [...values].filter(([pod]) => requests.has(pod));
    const requested = total(known.map(([pod]) => requests.get(pod) ?? 0));
    if (requested === 0) throw new Error('no metrics returned matched known pods');
    return Math.trunc((total(known.map(([, value]) => value)) * 100) / requested);
  };
  return {
    percent,
    ratio: (values) => percent(values) / target,
    assumed: (pod) => Math.trunc(((requests.get(pod) ?? 0) * Math.max(100, target)) / 100),
  };
}

/** Pods without a usable reading are given the one that argues most against a change. */
export function replicasFor(
  { values, ready, unready, unmeasured }: PodGroups,
  gauge: Gauge,
  current: number,
  behavior: Behavior,
): number {
  const seen = gauge.ratio(values);
  const doubtful = seen > 1 ? [...unmeasured, ...unready] : unmeasured;
  if (doubtful.length === 0) return isTolerable(seen, behavior) ? current : Math.ceil(seen * ready);
  if (seen === 1) return current;

  const filled = new Map([...values, ...doubtful.map((pod) => [pod, seen > 1 ? 0 : gauge.assumed(pod)] as const)]);
  const ratio = gauge.ratio(filled);
  if (isTolerable(ratio, behavior) || ratio > 1 !== seen > 1) return current;
  const replicas = Math.ceil(ratio * filled.size);
  return ratio > 1 ? Math.max(replicas, current) : Math.min(replicas, current);
}

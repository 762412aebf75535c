// What each kind of metric proposes, and how it is shown in the status.
import type { Scale } from '../../api/generated/autoscaling-v1.ts';
import type { MetricSpec, MetricStatus, MetricTarget, MetricValueStatus } from '../../api/generated/autoscaling-v2.ts';
import type { Pod } from '../../api/generated/core-v1.ts';
import { formatQuantity, milliValue } from '../../api/quantity.ts';
import { messageOf } from '../../base/log.ts';
import { isPodReady } from '../../rules/pod-status.ts';
import { goSelector } from '../../rules/selector-text.ts';
import { explained, type Metrics } from './metrics.ts';
import {
  averageGauge,
  averageOf,
  type Behavior,
  groupPods,
  isTolerable,
  replicasFor,
  utilizationGauge,
} from './replica-count.ts';

export interface Subject {
  metrics: Metrics;
  scale: Scale;
  pods: readonly Pod[];
  now: number;
  behavior: Behavior;
}

export interface Proposal {
  replicas: number;
  /** The metric, as messages name it. */
  source: string;
  status: MetricStatus;
}

const MAX_REPLICAS = 2 ** 31 - 1;

const quantity = (thousandths: number, resource?: string): string =>
  formatQuantity({ nanos: BigInt(thousandths) * 1_000_000n, format: resource === 'memory' ? 'BinarySI' : 'DecimalSI' });

type Outcome = { replicas: number; current: MetricValueStatus };

async function fromResource(
  subject: Subject,
  name: string,
  target: MetricTarget,
  container?: string,
): Promise<Outcome> {
  const { metrics, scale, pods, now } = subject;
  const reading = metrics.resource(name, scale.status.selector ?? '', container);
  const podGroups = groupPods(pods, await explained(`unable to get metrics for resource ${name}`, reading), name, now);
  const current = scale.spec.replicas ?? 0;
  const averageValue = quantity(averageOf(podGroups.values), name);
  if (target.averageValue) {
    const replicas = replicasFor(podGroups, averageGauge(milliValue(target.averageValue)), current, subject.behavior);
    return { replicas, current: { averageValue } };
  }
  const gauge = utilizationGauge(pods, target.averageUtilization ?? 0, name, container);
  const averageUtilization = gauge.percent(podGroups.values);
  return {
    replicas: replicasFor(podGroups, gauge, current, subject.behavior),
    current: { averageValue, averageUtilization },
  };
}

/** For a metric that is one number, whatever the number of pods. */
function fromTotal({ scale, pods, behavior }: Subject, value: number, target: MetricTarget, perPod: boolean): Outcome {
  if (perPod) {
    const each = milliValue(target.averageValue);
    const running = scale.status.replicas;
    const replicas = isTolerable(value / (each * running), behavior) ? running : Math.ceil(value / each);
    return { replicas, current: { averageValue: quantity(Math.ceil(value / Math.max(running, 1))) } };
  }
  const ratio = value / milliValue(target.value);
  const current = { value: quantity(value) };
  if (!scale.spec.replicas) return { replicas: Math.ceil(ratio), current };
  if (isTolerable(ratio, behavior)) return { replicas: scale.spec.replicas ?? 0, current };
  if (pods.length === 0)
    throw new Error('unable to calculate ready pods: no pods returned by selector while calculating replica count');
  const ready = pods.filter((pod) => pod.status.phase === 'Running' && isPodReady(pod));
  return { replicas: Math.ceil(ratio * ready.length), current };
}

async function proposalOf(subject: Subject, spec: MetricSpec): Promise<Proposal> {
  const { metrics, scale, pods, now } = subject;
  const { type } = spec;
  const { namespace } = scale.metadata;
  if (type === 'Pods' && spec.pods) {
    const { metric, target } = spec.pods;
    const reading = explained(
      `unable to get metric ${metric.name}`,
      metrics.ofPods(metric, scale.status.selector ?? ''),
    );
    const podGroups = groupPods(pods, await reading, '', now);
    const replicas = replicasFor(
      podGroups,
      averageGauge(milliValue(target.averageValue)),
      scale.spec.replicas ?? 0,
      subject.behavior,
    );
    const current = { averageValue: quantity(averageOf(podGroups.values)) };
    return { replicas, source: `pods metric ${metric.name}`, status: { type, pods: { metric, current } } };
  }
  if (type === 'Object' && spec.object) {
    const { metric, target, describedObject } = spec.object;
    const { kind, name } = describedObject;
    const value = await metrics.ofObject(metric, describedObject).catch((error) => {
      throw new Error(`unable to get metric ${metric.name}: ${kind} on ${namespace} ${name}/${messageOf(error)}`);
    });
    const perPod = target.type !== 'Value';
    const { replicas, current } = fromTotal(subject, value, target, perPod);
    const source = perPod
      ? `external metric ${metric.name}(${goSelector(metric.selector)})`
      : `${kind} metric ${metric.name}`;
    return { replicas, source, status: { type, object: { metric, current, describedObject } } };
  }
  if (type === 'External' && spec.external) {
    const { metric, target } = spec.external;
    const context = `unable to get external metric ${namespace}/${metric.name}/${goSelector(metric.selector)}`;
    const value = await explained(context, metrics.external(metric));
    const { replicas, current } = fromTotal(subject, value, target, !!target.averageValue);
    const source = `external metric ${metric.name}(${goSelector(metric.selector)})`;
    return { replicas, source, status: { type, external: { metric, current } } };
  }
  const { name = '', target = { type: '' } } = spec.resource ?? spec.containerResource ?? {};
  const container = spec.containerResource?.container;
  const context = `failed to get ${name} ${target.averageValue ? 'usage' : 'utilization'}`;
  const { replicas, current } = await explained(context, fromResource(subject, name, target, container));
  const share = `${container ? 'container ' : ''}resource utilization (percentage of request)`;
  const status = container ? { containerResource: { name, current, container } } : { resource: { name, current } };
  return { replicas, source: `${name} ${target.averageValue ? 'resource' : share}`, status: { type, ...status } };
}

export async function propose(subject: Subject, spec: MetricSpec): Promise<Proposal> {
  const proposal = await proposalOf(subject, spec);
  return { ...proposal, replicas: Math.min(proposal.replicas, MAX_REPLICAS) };
}

/** What the summary of a round puts before the message of a metric's failure. */
export function failureContext({ type, resource, containerResource, external }: MetricSpec): string {
  const failed = (what: string): string => `failed to get ${what} metric value`;
  if (resource) return failed(`${resource.name} resource`);
  if (containerResource) return failed(`${containerResource.container} container`);
  if (!external) return failed(type.toLowerCase());
  const { name } = external.metric;
  const metric = external.target.averageValue ? `${name} external metric` : `external metric ${name}`;
  return `${failed(`${name} external`)}: failed to get ${metric}`;
}

import type { HorizontalPodAutoscaler as FirstVersion } from '../../../api/generated/autoscaling-v1.ts';
import type { HorizontalPodAutoscaler } from '../../../api/generated/autoscaling-v2.ts';
import { subjectOf } from '../../sourced-object.ts';
import { type Item, MINUTE, timeOf } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { type Workload, workloadsOf } from '../workloads.ts';
import { follow, reportMissing } from './missing.ts';
import { offer } from './near-miss.ts';

type Autoscaler = Item<HorizontalPodAutoscaler>;

/** A new pod's first metrics take a few minutes. */
const METRICS_MS = 5 * MINUTE;

/** The resources that it measures as a share of their requests. */
function utilizationsOf({ object }: Autoscaler): { name: string; container?: string }[] {
  const { metrics } = object.spec;
  if (object.apiVersion === 'autoscaling/v1')
    return (object as unknown as FirstVersion).spec.targetCPUUtilizationPercentage ? [{ name: 'cpu' }] : [];
  if (!metrics) return [{ name: 'cpu' }];
  return metrics.flatMap(({ resource, containerResource }) => {
    const source = resource ?? containerResource;
    return source?.target.type === 'Utilization' ? source : [];
  });
}

function checkRequests(verdict: Verdict, item: Autoscaler, workload: Workload): void {
  const { namespace, pods, path, state } = workload;
  const hasDefaults = verdict.inventory.beside({ apiVersion: 'v1', kind: 'LimitRange', namespace }).length > 0;
  if ((pods.at(-1) ?? workload.item).isPrinted) return;
  const spec = pods.at(-1)?.object.spec ?? workload.spec;
  const containers = spec.containers ?? [];
  const names = containers.map(({ name }) => name);
  const target = subjectOf(workload.item.object);
  const fault = {
    kind: 'cannot-scale',
    field: 'spec.metrics',
    severity: state === 'active' ? 'warning' : 'info',
  } as const;
  for (const { name: resource, container: only } of utilizationsOf(item)) {
    if (only && !names.includes(only) && !spec.initContainers?.some(({ name }) => name === only))
      verdict.report(item, {
        ...fault,
        says: `measures the container ${only}, which ${target} does not have`,
        advice: `${offer(only, names, 'containers')} Correct spec.metrics.`,
      });
    if ((hasDefaults && pods.length === 0) || spec.resources?.requests?.[resource]) continue;
    const index = containers.findIndex(
      ({ name, resources }) =>
        name === (only ?? name) && !resources.requests?.[resource] && !resources.limits?.[resource],
    );
    if (index >= 0)
      verdict.report(item, {
        ...fault,
        says: `scales on ${resource} utilization, but container ${names[index]} of ${target} has no ${resource} request`,
        advice: `Set ${path}.containers[${index}].resources.requests.${resource} in ${target}.`,
      });
  }
}

function checkConditions(verdict: Verdict, item: Autoscaler, target: Item | undefined): void {
  const failed = item.object.status.conditions?.find(
    ({ type, status, reason }) =>
      type !== 'ScalingLimited' && status === 'False' && /^(Failed|Invalid)/.test(reason ?? ''),
  );
  if (!failed || verdict.troubleOf(item) || (target && verdict.troubleOf(target))) return;
  const since = timeOf(failed.lastTransitionTime);
  const lasted = verdict.inventory.times.lasted(item, since, METRICS_MS);
  const isSure = (failed.reason === 'FailedGetScale' && !target) || lasted === 'yes';
  if (!isSure && lasted === 'no') return;
  verdict.report(item, {
    kind: 'cannot-scale',
    severity: isSure ? 'warning' : 'info',
    field: failed.type === 'AbleToScale' ? 'spec.scaleTargetRef' : 'spec.metrics',
    says: `cannot scale: ${failed.message ?? failed.reason}`,
    message: failed.message,
    since,
    advice: 'Check that its target exists, and that an API serves each of its metrics.',
  });
}

export function checkAutoscalers(verdict: Verdict): void {
  const { inventory } = verdict;
  const scaled = new Map<Item, Autoscaler>();
  const all = ['autoscaling/v2', 'autoscaling/v1'].flatMap((each) =>
    inventory.staying(each, 'HorizontalPodAutoscaler'),
  );
  for (const item of all as unknown as Autoscaler[]) {
    const { apiVersion = 'v1', kind, name } = item.object.spec.scaleTargetRef;
    const field = 'spec.scaleTargetRef';
    const reference = { apiVersion, kind, name, namespace: item.object.metadata.namespace, field };
    const target = inventory.find(reference);
    const inApps = !target && !apiVersion.includes('.') && inventory.find({ ...reference, apiVersion: 'apps/v1' });
    const unusable = (says: string, advice: string): unknown =>
      verdict.report(item, { kind: 'cannot-scale', field, says, advice });
    const rival = target && scaled.get(target)?.object.metadata.name;
    if (inApps) unusable(`looks for ${kind} ${name} in ${apiVersion}`, `Set ${field}.apiVersion to apps/v1.`);
    else if (/^(DaemonSet|Job|CronJob|Pod)$/.test(kind) && !apiVersion.includes('.'))
      unusable(`refers to a ${kind}, which cannot be scaled`, 'Scale a Deployment or a StatefulSet.');
    else if (rival) unusable(`scales ${kind} ${name}, as ${rival} does`, 'Keep one, with the metrics of both.');
    else if (inventory.lacksKind(item, apiVersion, kind)) reportMissing(verdict, item, reference);
    else follow(verdict, item, reference);
    if (target) scaled.set(target, item);
    const workload = target && workloadsOf(inventory).get(target);
    if (workload && !verdict.troubleOf(item)) checkRequests(verdict, item, workload);
    checkConditions(verdict, item, target);
  }
}

import type { Container, Pod, PodSpec, ScopedResourceSelectorRequirement } from '../../api/generated/core-v1.ts';
import { meetsRequirement } from '../../api/label-selector.ts';
import { compareQuantities } from '../../api/quantity.ts';
import { groupBy } from '../../base/group-by.ts';
import { own } from '../../base/json.ts';
import { podTotals } from '../pod-totals.ts';
import { qosClass } from '../qos.ts';
import { addUsage, only, type Usage } from './amounts.ts';

const COMPUTE = ['cpu', 'memory', 'ephemeral-storage'];

const isExtended = (name: string): boolean => name.includes('/') && !name.includes('kubernetes.io/');

export const isPodQuotaName = (name: string): boolean =>
  /^(?:pods|(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage))$|^(?:requests\.)?hugepages-/.test(name) ||
  (name.startsWith('requests.') && isExtended(name));

/** A pod on a lost node is never removed, and must not hold its share for ever. */
function holdsResources(
  { metadata: { deletionTimestamp, deletionGracePeriodSeconds = 0 }, status }: Pod,
  now: number,
): boolean {
  if (status.phase === 'Succeeded' || status.phase === 'Failed') return false;
  return !deletionTimestamp || now <= Date.parse(deletionTimestamp) + Number(deletionGracePeriodSeconds) * 1000;
}

function larger(amounts: Usage = {}, others: Usage = {}): Usage {
  const exceeding = Object.entries(others).filter(
    ([name, amount]) => compareQuantities(amount, own(amounts, name)) > 0,
  );
  return { ...amounts, ...Object.fromEntries(exceeding) };
}

/** While it is being resized, a container counts as the larger of what it wants and what it has. */
function effectiveSpec({ spec, status }: Pod): PodSpec {
  const statuses = groupBy(
    [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])],
    ({ name }) => name,
  );
  const infeasible = status.conditions?.some(
    ({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible',
  );
  const effective = (container: Container): Container => {
    const { resources: held, allocatedResources } = statuses.get(container.name)?.[0] ?? {};
    if (!held) return container;
    const wanted = infeasible ? {} : container.resources;
    const requests = larger(larger(wanted.requests, held.requests), allocatedResources);
    return { ...container, resources: { requests, limits: larger(wanted.limits, held.limits) } };
  };
  return {
    ...spec,
    containers: spec.containers?.map(effective) ?? null,
    initContainers: spec.initContainers?.map(effective),
  };
}

export function podUsage(pod: Pod, now: number): Usage {
  if (!holdsResources(pod, now)) return {};
  const spec = effectiveSpec(pod);
  const requests = addUsage(podTotals(spec, 'requests'), spec.overhead);
  const limits = podTotals(spec, 'limits');
  addUsage(limits, only(spec.overhead ?? {}, Object.keys(limits)));
  const usage: Usage = { pods: '1' };
  for (const [name, amount] of Object.entries(requests)) {
    usage[`requests.${name}`] = amount;
    if (COMPUTE.includes(name) || name.startsWith('hugepages-')) usage[name] = amount;
  }
  for (const [name, amount] of Object.entries(only(limits, COMPUTE))) usage[`limits.${name}`] = amount;
  return usage;
}

/** A quota on CPU or memory can be kept only if every container says how much it takes. */
export function unstatedResources({ spec }: Pod, limited: readonly string[]): string[] {
  if (spec.resources?.requests || spec.resources?.limits) return [];
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  return limited.toSorted().flatMap((name) => {
    const [, list, resource] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
    const silent = resource
      ? containers.filter(({ resources }) => !resources[list === 'limits' ? list : 'requests']?.[resource])
      : [];
    return silent.length
      ? [
          `${name} for: ${silent
            .map((each) => each.name)
            .sort()
            .join(',')}`,
        ]
      : [];
  });
}

function reachesOtherNamespaces({ affinity }: PodSpec): boolean {
  return [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((rules) => [
      ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
    ])
    .some(({ namespaces, namespaceSelector }) => namespaces || namespaceSelector);
}

/** Whether the name of a class, or the lack of one, meets a scope's requirement. */
export const classInScope = (
  name: string | undefined,
  { operator, values }: ScopedResourceSelectorRequirement,
): boolean => meetsRequirement({ key: 'class', operator, values }, name ? { class: name } : {});

export function podInScope({ spec }: Pod, requirement: ScopedResourceSelectorRequirement): boolean {
  const { scopeName } = requirement;
  if (scopeName.endsWith('Terminating'))
    return (spec.activeDeadlineSeconds !== undefined) === (scopeName === 'Terminating');
  if (scopeName.endsWith('BestEffort')) return (qosClass(spec) === 'BestEffort') === (scopeName === 'BestEffort');
  if (scopeName === 'PriorityClass') return classInScope(spec.priorityClassName, requirement);
  return scopeName === 'CrossNamespacePodAffinity' && reachesOtherNamespaces(spec);
}

import type { Pod, TopologySpreadConstraint } from '../api/generated/core-v1.ts';
import type { LabelSelector } from '../api/generated/meta-v1.ts';
import { formatSelector, hasLabels, matchesSelector } from '../api/label-selector.ts';
import { keyOf } from '../api/object.ts';
import { byNamespace } from '../client/indexes.ts';
import { repellingTaint, selectsNode } from '../rules/node-fit.ts';
import { controllerOf } from '../rules/ownership.ts';
import type { Host } from './cluster-state.ts';
import { type Filter, forNow, labelOf, never, type Scorer, type World } from './plugin.ts';

const REFUSAL = "node(s) didn't match pod topology spread constraints";

/** A pod with no constraints is spread over nodes and zones among the pods of its Services and its controller. */
function defaultConstraints(pod: Pod, world: World): TopologySpreadConstraint[] {
  const { namespace, labels } = pod.metadata;
  const owner = controllerOf(pod);
  const key = keyOf({ namespace, name: owner?.name });
  const sets = { ReplicaSet: world.replicaSets, StatefulSet: world.statefulSets }[owner?.kind ?? ''];
  const own = sets?.get(key)?.spec.selector;
  const maps = [
    ...world.services.by(byNamespace, namespace).map(({ spec }) => spec.selector),
    owner?.kind === 'ReplicationController' ? world.replicationControllers.get(key)?.spec.selector : undefined,
  ].filter((map) => map && hasLabels(map, labels));
  if (!own && maps.length === 0) return [];
  const labelSelector: LabelSelector = { ...own, matchLabels: Object.assign({}, ...maps, own?.matchLabels) };
  return [
    { labelSelector, whenUnsatisfiable: 'ScheduleAnyway', topologyKey: 'kubernetes.io/hostname', maxSkew: 3 },
    { labelSelector, whenUnsatisfiable: 'ScheduleAnyway', topologyKey: 'topology.kubernetes.io/zone', maxSkew: 5 },
  ];
}

const hasKeys = (host: Host, constraints: readonly TopologySpreadConstraint[]): boolean =>
  constraints.every(({ topologyKey }) => labelOf(host, topologyKey) !== undefined);

/** How many matching pods each domain has, over those of `hosts` that the constraint's policies let count. */
function domainCounts(
  constraint: TopologySpreadConstraint,
  pod: Pod,
  hosts: readonly Host[],
  { state }: World,
): Map<string | undefined, number> {
  const { labelSelector, topologyKey, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
  const { namespace } = pod.metadata;
  const selector = formatSelector(labelSelector);
  const counts = state.census(
    `${namespace} ${selector}`,
    ({ metadata }) =>
      selector !== '' &&
      metadata.namespace === namespace &&
      !metadata.deletionTimestamp &&
      matchesSelector(labelSelector, metadata.labels),
  );
  const domains = new Map<string | undefined, number>();
  for (const host of hosts) {
    const domain = labelOf(host, topologyKey);
    if (domain === undefined || (nodeAffinityPolicy !== 'Ignore' && !selectsNode(pod.spec, host.node))) continue;
    if (nodeTaintsPolicy === 'Honor' && repellingTaint(pod.spec, host.node)) continue;
    domains.set(domain, (domains.get(domain) ?? 0) + (counts.get(host.name) ?? 0));
  }
  return domains;
}

export const topologySpread: Filter = ({ pod, spec }, world) => {
  const constraints = spec.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable === 'DoNotSchedule');
  if (!constraints?.length) return undefined;
  const labelled = world.state.hosts.filter((host) => hasKeys(host, constraints));
  const tests = constraints.map((constraint) => {
    const { topologyKey, maxSkew, minDomains = 1, labelSelector } = constraint;
    const domains = domainCounts(constraint, pod, labelled, world);
    const least = domains.size < minDomains ? 0 : Math.min(...domains.values());
    const itself = matchesSelector(labelSelector, pod.metadata.labels) ? 1 : 0;
    return (host: Host) => {
      const domain = labelOf(host, topologyKey);
      if (domain === undefined) return never(`${REFUSAL} (missing required label)`);
      return (domains.get(domain) ?? 0) + itself - least > maxSkew ? forNow(REFUSAL) : undefined;
    };
  });
  return (host) => tests.map((test) => test(host)).find(Boolean);
};

export const evenSpread: Scorer = ({ pod, spec }, hosts, world) => {
  const given = spec.topologySpreadConstraints;
  const constraints =
    given?.filter((each) => each.whenUnsatisfiable === 'ScheduleAnyway') ?? defaultConstraints(pod, world);
  if (constraints.length === 0) return undefined;
  const isRated = (host: Host): boolean => !given || hasKeys(host, constraints);
  const crowding = hosts.map(() => 0);
  for (const constraint of constraints) {
    const { topologyKey, maxSkew } = constraint;
    const places = hosts.map((host) => (isRated(host) ? labelOf(host, topologyKey) : undefined));
    if (places.every((place) => place === undefined)) continue;
    // A node is a domain of its own, so the rest of the cluster need not be read for that.
    const among = topologyKey === 'kubernetes.io/hostname' ? hosts : world.state.hosts.filter(isRated);
    const domains = domainCounts(constraint, pod, among, world);
    const weight = Math.log(new Set(places).size + 2);
    places.forEach((place, index) => {
      if (place !== undefined)
        crowding[index] = (crowding[index] ?? 0) + (domains.get(place) ?? 0) * weight + maxSkew - 1;
    });
  }
  const rated = crowding.map(Math.round).filter((_, index) => isRated(hosts[index] as Host));
  const least = Math.min(...rated);
  const most = Math.max(...rated);
  return hosts.map((host, index) => (isRated(host) ? 1 + (least - Math.round(crowding[index] ?? 0)) / (most || 1) : 0));
};

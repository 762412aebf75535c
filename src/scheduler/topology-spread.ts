import type { Pod, TopologySpreadConstraint } from '../api/generated/core-v1.ts';
import type { LabelSelector } from '../api/generated/meta-v1.ts';
import { formatSelector, hasLabels, matchesSelector } from '../api/label-selector.ts';
import { keyOf } from '../api/object.ts';
import { byNamespace } from '../client/indexes.ts';
import { selectsNode, untoleratedTaint } from '../rules/node-fit.ts';
import { controllerOf } from '../rules/ownership.ts';
import type { NodeInfo } from './cluster-state.ts';
import { type ClusterView, type Filter, labelOf, type Scorer, unresolvable, unschedulable } from './plugin.ts';

const REFUSAL = "node(s) didn't match pod topology spread constraints";

/** A pod with no constraints is spread over nodes and zones among the pods of its Services and its controller. */
function defaultConstraints(pod: Pod, view: ClusterView): TopologySpreadConstraint[] {
  const { namespace, labels } = pod.metadata;
  const owner = controllerOf(pod);
  const key = keyOf({ namespace, name: owner?.name });
  const sets = { ReplicaSet: view.replicaSets, StatefulSet: view.statefulSets }[owner?.kind ?? ''];
  const own = sets?.get(key)?.spec.selector;
  const maps = [
    ...view.services.by(byNamespace, namespace).map(({ spec }) => spec.selector),
    owner?.kind === 'ReplicationController' ? view.replicationControllers.get(key)?.spec.selector : undefined,
  ].filter((map) => map && hasLabels(map, labels));
  if (!own && maps.length === 0) return [];
  const labelSelector: LabelSelector = { ...own, matchLabels: Object.assign({}, ...maps, own?.matchLabels) };
  return [
    { labelSelector, whenUnsatisfiable: 'ScheduleAnyway', topologyKey: 'kubernetes.io/hostname', maxSkew: 3 },
    { labelSelector, whenUnsatisfiable: 'ScheduleAnyway', topologyKey: 'topology.kubernetes.io/zone', maxSkew: 5 },
  ];
}

const hasKeys = (nodeInfo: NodeInfo, constraints: readonly TopologySpreadConstraint[]): boolean =>
  constraints.every(({ topologyKey }) => labelOf(nodeInfo, topologyKey) !== undefined);

/** How many matching pods each domain has, over those of `nodeInfos` that the constraint's policies let count. */
function domainCounts(
  constraint: TopologySpreadConstraint,
  pod: Pod,
  nodeInfos: readonly NodeInfo[],
  { state }: ClusterView,
): Map<string | undefined, number> {
  const { labelSelector, topologyKey, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
  const { namespace } = pod.metadata;
  const selector = formatSelector(labelSelector);
  const counts = state.countPods(
    `${namespace} ${selector}`,
    ({ metadata }) =>
      selector !== '' &&
      metadata.namespace === namespace &&
      !metadata.deletionTimestamp &&
      matchesSelector(labelSelector, metadata.labels),
  );
  const domains = new Map<string | undefined, number>();
  for (const nodeInfo of nodeInfos) {
    const domain = labelOf(nodeInfo, topologyKey);
    if (domain === undefined || (nodeAffinityPolicy !== 'Ignore' && !selectsNode(pod.spec, nodeInfo.node))) continue;
    if (nodeTaintsPolicy === 'Honor' && untoleratedTaint(pod.spec, nodeInfo.node)) continue;
    domains.set(domain, (domains.get(domain) ?? 0) + (counts.get(nodeInfo.name) ?? 0));
  }
  return domains;
}

export const topologySpread: Filter = ({ pod, spec }, view) => {
  const constraints = spec.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable === 'DoNotSchedule');
  if (!constraints?.length) return undefined;
  const labelled = view.state.nodeInfos.filter((nodeInfo) => hasKeys(nodeInfo, constraints));
  const tests = constraints.map((constraint) => {
    const { topologyKey, maxSkew, minDomains = 1, labelSelector } = constraint;
    const domains = domainCounts(constraint, pod, labelled, view);
    const least = domains.size < minDomains ? 0 : Math.min(...domains.values());
    const itself = matchesSelector(labelSelector, pod.metadata.labels) ? 1 : 0;
    return (nodeInfo: NodeInfo) => {
      const domain = labelOf(nodeInfo, topologyKey);
      if (domain === undefined) return unresolvable(`${REFUSAL} (missing required label)`);
      return (domains.get(domain) ?? 0) + itself - least > maxSkew ? unschedulable(REFUSAL) : undefined;
    };
  });
  return (nodeInfo) => tests.map((test) => test(nodeInfo)).find(Boolean);
};

export const preferredTopologySpread: Scorer = ({ pod, spec }, nodeInfos, view) => {
  const given = spec.topologySpreadConstraints;
  const constraints =
    given?.filter((each) => each.whenUnsatisfiable === 'ScheduleAnyway') ?? defaultConstraints(pod, view);
  if (constraints.length === 0) return undefined;
  const isRated = (nodeInfo: NodeInfo): boolean => !given || hasKeys(nodeInfo, constraints);
  const crowding = nodeInfos.map(() => 0);
  for (const constraint of constraints) {
    const { topologyKey, maxSkew } = constraint;
    const places = nodeInfos.map((nodeInfo) => (isRated(nodeInfo) ? labelOf(nodeInfo, topologyKey) : undefined));
    if (places.every((place) => place === undefined)) continue;
    // A node is a domain of its own, so the rest of the cluster need not be read for that.
    const among = topologyKey === 'kubernetes.io/hostname' ? nodeInfos : view.state.nodeInfos.filter(isRated);
    const domains = domainCounts(constraint, pod, among, view);
    const weight = Math.log(new Set(places).size + 2);
    places.forEach((place, index) => {
      if (place !== undefined)
        crowding[index] = (crowding[index] ?? 0) + (domains.get(place) ?? 0) * weight + maxSkew - 1;
    });
  }
  const rated = crowding.map(Math.round).filter((_, index) => isRated(nodeInfos[index] as NodeInfo));
  const least = Math.min(...rated);
  const most = Math.max(...rated);
  return nodeInfos.map((nodeInfo, index) =>
    isRated(nodeInfo) ? 1 + (least - Math.round(crowding[index] ?? 0)) / (most || 1) : 0,
  );
};

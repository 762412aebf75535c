import type {
  ContainerPort,
  Node,
  NodeSelector,
  NodeSelectorTerm,
  PodSpec,
  Taint,
  Toleration,
} from '../api/generated/core-v1.ts';
import { hasLabels, meetsRequirement } from '../api/label-selector.ts';
import { isSidecar } from './pod-requests.ts';

export function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || value === (taint.value ?? '');
}

export const isTolerated = (taint: Taint, { tolerations }: PodSpec): boolean =>
  tolerations?.some((toleration) => tolerates(toleration, taint)) ?? false;

/** The first taint that keeps the pod from being placed on the node. */
export const untoleratedTaint = (spec: PodSpec, node: Node): Taint | undefined =>
  node.spec.taints?.find((taint) => taint.effect !== 'PreferNoSchedule' && !isTolerated(taint, spec));

/** An empty term matches no node. */
export function matchesTerm(
  { matchExpressions = [], matchFields = [] }: NodeSelectorTerm,
  { metadata }: Node,
): boolean {
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchExpressions.every((requirement) => meetsRequirement(requirement, metadata.labels)) &&
    matchFields.every((requirement) => meetsRequirement(requirement, { 'metadata.name': metadata.name ?? '' }))
  );
}

/** An absent selector matches every node. */
export const matchesNodeSelector = (selector: NodeSelector | undefined, node: Node): boolean =>
  !selector || (selector.nodeSelectorTerms ?? []).some((term) => matchesTerm(term, node));

/** Whether the node meets both the pod's `nodeSelector` and its required node affinity. */
export function selectsNode({ nodeSelector, affinity }: PodSpec, node: Node): boolean {
  if (!hasLabels(nodeSelector, node.metadata.labels)) return false;
  return matchesNodeSelector(affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, node);
}

/** The ports that the pod holds on its node for as long as it runs. */
export function hostPortsOf({ initContainers = [], containers }: PodSpec): ContainerPort[] {
  const lasting = [...initContainers.filter(isSidecar), ...(containers ?? [])];
  return lasting.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort));
}

export function portsClash(a: ContainerPort, b: ContainerPort): boolean {
  const left = a.hostIP ?? '0.0.0.0';
  const right = b.hostIP ?? '0.0.0.0';
  const sameAddress = left === right || left === '0.0.0.0' || right === '0.0.0.0';
  return sameAddress && a.hostPort === b.hostPort && a.protocol === b.protocol;
}

import type { ContainerPort, Pod, PodAffinityTerm, PodSpec } from '../api/generated/core-v1.ts';
import { hostPortsOf } from '../rules/node-fit.ts';
import { type Amounts, podRequests } from '../rules/pod-requests.ts';
import { allocatedSpec, pendingResize } from '../rules/pod-resize.ts';

/** Scoring counts a container that requests nothing as this much, so that such pods spread too. */
const NOMINAL_REQUESTS = { cpu: '100m', memory: '200Mi' };

/** One of a pod's wishes about other pods. */
export interface Term extends PodAffinityTerm {
  /** The same for terms that say the same. */
  key: string;
  isRequired: boolean;
  /** Negative for anti-affinity. */
  weight: number;
}

/** A pod, with what it takes from a node. */
export interface PodInfo {
  pod: Pod;
  spec: PodSpec;
  priority: number;
  requests: Amounts;
  nominal: Amounts;
  hostPorts: ContainerPort[];
  terms: Term[];
}

function termsOf({ metadata, spec: { affinity } }: Pod): Term[] {
  const term = (given: PodAffinityTerm, isRequired: boolean, weight: number): Term => {
    const namespaces = given.namespaces ?? (given.namespaceSelector ? [] : [metadata.namespace ?? '']);
    const fields = { ...given, namespaces, isRequired, weight };
    return { ...fields, key: JSON.stringify(fields) };
  };
  return [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((wishes, anti) => [
    ...(wishes?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map((each) => term(each, true, anti ? -1 : 1)),
    ...(wishes?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm, weight }) =>
      term(podAffinityTerm, false, anti ? -weight : weight),
    ),
  ]);
}

export function podInfoOf(pod: Pod): PodInfo {
  const { spec } = pod;
  const sized = pendingResize(pod)?.reason === 'Infeasible' ? allocatedSpec(pod) : spec;
  return {
    pod,
    spec,
    priority: spec.priority ?? 0,
    requests: podRequests(sized),
    nominal: podRequests(sized, NOMINAL_REQUESTS),
    hostPorts: hostPortsOf(spec),
    terms: spec.affinity ? termsOf(pod) : [],
  };
}

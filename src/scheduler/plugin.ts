// What the filters and scorers are given, and what they answer.
import type { Kinds } from '../api/generated/kinds.ts';
import type { ResourceClaim } from '../api/generated/resource-v1.ts';
import type { KubeObject } from '../api/object.ts';
import type { Cache } from '../client/cache.ts';
import type { Collection } from '../client/collection.ts';
import type { ClusterState, NodeInfo } from './cluster-state.ts';
import type { PodInfo } from './pod-info.ts';

type CacheOf<Version extends keyof Kinds, Kind extends keyof Kinds[Version]> = Cache<
  Extract<Kinds[Version][Kind], KubeObject>
>;

export interface ClusterView {
  state: ClusterState;
  namespaces: CacheOf<'v1', 'Namespace'>;
  services: CacheOf<'v1', 'Service'>;
  replicationControllers: CacheOf<'v1', 'ReplicationController'>;
  replicaSets: CacheOf<'apps/v1', 'ReplicaSet'>;
  statefulSets: CacheOf<'apps/v1', 'StatefulSet'>;
  budgets: CacheOf<'policy/v1', 'PodDisruptionBudget'>;
  claims: CacheOf<'v1', 'PersistentVolumeClaim'>;
  volumes: CacheOf<'v1', 'PersistentVolume'>;
  classes: CacheOf<'storage.k8s.io/v1', 'StorageClass'>;
  csiDrivers: CacheOf<'storage.k8s.io/v1', 'CSIDriver'>;
  csiNodes: CacheOf<'storage.k8s.io/v1', 'CSINode'>;
  capacities: CacheOf<'storage.k8s.io/v1', 'CSIStorageCapacity'>;
}

export interface DeviceView {
  claims: Collection<ResourceClaim>;
  classes: CacheOf<'resource.k8s.io/v1', 'DeviceClass'>;
  slices: CacheOf<'resource.k8s.io/v1', 'ResourceSlice'>;
}

export interface Refusal {
  reasons: string[];
  /** Whether it would help if other pods left the node. */
  curable: boolean;
  /** The fault is not the node's, and ends the attempt. */
  isError?: boolean;
}

export type Test = (nodeInfo: NodeInfo) => Refusal | undefined;

/** Prepares for one pod. Returns a test of a node, or why no node will do, or nothing if it has no bearing on the pod. */
export type Filter = (podInfo: PodInfo, view: ClusterView) => Test | string | undefined;

/** The last filter of a pod with `resourceClaims`. It is prepared apart from the others, since that can take time. */
export interface DeviceFilter {
  /** Why no node will do. */
  problem: string | undefined;
  test: Test;
  /** After the tests: a claim that no other pod uses, and that kept this one from a node. */
  claimToDeallocate(): ResourceClaim | undefined;
}

/** From 0 to 1 for each of the nodes that fit, or nothing if it has no preference among them. */
export type Scorer = (podInfo: PodInfo, nodeInfos: readonly NodeInfo[], view: ClusterView) => number[] | undefined;

export const unresolvable = (...reasons: string[]): Refusal => ({ reasons, curable: false });
export const unschedulable = (reason: string): Refusal => ({ reasons: [reason], curable: true });

export const labelOf = ({ node }: NodeInfo, key: string): string | undefined => node.metadata.labels?.[key];

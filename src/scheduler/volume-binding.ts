// Whether a node can have a pod's claims, and what has to be bound or provisioned if the pod goes there.
import type { PersistentVolume, PersistentVolumeClaim, Pod } from '../api/generated/core-v1.ts';
import { matchesSelector } from '../api/label-selector.ts';
import { keyOf } from '../api/object.ts';
import { compareQuantities } from '../api/quantity.ts';
import { matchesNodeSelector } from '../rules/node-fit.ts';
import { isControlledBy } from '../rules/ownership.ts';
import { byClaimRef, freeByClass, promisedVolume, suitableVolumes } from '../rules/volume-match.ts';
import {
  annotationOf,
  BIND_COMPLETED,
  notOwnedByPod,
  podClaims,
  SELECTED_NODE,
  storageClassOf,
  waitsForConsumer,
} from '../rules/volumes.ts';
import type { NodeInfo } from './cluster-state.ts';
import { type ClusterView, type Filter, labelOf, unresolvable } from './plugin.ts';

const NO_VOLUME = "node(s) didn't find available persistent volumes to bind";

/** Without a volume, one is to be provisioned. */
export interface ClaimBinding {
  claim: PersistentVolumeClaim;
  volume?: PersistentVolume;
}

export const isBound = (claim: PersistentVolumeClaim): boolean =>
  !!claim.spec.volumeName && annotationOf(claim, BIND_COMPLETED) !== undefined;

export const claimsOf = (pod: Pod, view: ClusterView): PersistentVolumeClaim[] =>
  podClaims(pod).flatMap(({ key }) => view.claims.get(key) ?? []);

const classOf = (claim: PersistentVolumeClaim, view: ClusterView) => view.classes.get(storageClassOf(claim) ?? '');
const reaches = ({ node }: NodeInfo, { spec }: PersistentVolume): boolean =>
  matchesNodeSelector(spec.nodeAffinity?.required, node);
const sizeOf = ({ spec }: PersistentVolumeClaim): string | undefined => spec.resources.requests?.storage;

function whyNotProvision(claim: PersistentVolumeClaim, nodeInfo: NodeInfo, view: ClusterView): string | undefined {
  const { provisioner = 'kubernetes.io/no-provisioner', allowedTopologies, metadata } = classOf(claim, view) ?? {};
  const isAllowed = allowedTopologies?.some(({ matchLabelExpressions = [] }) =>
    matchLabelExpressions.every(({ key, values }) => values?.includes(labelOf(nodeInfo, key) ?? '')),
  );
  if (provisioner === 'kubernetes.io/no-provisioner' || isAllowed === false) return NO_VOLUME;
  if (!view.csiDrivers.get(provisioner)?.spec.storageCapacity) return undefined;
  const hasRoom = view.capacities
    .list()
    .some(
      ({ storageClassName, nodeTopology, maximumVolumeSize, capacity }) =>
        storageClassName === metadata?.name &&
        compareQuantities(maximumVolumeSize ?? capacity, sizeOf(claim)) >= 0 &&
        matchesSelector(nodeTopology, nodeInfo.node.metadata.labels),
    );
  return hasRoom ? undefined : 'node(s) did not have enough free storage';
}

/** Pairs each claim that waits for its pod with a volume that the node can reach. Returns why not, if it cannot. */
export function pairClaims(
  claims: readonly PersistentVolumeClaim[],
  nodeInfo: NodeInfo,
  view: ClusterView,
): ClaimBinding[] | string {
  const pairings: ClaimBinding[] = [];
  // The smallest choose first, so that they do not take what a larger one needs.
  for (const claim of claims.filter((each) => !isBound(each)).sort((a, b) => compareQuantities(sizeOf(a), sizeOf(b)))) {
    const selected = annotationOf(claim, SELECTED_NODE);
    if (selected !== undefined && selected !== nodeInfo.name) return NO_VOLUME;
    const promised = promisedVolume(claim, view.volumes.by(byClaimRef, keyOf(claim.metadata)));
    const offers = promised ? [promised] : suitableVolumes(claim, view.volumes.by(freeByClass, storageClassOf(claim)));
    const volume = selected
      ? undefined
      : offers.find((offer) => reaches(nodeInfo, offer) && !pairings.some((each) => each.volume === offer));
    const problem = volume ? undefined : whyNotProvision(claim, nodeInfo, view);
    if (problem) return problem;
    pairings.push({ claim, volume });
  }
  return pairings;
}

export function whyUnreachable(
  claims: readonly PersistentVolumeClaim[],
  nodeInfo: NodeInfo,
  view: ClusterView,
): string | undefined {
  for (const claim of claims.filter(isBound)) {
    const volume = view.volumes.get(claim.spec.volumeName ?? '');
    if (!volume) return 'node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)';
    if (!reaches(nodeInfo, volume)) return "node(s) didn't match PersistentVolume's node affinity";
  }
  return undefined;
}

function whyUnusable(pod: Pod, view: ClusterView): string | undefined {
  for (const { name, key, ephemeral } of podClaims(pod)) {
    const claim = view.claims.get(key);
    const subject = `persistentvolumeclaim "${name}"`;
    if (!claim)
      return ephemeral ? `waiting for ephemeral volume controller to create the ${subject}` : `${subject} not found`;
    if (claim.status.phase === 'Lost')
      return `${subject} bound to non-existent persistentvolume "${claim.spec.volumeName}"`;
    if (claim.metadata.deletionTimestamp) return `${subject} is being deleted`;
    if (ephemeral && !isControlledBy(claim, pod)) return notOwnedByPod(claim, pod);
  }
  const isOverdue = (claim: PersistentVolumeClaim): boolean =>
    !isBound(claim) && (!!claim.spec.volumeName || !waitsForConsumer(classOf(claim, view)));
  return claimsOf(pod, view).some(isOverdue) ? 'pod has unbound immediate PersistentVolumeClaims' : undefined;
}

export const volumeBinding: Filter = ({ pod }, view) => {
  const claims = claimsOf(pod, view);
  const problem = whyUnusable(pod, view);
  if (problem || claims.length === 0) return problem;
  return (nodeInfo) => {
    const reasons = [whyUnreachable(claims, nodeInfo, view), pairClaims(claims, nodeInfo, view)].filter(
      (each) => typeof each === 'string',
    );
    return reasons.length > 0 ? unresolvable(...reasons) : undefined;
  };
};

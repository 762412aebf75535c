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
import type { Host } from './cluster-state.ts';
import { type Filter, labelOf, never, type World } from './plugin.ts';

const NO_VOLUME = "node(s) didn't find available persistent volumes to bind";

/** Without a volume, one is to be provisioned. */
export interface Pairing {
  claim: PersistentVolumeClaim;
  volume?: PersistentVolume;
}

export const isBound = (claim: PersistentVolumeClaim): boolean =>
  !!claim.spec.volumeName && annotationOf(claim, BIND_COMPLETED) !== undefined;

export const claimsOf = (pod: Pod, world: World): PersistentVolumeClaim[] =>
  podClaims(pod).flatMap(({ key }) => world.claims.get(key) ?? []);

const classOf = (claim: PersistentVolumeClaim, world: World) => world.classes.get(storageClassOf(claim) ?? '');
const reaches = ({ node }: Host, { spec }: PersistentVolume): boolean =>
  matchesNodeSelector(spec.nodeAffinity?.required, node);
const sizeOf = ({ spec }: PersistentVolumeClaim): string | undefined => spec.resources.requests?.storage;

function whyNotProvision(claim: PersistentVolumeClaim, host: Host, world: World): string | undefined {
  const { provisioner = 'kubernetes.io/no-provisioner', allowedTopologies, metadata } = classOf(claim, world) ?? {};
  const isAllowed = allowedTopologies?.some(({ matchLabelExpressions = [] }) =>
    matchLabelExpressions.every(({ key, values }) => values?.includes(labelOf(host, key) ?? '')),
  );
  if (provisioner === 'kubernetes.io/no-provisioner' || isAllowed === false) return NO_VOLUME;
  if (!world.csiDrivers.get(provisioner)?.spec.storageCapacity) return undefined;
  const hasRoom = world.capacities
    .list()
    .some(
      ({ storageClassName, nodeTopology, maximumVolumeSize, capacity }) =>
        storageClassName === metadata?.name &&
        compareQuantities(maximumVolumeSize ?? capacity, sizeOf(claim)) >= 0 &&
        matchesSelector(nodeTopology, host.node.metadata.labels),
    );
  return hasRoom ? undefined : 'node(s) did not have enough free storage';
}

/** Pairs each claim that waits for its pod with a volume that the node can reach. Returns why not, if it cannot. */
export function pairClaims(claims: readonly PersistentVolumeClaim[], host: Host, world: World): Pairing[] | string {
  const pairings: Pairing[] = [];
  // The smallest choose first, so that they do not take what a larger one needs.
  for (const claim of claims.filter((each) => !isBound(each)).sort((a, b) => compareQuantities(sizeOf(a), sizeOf(b)))) {
    const selected = annotationOf(claim, SELECTED_NODE);
    if (selected !== undefined && selected !== host.name) return NO_VOLUME;
    const promised = promisedVolume(claim, world.volumes.by(byClaimRef, keyOf(claim.metadata)));
    const offers = promised ? [promised] : suitableVolumes(claim, world.volumes.by(freeByClass, storageClassOf(claim)));
    const volume = selected
      ? undefined
      : offers.find((offer) => reaches(host, offer) && !pairings.some((each) => each.volume === offer));
    const problem = volume ? undefined : whyNotProvision(claim, host, world);
    if (problem) return problem;
    pairings.push({ claim, volume });
  }
  return pairings;
}

export function whyUnreachable(claims: readonly PersistentVolumeClaim[], host: Host, world: World): string | undefined {
  for (const claim of claims.filter(isBound)) {
    const volume = world.volumes.get(claim.spec.volumeName ?? '');
    if (!volume) return 'node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)';
    if (!reaches(host, volume)) return "node(s) didn't match PersistentVolume's node affinity";
  }
  return undefined;
}

function whyUnusable(pod: Pod, world: World): string | undefined {
  for (const { name, key, ephemeral } of podClaims(pod)) {
    const claim = world.claims.get(key);
    const subject = `persistentvolumeclaim "${name}"`;
    if (!claim)
      return ephemeral ? `waiting for ephemeral volume controller to create the ${subject}` : `${subject} not found`;
    if (claim.status.phase === 'Lost')
      return `${subject} bound to non-existent persistentvolume "${claim.spec.volumeName}"`;
    if (claim.metadata.deletionTimestamp) return `${subject} is being deleted`;
    if (ephemeral && !isControlledBy(claim, pod)) return notOwnedByPod(claim, pod);
  }
  const isOverdue = (claim: PersistentVolumeClaim): boolean =>
    !isBound(claim) && (!!claim.spec.volumeName || !waitsForConsumer(classOf(claim, world)));
  return claimsOf(pod, world).some(isOverdue) ? 'pod has unbound immediate PersistentVolumeClaims' : undefined;
}

export const volumeBinding: Filter = ({ pod }, world) => {
  const claims = claimsOf(pod, world);
  const problem = whyUnusable(pod, world);
  if (problem || claims.length === 0) return problem;
  return (host) => {
    const reasons = [whyUnreachable(claims, host, world), pairClaims(claims, host, world)].filter(
      (each) => typeof each === 'string',
    );
    return reasons.length > 0 ? never(...reasons) : undefined;
  };
};

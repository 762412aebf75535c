// What keeps a node from having volumes that it could reach.
import type { Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { claimKeysOf, storageClassOf } from '../rules/volumes.ts';
import { type ClusterView, type Filter, labelOf, unresolvable, unschedulable } from './plugin.ts';
import { claimsOf } from './volume-binding.ts';

const TOPOLOGY_LABELS = ['topology.kubernetes.io/zone', 'topology.kubernetes.io/region'];

export const readWriteOncePod: Filter = ({ pod }, view) => {
  const keys = claimsOf(pod, view).flatMap(({ metadata, spec }) =>
    spec.accessModes?.includes('ReadWriteOncePod') ? keyOf(metadata) : [],
  );
  if (keys.length === 0) return undefined;
  const users = view.state.countPods(`claims ${keys}`, (other) => claimKeysOf(other).some((key) => keys.includes(key)));
  const reason =
    'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod';
  return users.size > 0 ? () => unschedulable(reason) : undefined;
};

/** The driver of each of the pod's claims, by claim. */
const driversOf = (pod: Pod, view: ClusterView): [string, string | undefined][] =>
  claimsOf(pod, view).map((claim) => {
    const volume = view.volumes.get(claim.spec.volumeName ?? '');
    return [
      keyOf(claim.metadata),
      volume ? volume.spec.csi?.driver : view.classes.get(storageClassOf(claim) ?? '')?.provisioner,
    ];
  });

export const attachLimits: Filter = ({ pod }, view) => {
  const wanted = driversOf(pod, view);
  if (wanted.length === 0) return undefined;
  return ({ name: nodeName, pods }) => {
    const limited = view.csiNodes
      .get(nodeName)
      ?.spec.drivers?.filter(({ name }) => wanted.some(([, driver]) => driver === name));
    if (!limited?.length) return undefined;
    const all = [
      ...new Map([...wanted, ...[...pods.values()].flatMap((other) => driversOf(other.pod, view))]).values(),
    ];
    const isFull = limited.some(
      ({ name, allocatable }) => all.filter((driver) => driver === name).length > (allocatable?.count ?? Infinity),
    );
    return isFull ? unschedulable('node(s) exceed max volume count') : undefined;
  };
};

/** Older volumes say where they are with labels. */
export const volumeZones: Filter = ({ pod }, view) => {
  const places = claimsOf(pod, view).flatMap(({ spec }) => {
    const labels = view.volumes.get(spec.volumeName ?? '')?.metadata.labels;
    return TOPOLOGY_LABELS.flatMap((key) => (labels?.[key] ? { key, values: labels[key].split('__') } : []));
  });
  if (places.length === 0) return undefined;
  return (nodeInfo) => {
    const isAnywhere = TOPOLOGY_LABELS.every((key) => labelOf(nodeInfo, key) === undefined);
    const isThere = places.every(({ key, values }) => values.includes(labelOf(nodeInfo, key) ?? ''));
    return isAnywhere || isThere ? undefined : unresolvable('node(s) had no available volume zone');
  };
};

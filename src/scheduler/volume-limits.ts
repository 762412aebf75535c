// What keeps a node from having volumes that it could reach.
import type { Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { claimKeysOf, storageClassOf } from '../rules/volumes.ts';
import { type Filter, forNow, labelOf, never, type World } from './plugin.ts';
import { claimsOf } from './volume-binding.ts';

const TOPOLOGY_LABELS = ['topology.kubernetes.io/zone', 'topology.kubernetes.io/region'];

export const singleWriter: Filter = ({ pod }, world) => {
  const keys = claimsOf(pod, world).flatMap(({ metadata, spec }) =>
    spec.accessModes?.includes('ReadWriteOncePod') ? keyOf(metadata) : [],
  );
  if (keys.length === 0) return undefined;
  const users = world.state.census(`claims ${keys}`, (other) => claimKeysOf(other).some((key) => keys.includes(key)));
  const reason =
    'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod';
  return users.size > 0 ? () => forNow(reason) : undefined;
};

/** The driver of each of the pod's claims, by claim. */
const driversOf = (pod: Pod, world: World): [string, string | undefined][] =>
  claimsOf(pod, world).map((claim) => {
    const volume = world.volumes.get(claim.spec.volumeName ?? '');
    return [
      keyOf(claim.metadata),
      volume ? volume.spec.csi?.driver : world.classes.get(storageClassOf(claim) ?? '')?.provisioner,
    ];
  });

export const attachLimits: Filter = ({ pod }, world) => {
  const wanted = driversOf(pod, world);
  if (wanted.length === 0) return undefined;
  return ({ name: nodeName, pods }) => {
    const limited = world.csiNodes
      .get(nodeName)
      ?.spec.drivers?.filter(({ name }) => wanted.some(([, driver]) => driver === name));
    if (!limited?.length) return undefined;
    const all = [
      ...new Map([...wanted, ...[...pods.values()].flatMap((other) => driversOf(other.pod, world))]).values(),
    ];
    const isFull = limited.some(
      ({ name, allocatable }) => all.filter((driver) => driver === name).length > (allocatable?.count ?? Infinity),
    );
    return isFull ? forNow('node(s) exceed max volume count') : undefined;
  };
};

/** Older volumes say where they are with labels. */
export const volumeZones: Filter = ({ pod }, world) => {
  const places = claimsOf(pod, world).flatMap(({ spec }) => {
    const labels = world.volumes.get(spec.volumeName ?? '')?.metadata.labels;
    return TOPOLOGY_LABELS.flatMap((key) => (labels?.[key] ? { key, values: labels[key].split('__') } : []));
  });
  if (places.length === 0) return undefined;
  return (host) => {
    const isAnywhere = TOPOLOGY_LABELS.every((key) => labelOf(host, key) === undefined);
    const isThere = places.every(({ key, values }) => values.includes(labelOf(host, key) ?? ''));
    return isAnywhere || isThere ? undefined : never('node(s) had no available volume zone');
  };
};

import type { PodSpec } from '../api/generated/core-v1.ts';

/** The fields of a pod that upstream's scheduler would hold its placement to, and this one does not. */
export function unheededFields({ affinity, topologySpreadConstraints, resourceClaims, volumes }: PodSpec): string[] {
  const used = {
    'affinity.podAffinity': affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
    'affinity.podAntiAffinity': affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
    topologySpreadConstraints: topologySpreadConstraints?.some(
      ({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule',
    ),
    resourceClaims,
    'volumes with claims': volumes?.some(({ persistentVolumeClaim, ephemeral }) => persistentVolumeClaim || ephemeral),
  };
  return Object.entries(used).flatMap(([field, value]) => (value ? [field] : []));
}

// The gates that take more from a pod's spec than the fields that they mark.
import type { Container, PodSpec } from '../../api/generated/core-v1.ts';
import { mapShared } from '../../base/json.ts';
import { type GateRule, without, withoutInner } from './rule.ts';

const LISTS = ['initContainers', 'containers', 'ephemeralContainers'] as const;

function mapContainers(spec: PodSpec, change: (container: Container, list: string) => Container): PodSpec {
  let result = spec;
  for (const list of LISTS) {
    const containers = spec[list];
    const changed = containers && mapShared<Container>(containers, (container) => change(container, list));
    if (changed !== containers) result = { ...result, [list]: changed };
  }
  return result;
}

/** Upstream rebuilds such a list whether or not it drops anything, which turns an empty one into none. */
function withoutNamed<T extends object>(struct: T, field: keyof T & string, names: readonly string[]): T {
  const list = struct[field] as { name: string }[] | undefined;
  const kept = names.length ? list?.filter(({ name }) => !names.includes(name)) : list;
  if (!kept?.length) return without(struct, field);
  return kept.length === list?.length ? struct : { ...struct, [field]: kept };
}

function withoutSleep(container: Container): Container {
  let { lifecycle = {} } = container;
  for (const hook of ['postStart', 'preStop'] as const) {
    if (!lifecycle[hook]?.sleep) continue;
    const rest = without(lifecycle[hook], 'sleep');
    lifecycle = Object.values(rest).some(Boolean) ? { ...lifecycle, [hook]: rest } : without(lifecycle, hook);
  }
  if (!Object.values(lifecycle).some(Boolean)) return without(container, 'lifecycle');
  return lifecycle === container.lifecycle ? container : { ...container, lifecycle };
}

export const POD_SPEC_RULES: GateRule<PodSpec>[] = [
  {
    gate: 'DynamicResourceAllocation',
    drop: (spec) => mapContainers(spec, (container) => withoutInner(container, 'resources', 'claims')),
  },
  { gate: 'PodLifecycleSleepAction', drop: (spec) => mapContainers(spec, withoutSleep) },
  {
    gate: 'ProcMountType',
    drop: (spec) =>
      mapContainers(spec, (container) => {
        const { securityContext } = container;
        if ((securityContext?.procMount ?? 'Default') === 'Default') return container;
        return { ...container, securityContext: { ...securityContext, procMount: 'Default' } };
      }),
  },
  {
    gate: 'SidecarContainers',
    drop: (spec) =>
      mapContainers(spec, (container, list) =>
        list === 'initContainers' ? without(container, 'restartPolicy') : container,
      ),
  },
  {
    gate: 'ContainerRestartRules',
    drop: (spec) =>
      mapContainers(spec, (container, list) => {
        const isSidecar = container.restartPolicy === 'Always' && list === 'initContainers';
        return isSidecar ? container : without(container, 'restartPolicy');
      }),
  },
  {
    gate: 'ContainerStopSignals',
    drop: (spec) =>
      mapContainers(spec, (container) => {
        const { lifecycle } = container;
        const hasOnlySignal = lifecycle?.stopSignal !== undefined && !lifecycle.postStart && !lifecycle.preStop;
        return hasOnlySignal ? without(container, 'lifecycle') : container;
      }),
  },
  {
    gate: 'ImageVolume',
    drop(spec) {
      const names = spec.volumes?.filter(({ image }) => image).map(({ name }) => name) ?? [];
      const rest = withoutNamed(spec, 'volumes', names);
      return mapContainers(rest, (container) => withoutNamed(container, 'volumeMounts', names));
    },
  },
];

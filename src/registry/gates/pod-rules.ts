// The gates that take more from a pod's spec than the fields that they mark.
import type { Container, PodSpec } from '../../api/generated/core-v1.ts';
import { mapShared } from '../../base/json.ts';
import { type GateRule, without } from './rule.ts';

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

export const POD_SPEC_RULES: GateRule<PodSpec>[] = [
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

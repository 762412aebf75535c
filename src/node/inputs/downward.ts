// What a pod may be told about itself.
import type { Pod, ResourceFieldSelector } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import { nanosOf } from '../../api/quantity.ts';
import { own } from '../../base/json.ts';
import { containersOf } from '../../rules/containers.ts';
import type { MachineInfo } from '../../runtime/runtime.ts';

export interface DownwardSource {
  pod: Pod;
  machine: MachineInfo;
  podIP?: string;
}

export function fieldValue({ pod: { metadata, spec }, machine, podIP }: DownwardSource, path: string): string {
  const [, map, key] = /^metadata\.(labels|annotations)(?:\['(.*)'\])?$/.exec(path) ?? [];
  const values = map === 'labels' ? metadata.labels : metadata.annotations;
  if (key !== undefined) return own(values, key) ?? '';
  if (map)
    return Object.keys(values ?? {})
      .sort()
      .map((name) => `${name}=${quote(values?.[name] ?? '')}`)
      .join('\n');
  const fields: Record<string, string | undefined> = {
    'metadata.name': metadata.name,
    'metadata.namespace': metadata.namespace,
    'metadata.uid': metadata.uid,
    'spec.nodeName': spec.nodeName,
    'spec.serviceAccountName': spec.serviceAccountName,
    'status.hostIP': machine.address,
    'status.podIP': podIP,
  };
  return fields[path.replace(/IPs$/, 'IP')] ?? '';
}

/** A limit that is not set is all that the node has. */
export function resourceValue(
  { pod, machine }: DownwardSource,
  { containerName, resource, divisor }: ResourceFieldSelector,
  asker?: string,
): string {
  const [, list = '', name = ''] = /^(\w+)\.(.*)$/.exec(resource) ?? [];
  const { resources } = containersOf(pod).find((each) => each.name === (containerName ?? asker)) ?? {};
  const limit =
    nanosOf(resources?.limits?.[name]) || nanosOf(pod.spec.resources?.limits?.[name] ?? machine.capacity[name]);
  const unit = nanosOf(divisor) || nanosOf('1');
  return String(((list === 'limits' ? limit : nanosOf(resources?.requests?.[name])) + unit - 1n) / unit);
}

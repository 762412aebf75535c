import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import { apiVersionOf } from '../../api/object.ts';
import { type BackendDiscovery, byPriority, inOrder, type ServedGroup, type ServedVersion } from './groups.ts';

/** Adds the versions that only APIServices name, and orders all by their priorities. `results` is by APIService. */
export function withApiServices(
  local: readonly ServedGroup[],
  apiServices: Iterable<APIService>,
  results: ReadonlyMap<string, { discovered?: BackendDiscovery }>,
): ServedGroup[] {
  const groups = new Map(
    local.map(({ name, versions }) => [name, new Map(versions.map((each) => [each.version, each]))]),
  );
  for (const { metadata, spec } of apiServices) {
    const { group = '', version = '', service, groupPriorityMinimum, versionPriority } = spec;
    const versions = groups.get(group) ?? new Map<string, ServedVersion>();
    const remote = service && group ? { discovered: results.get(metadata.name ?? '')?.discovered } : undefined;
    const resources = remote ? [] : (versions.get(version)?.resources ?? []);
    const apiVersion = apiVersionOf(group, version);
    versions.set(version, { version, apiVersion, resources, remote, groupPriorityMinimum, versionPriority });
    groups.set(group, versions);
  }
  return [...groups].map(([name, versions]) => inOrder(name, [...versions.values()])).sort(byPriority);
}

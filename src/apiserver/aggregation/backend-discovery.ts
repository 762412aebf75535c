import type { APIGroupDiscoveryList, APIResourceDiscovery } from '../../api/generated/apidiscovery-v2.ts';
import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import type { APIResource, APIResourceList } from '../../api/generated/meta-v1.ts';
import type { Input } from '../../api/object.ts';
import { structShape } from '../../api/schema.ts';
import { parseJson } from '../../codec/json.ts';
import { normalize } from '../../codec/normalize.ts';
import type { BackendDiscovery } from '../discovery/groups.ts';
import type { Backend, Backends } from './backends.ts';

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

/** The older form of discovery lists subresources beside their parents, and may leave a parent out. */
function nested(entries: readonly APIResource[]): Input<APIResourceDiscovery>[] {
  const parents = new Map<string, Input<APIResourceDiscovery>>();
  const parentsFirst = entries.toSorted((a, b) => Number(a.name.includes('/')) - Number(b.name.includes('/')));
  for (const entry of parentsFirst) {
    const { name, namespaced, singularName, group, version, kind, verbs, shortNames, categories } = entry;
    const [resource = '', ...rest] = name.split('/');
    const scope = namespaced ? 'Namespaced' : 'Cluster';
    const responseKind = { group, version, kind };
    const parent = parents.get(resource) ?? { resource, scope, responseKind: {} };
    const subresource = { subresource: rest.join('/'), responseKind: kind ? responseKind : undefined, verbs };
    parents.set(
      resource,
      rest.length
        ? { ...parent, subresources: [...(parent.subresources ?? []), subresource] }
        : { resource, responseKind, scope, singularResource: singularName, verbs, shortNames, categories },
    );
  }
  return [...parents.values()];
}

/** Asks a backend what it serves. Undefined if it does not say, or says something that cannot be read. */
export async function fetchDiscovery(
  backends: Backends,
  backend: Backend,
  { spec }: APIService,
): Promise<BackendDiscovery | undefined> {
  const path = `apis/${spec.group}/${spec.version}`;
  const read = <T>(url: string, decode: (value: unknown) => T, accept?: string): Promise<T | undefined> =>
    backends
      .read(backend, url, accept)
      .then(({ status, text }) => (status === 200 ? decode(parseJson(text).value) : undefined))
      .catch(() => undefined);

  const fromAggregated = (value: unknown): BackendDiscovery['resources'] | undefined => {
    const { items } = normalize<APIGroupDiscoveryList>(structShape('apidiscovery.v2.APIGroupDiscoveryList'), value);
    const group = items?.find(({ metadata }) => metadata.name === spec.group);
    const served = group?.versions?.find(({ version }) => version === spec.version);
    return served && (served.resources ?? []);
  };
  const fromPlain = (value: unknown): BackendDiscovery['resources'] =>
    nested(normalize<APIResourceList>(structShape('meta.v1.APIResourceList'), value).resources ?? []);
  const fromIndex = (value: unknown): string | undefined => {
    const url = (value as { paths: Record<string, { serverRelativeURL?: string }> }).paths[path]?.serverRelativeURL;
    // Only the hash is taken, so that a backend cannot send clients elsewhere.
    return url && `/openapi/v3/${path}${/\?hash=\w+$/.exec(url)?.[0] ?? ''}`;
  };

  const [resources, openApiUrl] = await Promise.all([
    read('/apis', fromAggregated, AGGREGATED).then((found) => found ?? read(`/${path}`, fromPlain)),
    read('/openapi/v3', fromIndex),
  ]);
  return resources && { resources, openApiUrl };
}

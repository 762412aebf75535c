import { createHash } from 'node:crypto';
import type { APIGroupDiscovery } from '../../api/generated/apidiscovery-v2.ts';
import type { APIGroup, APIResource, APIResourceList } from '../../api/generated/meta-v1.ts';
import { type Input, splitApiVersion } from '../../api/object.ts';
import { verbsOf } from '../../registry/endpoint.ts';
import type { Resource } from '../../registry/resource.ts';
import { byText, type ServedGroup, type ServedVersion } from './groups.ts';

interface SubresourceEntry {
  name: string;
  verbs: string[];
  /** The group and version are given only where they are not the parent's. */
  type: { kind: string; group?: string; version?: string };
}

function subresourcesOf(resource: Resource): SubresourceEntry[] {
  const entries = Object.entries(resource.subresources ?? {});
  if (!resource.custom) entries.sort(([a], [b]) => byText(a, b));
  return entries.map(([name, subresource]) => {
    const foreign = 'apiVersion' in subresource && subresource.apiVersion !== resource.apiVersion;
    const type = {
      kind: 'kind' in subresource ? subresource.kind : resource.kind,
      ...(foreign && splitApiVersion(subresource.apiVersion)),
    };
    return { name, verbs: [...(verbsOf({ resource, subresource: name }) ?? [])], type };
  });
}

function storageVersionHash({ computed, storageVersion, publishedStorageVersion, kind }: Resource): string | undefined {
  const { group, version } = splitApiVersion(publishedStorageVersion ?? storageVersion);
  return computed
    ? undefined
    : createHash('sha256').update(`${group}/${version}/${kind}`).digest().toString('base64', 0, 8);
}

const namesOf = ({ verbs, shortNames = [], categories = [] }: Resource) => ({
  verbs: [...verbs],
  shortNames: [...shortNames],
  categories: [...categories],
});

export function resourceList({ apiVersion, resources }: ServedVersion): Input<APIResourceList> {
  const entries = resources.flatMap((resource): Input<APIResource>[] => {
    const { plural, singular, namespaced, kind } = resource;
    return [
      {
        name: plural,
        singularName: singular,
        namespaced,
        kind,
        ...namesOf(resource),
        storageVersionHash: storageVersionHash(resource),
      },
      ...subresourcesOf(resource).map(({ name, verbs, type }) => ({
        name: `${plural}/${name}`,
        namespaced,
        verbs,
        ...type,
      })),
    ];
  });
  // The core group's list is older than the rule that it should name its own apiVersion.
  return {
    kind: 'APIResourceList',
    apiVersion: apiVersion === 'v1' ? undefined : 'v1',
    groupVersion: apiVersion,
    resources: entries,
  };
}

export function groupSummary({ name, versions }: ServedGroup): Input<APIGroup> {
  const entries = versions.map(({ apiVersion, version }) => ({ groupVersion: apiVersion, version }));
  return { name, versions: entries, preferredVersion: entries[0] };
}

/** Upstream names the group and version of a kind only for custom resources. */
const homeOf = ({ custom, group, version }: Resource) => custom && { group, version };

/** A local APIService may name a version that nothing serves. */
export const isServed = ({ resources, remote }: ServedVersion): boolean => Boolean(remote || resources.length);

export function aggregatedGroup({ name, versions }: ServedGroup): Input<APIGroupDiscovery> {
  const describe = (resource: Resource) => ({
    resource: resource.plural,
    responseKind: { ...homeOf(resource), kind: resource.kind },
    scope: resource.namespaced ? 'Namespaced' : 'Cluster',
    singularResource: resource.singular,
    ...namesOf(resource),
    subresources: subresourcesOf(resource).map(({ name: subresource, verbs, type }) => ({
      subresource,
      responseKind: { ...homeOf(resource), ...type },
      verbs,
    })),
  });
  return {
    metadata: { name },
    versions: versions.filter(isServed).map(({ version, resources, remote }) => ({
      version,
      resources: remote?.discovered?.resources ?? resources.map(describe),
      freshness: remote && !remote.discovered ? 'Stale' : 'Current',
    })),
  };
}

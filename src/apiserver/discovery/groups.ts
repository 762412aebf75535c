import { compareVersions } from '../../api/version.ts';
import { perObject } from '../../base/lazy.ts';
import type { Resource } from '../../registry/resource.ts';

export interface ServedVersion {
  version: string;
  apiVersion: string;
  /** By plural. */
  resources: Resource[];
}

export interface ServedGroup {
  name: string;
  /** The preferred one first. */
  versions: ServedVersion[];
}

/** Upstream's order. kubectl takes the first match of an ambiguous name, so it matters. */
const GROUP_ORDER = [
  '',
  'apiregistration.k8s.io',
  'apps',
  'events.k8s.io',
  'authentication.k8s.io',
  'authorization.k8s.io',
  'autoscaling',
  'batch',
  'certificates.k8s.io',
  'networking.k8s.io',
  'policy',
  'rbac.authorization.k8s.io',
  'storage.k8s.io',
  'admissionregistration.k8s.io',
  'apiextensions.k8s.io',
  'scheduling.k8s.io',
  'coordination.k8s.io',
  'node.k8s.io',
  'discovery.k8s.io',
  'resource.k8s.io',
  'flowcontrol.apiserver.k8s.io',
];

export const byText = (a: string, b: string): number => Number(a > b) - Number(a < b);

function byGroupOrder(a: string, b: string): number {
  const rank = (name: string): number => (GROUP_ORDER.includes(name) ? GROUP_ORDER.indexOf(name) : GROUP_ORDER.length);
  return rank(a) - rank(b) || byText(a, b);
}

/** A catalog's resources by group and version. */
export const groupsOf = perObject((all: readonly Resource[]): ServedGroup[] =>
  [...new Set(all.map(({ group }) => group))].sort(byGroupOrder).map((name) => {
    const members = all.filter(({ group }) => group === name).sort((a, b) => byText(a.plural, b.plural));
    const versions = [...new Set(members.map(({ version }) => version))].sort(compareVersions).map((version) => {
      const resources = members.filter((resource) => resource.version === version);
      return { version, apiVersion: resources[0]?.apiVersion ?? version, resources };
    });
    return { name, versions };
  }),
);

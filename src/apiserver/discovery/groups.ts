import type { APIResourceDiscovery } from '../../api/generated/apidiscovery-v2.ts';
import type { APIServiceSpec } from '../../api/generated/apiregistration-v1.ts';
import { apiVersionOf, type Input } from '../../api/object.ts';
import { compareVersions } from '../../api/version.ts';
import { groupBy } from '../../base/group-by.ts';
import { own } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import type { Resource } from '../../registry/resource.ts';

type Priorities = Pick<APIServiceSpec, 'groupPriorityMinimum' | 'versionPriority'>;

/** What an aggregated API says that it serves. */
export interface BackendDiscovery {
  resources: Input<APIResourceDiscovery>[];
  openApiUrl?: string;
}

export interface ServedVersion extends Priorities {
  version: string;
  apiVersion: string;
  /** Those that this server serves itself, by plural. */
  resources: Resource[];
  /** For an aggregated API. Nothing is discovered while its backend does not answer. */
  remote?: { discovered?: BackendDiscovery };
}

export interface ServedGroup {
  name: string;
  priority: number;
  /** The preferred one first. */
  versions: ServedVersion[];
}

export const AGGREGATOR_GROUP = 'apiregistration.k8s.io';
export const CUSTOM_PRIORITY: Priorities = { groupPriorityMinimum: 1000, versionPriority: 100 };

/** Upstream's. They order discovery, and kubectl takes the first match of an ambiguous name. */
const GROUP_PRIORITIES: Record<string, number> = {
  '': 18_000,
  [AGGREGATOR_GROUP]: 18_000,
  apps: 17_800,
  'events.k8s.io': 17_750,
  'authentication.k8s.io': 17_700,
  'authorization.k8s.io': 17_600,
  autoscaling: 17_500,
  batch: 17_400,
  'certificates.k8s.io': 17_300,
  'networking.k8s.io': 17_200,
  policy: 17_100,
  'rbac.authorization.k8s.io': 17_000,
  'storage.k8s.io': 16_800,
  'admissionregistration.k8s.io': 16_700,
  'apiextensions.k8s.io': 16_700,
  'scheduling.k8s.io': 16_600,
  'coordination.k8s.io': 16_500,
  'node.k8s.io': 16_300,
  'discovery.k8s.io': 16_200,
  'resource.k8s.io': 16_200,
  'flowcontrol.apiserver.k8s.io': 16_100,
  'metrics.k8s.io': 100,
};
/** Any other built-in version has 15, or 9 if it is not stable. */
const VERSION_PRIORITIES: Record<string, number> = {
  v1: 1,
  'autoscaling/v2': 30,
  'resource.k8s.io/v1': 21,
  'flowcontrol.apiserver.k8s.io/v1': 21,
  'metrics.k8s.io/v1beta1': 100,
  'admissionregistration.k8s.io/v1beta1': 12,
  'coordination.k8s.io/v1beta1': 13,
  'resource.k8s.io/v1beta2': 15,
};

export const byText = (a: string, b: string): number => Number(a > b) - Number(a < b);

export const byPriority = (a: ServedGroup, b: ServedGroup): number => b.priority - a.priority || byText(a.name, b.name);

export const inOrder = (name: string, versions: ServedVersion[]): ServedGroup => ({
  name,
  priority: Math.max(...versions.map((each) => each.groupPriorityMinimum)),
  versions: versions.toSorted((a, b) => b.versionPriority - a.versionPriority || compareVersions(a.version, b.version)),
});

function servedVersion(group: string, version: string, resources: Resource[]): ServedVersion {
  const apiVersion = apiVersionOf(group, version);
  const priorities = resources.every(({ custom }) => custom)
    ? CUSTOM_PRIORITY
    : {
        groupPriorityMinimum: own(GROUP_PRIORITIES, group) ?? CUSTOM_PRIORITY.groupPriorityMinimum,
        versionPriority: own(VERSION_PRIORITIES, apiVersion) ?? (/alpha|beta/.test(version) ? 9 : 15),
      };
  return { version, apiVersion, resources, ...priorities };
}

/** A catalog's resources by group and version. */
export const groupsOf = perObject((all: readonly Resource[]): ServedGroup[] =>
  [...groupBy(all, ({ group }) => group)]
    .map(([name, members]) => {
      members.sort((a, b) => byText(a.plural, b.plural));
      const versions = [...groupBy(members, ({ version }) => version)].map(([version, resources]) =>
        servedVersion(name, version, resources),
      );
      return inOrder(name, versions);
    })
    .sort(byPriority),
);

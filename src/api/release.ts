import { own } from '../base/json.ts';
import { splitApiVersion } from './object.ts';
import type { Apis, ReleaseFacts } from './releases/facts.ts';
import type { ApiSchema } from './schema.ts';

/** The part of a release that is plain data, which is all that a task's thread gets. */
export interface ReleaseData {
  /** As `/version` and nodes report it, with its `v` and its patch number. */
  readonly version: string;
  /** The built-in resources that are served. */
  readonly apis: Apis;
  /** The keys of `apis`. */
  readonly apiVersions: readonly string[];
  readonly storedAs: ReleaseFacts['storedAs'];
  /** Every feature gate of the release, and whether it is on. One that came later is absent. */
  readonly gates: Readonly<Record<string, boolean>>;
  /** The changes that upstream made without a gate, and whether the release has each. */
  readonly has: Readonly<Record<Ungated, boolean>>;
}

/** The upstream release that one cluster behaves as, with that cluster's gates and API switches. */
export interface Release extends ReleaseData {
  readonly schema: ApiSchema;
}

/** What upstream changed without a feature gate, and the first minor version to have it. Nothing else compares versions. */
export const UNGATED = {
  appArmorOnlyInFields: 34,
  attributeNameReason: 34,
  attributesClassRemoval: 34,
  autoscalerTargetGroups: 34,
  celOptionalsOfLists: 33,
  celSemver: 34,
  celTwoVariableComprehensions: 33,
  containerUserPath: 33,
  cronJobFailurePolicyDefaults: 34,
  csiNodeDriverPath: 33,
  emulationInVersion: 33,
  endpointSliceAddressRules: 33,
  endpointsDeprecation: 33,
  exactDeviceRequests: 33,
  headlessServiceWarnings: 34,
  imageVolumeSubPaths: 33,
  ipWarnings: 33,
  jobStartTimeOnResume: 34,
  jobSuccessInColumn: 34,
  jobsThatNeverStart: 33,
  leasesAsOnlyLocks: 34,
  memoryLimitsShrink: 34,
  nodeSelectorValues: 33,
  notFoundBeforeUid: 34,
  omitsZeroTimes: 34,
  podGeneration: 33,
  podLevelHugePages: 33,
  podResourcesRules: 34,
  podStatusGates: 33,
  podSubresourceOwners: 33,
  portNameWarnings: 33,
  quotaAgeLast: 33,
  quotaOfAttributesClasses: 33,
  repeatedAddressesOnlyByFamily: 33,
  resizeConditions: 33,
  resizeOfSidecars: 33,
  resizeStatusesPath: 34,
  scaleNotFoundAsParent: 33,
  serviceCidrGrowth: 33,
  standardTopologyLabels: 34,
  statefulSetHistoryLimit: 33,
  statefulSetServiceName: 33,
  statefulSetTemplates: 34,
  staticPodClaimRule: 33,
  tokenRequestUid: 34,
  unknownFormatWarnings: 34,
  userNamespaceDeviceRule: 34,
} as const;

export type Ungated = keyof typeof UNGATED;

export const releaseData = ({ schema: _, ...data }: Release): ReleaseData => data;

export const servesKind = ({ apis }: ReleaseData, apiVersion: string, kind: string): boolean =>
  Object.hasOwn(apis, apiVersion) && Object.values(apis[apiVersion] ?? {}).includes(kind);

/** Upstream's own components use these only under a gate, even where they are served. */
const USED_UNDER: Record<string, string> = {
  IPAddress: 'MultiCIDRServiceAllocator',
  ServiceCIDR: 'MultiCIDRServiceAllocator',
};

/** Whether the cluster's components can use this version: it is served, or stands in for another version that is. */
export function reachesKind(release: ReleaseData, apiVersion: string, kind: string): boolean {
  if (servesKind(release, apiVersion, kind)) return true;
  const gate = own(USED_UNDER, kind);
  if (gate && !release.gates[gate]) return false;
  const { group } = splitApiVersion(apiVersion);
  return release.apiVersions.some((each) => splitApiVersion(each).group === group && servesKind(release, each, kind));
}

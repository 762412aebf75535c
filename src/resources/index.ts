import type { KubeObject } from '../api/object.ts';
import type { Release } from '../api/release.ts';
import { lazy, perObject } from '../base/lazy.ts';
import type { Catalog } from '../registry/catalog.ts';
import { type BuiltIn, inRelease, type Resource } from '../registry/resource.ts';
import type { WebhookCaller } from '../registry/webhook-caller.ts';
import type { Store } from '../storage/store.ts';
import { admissionPolicyBindings } from './admissionregistration/binding.ts';
import { admissionPolicies } from './admissionregistration/policy.ts';
import { mutatingWebhookConfigurations, validatingWebhookConfigurations } from './admissionregistration/webhooks.ts';
import { customResourceDefinitions } from './apiextensions/definition.ts';
import { apiServices } from './apiregistration/api-service.ts';
import { controllerRevisions } from './apps/controller-revision.ts';
import { daemonSets } from './apps/daemon-set.ts';
import { deployments } from './apps/deployment.ts';
import { replicaSets } from './apps/replica-set.ts';
import { replicationControllers } from './apps/replication-controller.ts';
import { statefulSets } from './apps/stateful-set.ts';
import { selfSubjectReviews, tokenReviews } from './authentication/reviews.ts';
import {
  localSubjectAccessReviews,
  selfSubjectAccessReviews,
  selfSubjectRulesReviews,
  subjectAccessReviews,
} from './authorization/reviews.ts';
import { autoscalers, autoscalersV1 } from './autoscaling/autoscaler.ts';
import { cronJobs } from './batch/cron-job.ts';
import { jobs } from './batch/job.ts';
import { signingRequests } from './certificates/signing-request.ts';
import { leases } from './coordination/lease.ts';
import { type Components, componentStatuses } from './core/component-status.ts';
import { configMaps } from './core/config-map.ts';
import { namespaces } from './core/namespace.ts';
import { secrets } from './core/secret.ts';
import { serviceAccounts } from './core/service-account.ts';
import { resourceClaims, resourceClaimTemplates } from './devices/claims.ts';
import { deviceClasses } from './devices/device-class.ts';
import { resourceSlices } from './devices/resource-slice.ts';
import { endpointSlices } from './discovery/endpoint-slice.ts';
import { endpoints } from './discovery/endpoints.ts';
import { coreEvents } from './events/core-event.ts';
import { events } from './events/event.ts';
import { flowSchemas } from './flowcontrol/flow-schema.ts';
import { priorityLevels } from './flowcontrol/priority-level.ts';
import { ingresses } from './networking/ingress.ts';
import { ingressClasses } from './networking/ingress-class.ts';
import { ipAddresses } from './networking/ip-address.ts';
import { networkPolicies } from './networking/network-policy.ts';
import { serviceCidrs } from './networking/service-cidr.ts';
import { nodes } from './node/node.ts';
import { runtimeClasses } from './node/runtime-class.ts';
import { bindings } from './pod/binding.ts';
import { pods } from './pod/pod.ts';
import { podTemplates } from './pod/pod-template.ts';
import { unprivileged } from './pod/unprivileged.ts';
import { disruptionBudgets } from './policy/disruption-budget.ts';
import { limitRanges } from './quota/limit-range.ts';
import { resourceQuotas } from './quota/resource-quota.ts';
import { clusterRoleBindings, roleBindings } from './rbac/bindings.ts';
import { clusterRoles, roles } from './rbac/roles.ts';
import { priorityClasses } from './scheduling/priority-class.ts';
import type { PortRange } from './service/node-ports.ts';
import { services } from './service/service.ts';
import { csiDrivers } from './storage/csi-driver.ts';
import { csiNodes } from './storage/csi-node.ts';
import { csiStorageCapacities } from './storage/csi-storage-capacity.ts';
import { storageClasses } from './storage/storage-class.ts';
import { volumeAttachments } from './storage/volume-attachment.ts';
import { volumeAttributesClasses } from './storage/volume-attributes-class.ts';
import { persistentVolumes } from './volumes/persistent-volume.ts';
import { persistentVolumeClaims } from './volumes/persistent-volume-claim.ts';

export interface ResourceSettings {
  release: Release;
  /** The ranges that Services get their addresses from: one, or one of each family. */
  serviceCidrs: readonly string[];
  store: Store;
  /** Where CRDs put their resources. */
  catalog: Catalog;
  caller: WebhookCaller;
  components: Components;
  nodePorts?: PortRange;
  allowPrivileged?: boolean;
  /** From `loadPrerelease`. */
  withPrerelease?(stable: readonly Resource[], settings: ResourceSettings): Resource[];
}

/** Those that keep state are functions, and are made anew for each cluster. */
const BUILT_IN: (BuiltIn | ((settings: ResourceSettings) => BuiltIn))[] = [
  configMaps,
  namespaces,
  pods,
  bindings,
  deployments,
  replicaSets,
  priorityClasses,
  statefulSets,
  daemonSets,
  controllerRevisions,
  replicationControllers,
  podTemplates,
  jobs,
  cronJobs,
  disruptionBudgets,
  coreEvents,
  leases,
  nodes,
  secrets,
  serviceAccounts,
  (settings) => services(settings.serviceCidrs, settings.store, settings.nodePorts),
  ipAddresses,
  serviceCidrs,
  endpoints,
  endpointSlices,
  ingresses,
  ingressClasses,
  networkPolicies,
  (settings) => customResourceDefinitions(settings.catalog, settings.caller),
  roles,
  clusterRoles,
  roleBindings,
  clusterRoleBindings,
  limitRanges,
  resourceQuotas,
  componentStatuses,
  runtimeClasses,
  events,
  autoscalers,
  autoscalersV1,
  signingRequests,
  flowSchemas,
  priorityLevels,
  persistentVolumes,
  persistentVolumeClaims,
  storageClasses,
  csiDrivers,
  csiNodes,
  csiStorageCapacities,
  volumeAttachments,
  volumeAttributesClasses,
  deviceClasses,
  resourceClaims,
  resourceClaimTemplates,
  resourceSlices,
  mutatingWebhookConfigurations,
  validatingWebhookConfigurations,
  (settings) => admissionPolicies(settings.catalog),
  (settings) => admissionPolicyBindings(settings.catalog),
  tokenReviews,
  selfSubjectReviews,
  subjectAccessReviews,
  selfSubjectAccessReviews,
  localSubjectAccessReviews,
  selfSubjectRulesReviews,
  apiServices,
];

/** Clusters of one release share the resources that keep no state, and with them whatever is cached for each. */
const binderOf = perObject((release: Release) => perObject((builtIn: BuiltIn) => inRelease(release, builtIn)));

function checkServed({ apis }: Release, resources: readonly Resource[]): void {
  const known = new Set(resources.map(({ apiVersion, plural }) => `${apiVersion}/${plural}`));
  const lacking = Object.entries(apis)
    .flatMap(([apiVersion, kinds]) => Object.keys(kinds).map((plural) => `${apiVersion}/${plural}`))
    .filter((key) => !known.has(key));
  if (lacking.length)
    throw new Error(`not supported: --runtime-config asks for ${lacking.join(', ')}. Set each of those to false`);
}

/** What adds the beta and alpha APIs, if the release serves any. */
export const loadPrerelease = async ({ apiVersions }: Release): Promise<ResourceSettings['withPrerelease']> =>
  apiVersions.some((each) => /(?:alpha|beta)\d+$/.test(each))
    ? (await import('./prerelease/index.ts')).withPrerelease
    : undefined;

export function builtInResources(settings: ResourceSettings): Resource[] {
  const { release } = settings;
  const stable = BUILT_IN.map((each) => binderOf(release)(typeof each === 'function' ? each(settings) : each));
  const resources = settings.withPrerelease?.(stable, settings) ?? stable;
  checkServed(release, resources);
  return settings.allowPrivileged === false ? resources.map(unprivileged) : resources;
}

/** For a draft in its storage version. Those that keep state have one version, so their defaults are always stored. */
export function applyDefaults(draft: KubeObject, release: Release): void {
  for (const each of BUILT_IN)
    if (typeof each !== 'function' && each.kind === draft.kind && each.apiVersion === draft.apiVersion)
      each.defaults?.(draft, release);
}

/** Those that keep state are not made until there is a cluster, and those with no stable version only if it serves them. */
const UNMADE_KINDS = {
  clustertrustbundles: 'ClusterTrustBundle',
  leasecandidates: 'LeaseCandidate',
  mutatingadmissionpolicies: 'MutatingAdmissionPolicy',
  mutatingadmissionpolicybindings: 'MutatingAdmissionPolicyBinding',
  unusedipaddresses: 'IPAddress',
  unusedservicecidrs: 'ServiceCIDR',
  'services/specs': 'Service',
  'apiextensions.k8s.io/customresourcedefinitions': 'CustomResourceDefinition',
  validatingadmissionpolicies: 'ValidatingAdmissionPolicy',
  validatingadmissionpolicybindings: 'ValidatingAdmissionPolicyBinding',
};

const storedKinds = lazy(
  () =>
    new Map([
      ...Object.entries(UNMADE_KINDS),
      ...BUILT_IN.flatMap((each) => (typeof each === 'function' ? [] : [[each.collection, each.kind] as const])),
    ]),
);

/** The kind that a collection of the store holds, or nothing if it is not a built-in one. */
export const storedKindOf = (collection: string): string | undefined => storedKinds().get(collection);

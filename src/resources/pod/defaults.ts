import type {
  Container,
  DownwardAPIVolumeFile,
  HTTPGetAction,
  Pod,
  PodSpec,
  Volume,
} from '../../api/generated/core-v1.ts';
import type { Release } from '../../api/release.ts';
import { isStoredSpec } from '../../registry/draft.ts';
import { containerTotals } from '../../rules/pod-totals.ts';
import { canOvercommit, isHugePages, roundResources } from '../resource-lists.ts';
import { defaultClaimSpec } from '../volumes/claim-spec.ts';
import { defaultSharedSources } from '../volumes/shared-sources.ts';
import { CONTAINER_LISTS } from './containers.ts';
import { defaultPullPolicy } from './image.ts';
import { HOOKS, PROBES } from './probes.ts';
import { isPodLevelResource } from './resources.ts';

const RETIRED_ANNOTATIONS = ['alpha', 'beta'].flatMap((stage) =>
  ['init-containers', 'init-container-statuses'].map((name) => `pod.${stage}.kubernetes.io/${name}`),
);

function defaultHttpGet(action: HTTPGetAction | undefined): void {
  if (!action) return;
  action.path ||= '/';
  action.scheme ||= 'HTTP';
}

function defaultFieldRef({ fieldRef }: Pick<DownwardAPIVolumeFile, 'fieldRef'>): void {
  if (fieldRef) fieldRef.apiVersion ||= 'v1';
}

function defaultContainer(container: Container): void {
  container.imagePullPolicy ||= defaultPullPolicy(container.image ?? '');
  container.terminationMessagePath ||= '/dev/termination-log';
  container.terminationMessagePolicy ||= 'File';
  for (const port of container.ports ?? []) port.protocol ||= 'TCP';
  for (const { valueFrom } of container.env ?? []) {
    if (valueFrom) defaultFieldRef(valueFrom);
    if (valueFrom?.fileKeyRef) valueFrom.fileKeyRef.optional ??= false;
  }
  roundResources(container.resources.limits);
  roundResources(container.resources.requests);
  for (const kind of PROBES) {
    const probe = container[kind];
    if (!probe) continue;
    probe.timeoutSeconds ||= 1;
    probe.periodSeconds ||= 10;
    probe.successThreshold ||= 1;
    probe.failureThreshold ||= 3;
    defaultHttpGet(probe.httpGet);
    if (probe.grpc) probe.grpc.service ??= '';
  }
  for (const hook of HOOKS) defaultHttpGet(container.lifecycle?.[hook]?.httpGet);
}

function defaultVolume(volume: Volume, { gates }: Release): void {
  const { secret, configMap, downwardAPI, projected, ephemeral, image } = volume;
  if (image && gates.ImageVolume) image.pullPolicy ||= defaultPullPolicy(image.reference ?? '');
  if (Object.values(volume).every((value) => typeof value !== 'object')) volume.emptyDir = {};
  for (const files of [secret, configMap, downwardAPI, projected]) if (files) files.defaultMode ??= 0o644;
  downwardAPI?.items?.forEach(defaultFieldRef);
  for (const source of projected?.sources ?? []) {
    source.downwardAPI?.items?.forEach(defaultFieldRef);
    if (source.serviceAccountToken) source.serviceAccountToken.expirationSeconds ??= 3600;
  }
  if (ephemeral?.volumeClaimTemplate) defaultClaimSpec(ephemeral.volumeClaimTemplate.spec);
  defaultSharedSources(volume);
}

function dropRetiredAnnotations({ annotations }: Pod['metadata']): void {
  if (annotations) for (const key of RETIRED_ANNOTATIONS) delete annotations[key];
}

/** The defaults that pods and templates share. */
export function defaultPodTemplate({ metadata, spec }: Pick<Pod, 'metadata' | 'spec'>, release: Release): void {
  dropRetiredAnnotations(metadata);
  spec.dnsPolicy ||= 'ClusterFirst';
  spec.restartPolicy ||= 'Always';
  spec.securityContext ??= {};
  spec.terminationGracePeriodSeconds ??= 30;
  spec.schedulerName ||= 'default-scheduler';
  const account = spec.serviceAccountName || spec.serviceAccount;
  if (account) {
    spec.serviceAccountName = account;
    spec.serviceAccount = account;
  }
  for (const volume of spec.volumes ?? []) defaultVolume(volume, release);
  for (const list of CONTAINER_LISTS) spec[list]?.forEach(defaultContainer);
  roundResources(spec.overhead);
  roundResources(spec.resources?.limits);
  roundResources(spec.resources?.requests);
}

function defaultPodResources(spec: PodSpec, { has }: Release): void {
  const { resources } = spec;
  if (!resources?.limits && !resources?.requests) return;
  const pages = [...containerTotals(spec, 'limits')].filter(
    ([name]) => isHugePages(name) && !resources.requests?.[name],
  );
  if (pages.length && has.podLevelHugePages) resources.limits = { ...Object.fromEntries(pages), ...resources.limits };
  if (!resources.limits) return;
  const asked = [...containerTotals(spec, 'requests')].filter(([name]) => canOvercommit(name));
  const implied = [...Object.entries(resources.limits), ...asked].filter(
    ([name]) => isPodLevelResource(name) && (has.podLevelHugePages || !isHugePages(name)),
  );
  if (implied.length) resources.requests = { ...Object.fromEntries(implied), ...resources.requests };
}

function defaultResizePolicy(container: Container): void {
  for (const resourceName of ['cpu', 'memory']) {
    const { resizePolicy = [], resources } = container;
    if (resources.requests?.[resourceName] && !resizePolicy.some((each) => each.resourceName === resourceName))
      container.resizePolicy = [...resizePolicy, { resourceName, restartPolicy: 'NotRequired' }];
  }
}

function defaultSpec(pod: Pod, release: Release): void {
  const { spec } = pod;
  defaultPodTemplate(pod, release);
  for (const { resources, ports = [] } of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
    if (resources.limits) resources.requests = { ...resources.limits, ...resources.requests };
    if (spec.hostNetwork) for (const port of ports) port.hostPort ||= port.containerPort;
  }
  if (release.gates.PodLevelResources) defaultPodResources(spec, release);
  if (release.gates.InPlacePodVerticalScaling && !release.has.resizeOfSidecars)
    spec.containers?.forEach(defaultResizePolicy);
  spec.enableServiceLinks ??= true;
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) spec.terminationGracePeriodSeconds = 1;
}

export function defaultPod(pod: Pod, release: Release): void {
  const { metadata, spec, status } = pod;
  if (isStoredSpec(spec)) dropRetiredAnnotations(metadata);
  else defaultSpec(pod, release);
  // Older node agents set only `podIP`, so it wins where the two disagree.
  if (status.podIP && status.podIP !== status.podIPs?.[0]?.ip) status.podIPs = [{ ip: status.podIP }];
  else if (status.podIPs?.[0]?.ip) status.podIP ||= status.podIPs[0].ip;
  for (const list of [status.initContainerStatuses, status.containerStatuses, status.ephemeralContainerStatuses]) {
    for (const { allocatedResources, resources } of list ?? []) {
      for (const amounts of [allocatedResources, resources?.limits, resources?.requests]) roundResources(amounts);
    }
  }
}

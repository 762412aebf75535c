// A pod and its containers, as the CRI describes them.
import type { Container, EphemeralContainer, Pod, SeccompProfile } from '../../api/generated/core-v1.ts';
import { milliValue, wholeValue } from '../../api/quantity.ts';
import { containersOf, describePod, kernelHostnameOf } from '../../rules/containers.ts';
import { qosClass } from '../../rules/qos.ts';
import { type DnsConfig, type Launch, type Mount, type RunOptions, RuntimeError } from '../runtime.ts';
import type { CriImage } from './client.ts';
import type { RuntimeFeatures } from './features.ts';

export const OWNER = 'coracle/owner';
export const POD_UID = 'io.kubernetes.pod.uid';
export const STREAK = 'coracle/streak';
export const REQUESTED_IMAGE = 'coracle/requested-image';

const POD = 0;
const CONTAINER = 1;
const NODE = 2;
const TARGET = 3;
const PROTOCOLS = ['TCP', 'UDP', 'SCTP'];
const PROPAGATIONS = ['None', 'HostToContainer', 'Bidirectional'];
const GROUP_POLICIES = ['Merge', 'Strict'];
const PROFILES = ['RuntimeDefault', 'Unconfined', 'Localhost'];
const PERIOD_MICROS = 100_000;
const MASKED = [
  ...'asound acpi interrupts kcore keys latency_stats timer_list timer_stats sched_debug scsi'
    .split(' ')
    .map((name) => `/proc/${name}`),
  '/sys/firmware',
  '/sys/devices/virtual/powercap',
];
const READ_ONLY = ['bus', 'fs', 'irq', 'sys', 'sysrq-trigger'].map((name) => `/proc/${name}`);

const boxed = (value: number | bigint | undefined): object | undefined => (value === undefined ? undefined : { value });

const profileOf = ({ type, localhostProfile }: SeccompProfile): object => ({
  profileType: PROFILES.indexOf(type),
  localhostRef: localhostProfile,
});

function seccompOf(given: SeccompProfile = { type: 'Unconfined' }): object {
  return profileOf({
    ...given,
    localhostProfile: given.localhostProfile && `/var/lib/kubelet/seccomp/${given.localhostProfile}`,
  });
}

function sharedSecurity({ spec }: Pod, targetId?: string): object {
  const { fsGroup, supplementalGroups = [], supplementalGroupsPolicy = 'Merge' } = spec.securityContext ?? {};
  const pid = spec.hostPID ? NODE : spec.shareProcessNamespace ? POD : targetId ? TARGET : CONTAINER;
  return {
    namespaceOptions: { network: spec.hostNetwork ? NODE : POD, ipc: spec.hostIPC ? NODE : POD, pid, targetId },
    supplementalGroups: [...(fsGroup === undefined ? [] : [fsGroup]), ...supplementalGroups],
    supplementalGroupsPolicy: GROUP_POLICIES.indexOf(supplementalGroupsPolicy),
  };
}

const labelsOf = ({ metadata }: Pod, owner: string): Record<string, string | undefined> => ({
  [OWNER]: owner,
  [POD_UID]: metadata.uid,
  'io.kubernetes.pod.name': metadata.name,
  'io.kubernetes.pod.namespace': metadata.namespace,
});

export interface SandboxParts {
  owner: string;
  logDirectory: string;
  attempt: number;
  cgroupParent: string;
  dnsConfig?: DnsConfig;
}

export function sandboxConfig(
  pod: Pod,
  { owner, logDirectory, attempt, cgroupParent, dnsConfig }: SandboxParts,
): object {
  const { name, namespace, uid, labels, annotations } = pod.metadata;
  const { hostNetwork, hostUsers, securityContext } = pod.spec;
  if (hostUsers === false) throw new Error('Coracle cannot give a pod a user namespace, as hostUsers: false asks');
  const portMappings = containersOf(pod)
    .flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort))
    .map(({ protocol = 'TCP', containerPort, hostPort, hostIP }) => ({
      protocol: PROTOCOLS.indexOf(protocol),
      containerPort,
      hostPort,
      hostIp: hostIP,
    }));
  return {
    metadata: { name, namespace, uid, attempt },
    hostname: hostNetwork ? undefined : kernelHostnameOf(pod),
    logDirectory,
    dnsConfig,
    portMappings,
    labels: { ...labels, ...labelsOf(pod, owner) },
    annotations,
    linux: {
      cgroupParent,
      sysctls: Object.fromEntries(securityContext?.sysctls?.map((each) => [each.name, each.value]) ?? []),
      securityContext: {
        ...sharedSecurity(pod),
        privileged: containersOf(pod).some((each) => each.securityContext?.privileged),
        seccomp: seccompOf({ type: 'RuntimeDefault' }),
      },
    },
  };
}

export function resourcesOf({ spec }: Pod, { resources: { requests, limits: own } }: Container): object {
  const limits = { ...spec.resources?.limits, ...own };
  const memory = wholeValue(limits.memory);
  return {
    cpuPeriod: PERIOD_MICROS,
    cpuQuota: limits.cpu ? Math.max(1000, (milliValue(limits.cpu) * PERIOD_MICROS) / 1000) : 0,
    cpuShares: Math.min(2 ** 18, Math.max(2, Math.floor((milliValue(requests?.cpu) * 1024) / 1000))),
    memoryLimitInBytes: memory,
    memorySwapLimitInBytes: memory,
    oomScoreAdj: { Guaranteed: -997, Burstable: 999, BestEffort: 1000 }[qosClass(spec)],
  };
}

function userOf(pod: Pod, container: Container, image: CriImage): object {
  const { runAsUser, runAsGroup, runAsNonRoot } = { ...pod.spec.securityContext, ...container.securityContext };
  const runAsUsername = runAsUser === undefined && !image.uid ? image.username : undefined;
  const uid = runAsUser ?? image.uid?.value ?? 0;
  const subject = `(pod: "${describePod(pod)}", container: ${container.name})`;
  const refuse = (why: string): never => {
    throw new RuntimeError('CreateContainerConfigError', `${why} ${subject}`);
  };
  if (runAsNonRoot && runAsUsername)
    refuse(
      `container has runAsNonRoot and image has non-numeric user (${runAsUsername}), cannot verify user is non-root`,
    );
  if (runAsNonRoot && uid === 0) refuse('container has runAsNonRoot and image will run as root');
  // With no user given, the runtime takes the image's, and its group too.
  const isGiven = runAsUser !== undefined || runAsGroup !== undefined;
  return isGiven
    ? { runAsUser: runAsUsername ? undefined : boxed(uid), runAsUsername, runAsGroup: boxed(runAsGroup) }
    : {};
}

function mountOf(mount: Mount, runtimeFeatures: RuntimeFeatures): object {
  const { name, hostPath, containerPath, readOnly, recursiveReadOnly = 'Disabled', propagation = 'None' } = mount;
  if (recursiveReadOnly === 'Enabled' && !runtimeFeatures.recursiveReadOnly) {
    const why = `volume "${name}" requested recursive read-only mode, but it is not supported by the runtime`;
    throw new RuntimeError('CreateContainerConfigError', `failed to resolve recursive read-only mode: ${why}`);
  }
  return {
    hostPath,
    containerPath,
    readonly: readOnly,
    recursiveReadOnly: recursiveReadOnly !== 'Disabled' && runtimeFeatures.recursiveReadOnly,
    propagation: PROPAGATIONS.indexOf(propagation),
  };
}

export interface ContainerParts {
  owner: string;
  image: CriImage;
  runtimeFeatures: RuntimeFeatures;
  /** The id of the container whose processes an ephemeral one is to see. */
  targetOf(name: string | undefined): string | undefined;
}

export function containerConfig(
  pod: Pod,
  launch: Launch,
  runOptions: RunOptions,
  { owner, image, runtimeFeatures, targetOf }: ContainerParts,
): object {
  const { container, restartCount, streak } = launch;
  const { name, workingDir, stdin, stdinOnce, tty } = container;
  const security = { ...pod.spec.securityContext, ...container.securityContext };
  const isMasked = security.procMount !== 'Unmasked';
  return {
    metadata: { name, attempt: restartCount },
    image: { image: image.id },
    command: runOptions.command,
    args: runOptions.args,
    workingDir,
    envs: [...runOptions.env].map(([key, value]) => ({ key, value })),
    mounts: runOptions.mounts.map((mount) => mountOf(mount, runtimeFeatures)),
    labels: { ...labelsOf(pod, owner), 'io.kubernetes.container.name': name },
    annotations: { [STREAK]: String(streak), [REQUESTED_IMAGE]: container.image },
    logPath: `${name}/${restartCount}.log`,
    stdin,
    stdinOnce,
    tty,
    linux: {
      resources: resourcesOf(pod, container),
      securityContext: {
        ...sharedSecurity(pod, targetOf((container as EphemeralContainer).targetContainerName)),
        ...userOf(pod, container, image),
        capabilities: { addCapabilities: security.capabilities?.add, dropCapabilities: security.capabilities?.drop },
        privileged: security.privileged,
        selinuxOptions: security.seLinuxOptions,
        readonlyRootfs: security.readOnlyRootFilesystem,
        noNewPrivs: security.allowPrivilegeEscalation === false,
        maskedPaths: isMasked ? MASKED : [],
        readonlyPaths: isMasked ? READ_ONLY : [],
        seccomp: seccompOf(security.seccompProfile),
        apparmor: security.appArmorProfile && profileOf(security.appArmorProfile),
      },
    },
  };
}

// Kubelets and their container runtimes.
import { captured, ifPassing, podIn, type Signature, says } from './signature.ts';

const FREE_DISK = "Free space on the node or make its disk larger, and set pods' ephemeral-storage limits.";
const PRESSURES: [RegExp, what: string, advice: string][] = [
  [/memory/i, 'memory', "Give the node more memory, or set pods' requests to what they use."],
  [/pid/i, 'process IDs', "Find the pod that leaks processes, and set the kubelet's podPidsLimit."],
  [/./, 'disk space', FREE_DISK],
];

export const NODES: Signature[] = [
  {
    kind: 'node-pressure',
    severity: 'critical',
    words: [
      'attempting to reclaim',
      'must evict pod(s) to reclaim',
      'was low on resource',
      'NodeHasDiskPressure',
      'NodeHasInsufficient',
      'node had condition: ',
      'ailed to garbage collect required amount of images',
    ],
    isOfNode: true,
    isInObjects: true,
    read(line) {
      const resource = captured(
        /resourceName"?[=:]"([-\w]+)|to reclaim ([-\w]+)|on resource: \[?([-\w]+)|NodeHas(DiskPressure|Insufficient\w+)|condition: \[(\w+Pressure)|amount of (images)/,
        line,
      );
      const [, what, advice = ''] = PRESSURES.find(([pattern]) => resource && pattern.test(resource)) ?? [];
      if (!what || (/attempting to reclaim/.test(line) && !/viction/.test(line))) return undefined;
      return {
        seen: `A node was short of ${what}, and under that pressure its kubelet evicts pods`,
        advice,
        severity: resource === 'images' ? 'warning' : 'critical',
        isVague: resource === 'images',
      };
    },
  },
  {
    kind: 'evicted',
    severity: 'warning',
    words: ['is evicted successfully'],
    isOfNode: true,
    isInObjects: true,
    read(line) {
      const subject = podIn(line);
      return {
        subject,
        item: subject?.slice('Pod '.length),
        seen: 'The kubelet evicted pods',
        advice: "Each pod's status says what it or the node was short of. Set requests and limits to what it uses.",
      };
    },
  },
  {
    kind: 'pleg-unhealthy',
    severity: 'critical',
    words: ['pleg was last seen active'],
    isOfNode: true,
    read: says(
      'PLEG was not healthy: the container runtime took minutes to list containers, so the node was not ready',
      'See whether crictl ps hangs. Look for a stuck container or mount, or an overloaded disk, and restart the runtime.',
    ),
  },
  {
    kind: 'runtime-down',
    severity: 'critical',
    words: [
      'container runtime is down',
      'validate service connection',
      'Container runtime not ready',
      'container runtime is not running',
      'Cannot connect to the Docker daemon',
      'containerd.sock: connect: ',
      'crio.sock: connect: ',
    ],
    isOfNode: true,
    isMinor: ifPassing,
    read: says(
      'The container runtime did not answer',
      "Start containerd or CRI-O and read its log. Check the socket's path, and that its CRI plugin is not disabled.",
      // cAdvisor tries every runtime that it knows.
      /^(?!.*(?:Registration of the|Waiting for containerd))/,
    ),
  },
  {
    kind: 'kubelet-misconfigured',
    severity: 'critical',
    words: ['running with swap on is not supported'],
    isOfNode: true,
    read: says('The kubelet would not start, since swap is on', 'Run swapoff -a, or set failSwapOn to false.'),
  },
  {
    kind: 'kubelet-misconfigured',
    severity: 'critical',
    words: ['is different from docker cgroup driver', 'expected cgroupsPath to be of format'],
    isOfNode: true,
    read: says('The kubelet and the runtime use different cgroup drivers', 'Set both to systemd.'),
  },
  {
    kind: 'kubelet-misconfigured',
    severity: 'critical',
    words: ['failed to load Kubelet config file', 'failed to load kubelet config file'],
    isOfNode: true,
    isMinor: ({ hasPassed }) => hasPassed,
    read: says(
      'The kubelet could not load its configuration',
      'It does so until kubeadm init or join has written the file. Otherwise check the file that --config names.',
    ),
  },
  {
    kind: 'kubelet-misconfigured',
    severity: 'critical',
    words: ['ailed to find memory cgroup', 'ailed to find cpuset cgroup', 'not run on a host using cgroup v1'],
    isOfNode: true,
    read: says(
      'The kubelet would not start, since the machine lacks the cgroups that it needs',
      "Boot with cgroup v2 and its cpuset and memory controllers, such as by cgroup_enable=memory on the kernel's command line.",
    ),
  },
  {
    kind: 'kubelet-misconfigured',
    severity: 'critical',
    words: ['Failed to start ContainerManager', 'failed to run Kubelet', 'failed to validate kubelet configuration'],
    isOfNode: true,
    read: () => ({
      seen: 'The kubelet would not start',
      quoteAfter: /ContainerManager"?,? ?(?:"?err"?[=:]")?|run Kubelet: |kubelet configuration, error: /,
      advice: 'Correct what the message names, in its configuration or on the machine.',
    }),
  },
];

// What a kubelet or a scheduler says about a pod.
import { parseDuration } from '../../../api/time.ts';
import { captured, ifPassing, podIn, type Signature } from './signature.ts';

const nameOf = (pod: string | undefined): string => pod?.slice('Pod '.length) ?? 'a pod';

export const PODS: Signature[] = [
  {
    kind: 'mount-failed',
    severity: 'critical',
    words: ['MountVolume.', 'AttachVolume.Attach failed', 'Multi-Attach error', 'Unable to attach or mount volumes'],
    isInObjects: true,
    isMinor: ifPassing,
    read(line) {
      const volume = captured(/(?:failed|error) for volume "([-\w.]+)"|unmounted volumes=\[([-\w.]+)/, line);
      if (!volume || /context canceled/.test(line)) return undefined;
      const subject = podIn(line);
      const absent = captured(/: ((?:secret|configmap) "[-\w.]+") not found/, line)?.replaceAll('"', '');
      const seen = `The volume ${volume} could not be mounted`;
      const common = { subject, key: volume.replace(/^kube-api-access-.*/, 'token') };
      if (absent)
        return {
          ...common,
          seen: `${seen}, since the ${absent} does not exist`,
          advice: "Create it in the pod's namespace, or mark the volume optional.",
        };
      if (line.includes('Multi-Attach'))
        return {
          ...common,
          seen: `${seen}, since another node has it`,
          advice: 'Stop the pod that has it. A Deployment with a ReadWriteOnce claim needs the Recreate strategy.',
        };
      return {
        ...common,
        seen,
        isVague: line.includes('unmounted volumes='),
        quoteAfter: /\) : |for volume \S+ : /,
        advice: "Check the volume's source, and read the log of its CSI driver on that node.",
      };
    },
  },
  {
    kind: 'start-error',
    severity: 'critical',
    words: ['with CreateContainer', 'with RunContainerError'],
    isInObjects: true,
    isMinor: ifPassing,
    read(line) {
      const subject = podIn(line);
      const container = captured(/"StartContainer" for "([-\w]+)"/, line);
      if (!container) return undefined;
      return {
        subject,
        seen: `Container ${container} of ${nameOf(subject)} could not start`,
        quoteAfter: /Container(?:Config)?Error: /,
        advice: "Check the container's image, command and references.",
      };
    },
  },
  {
    kind: 'pod-stuck',
    severity: 'critical',
    words: ['with CreatePodSandboxError'],
    isInObjects: true,
    isMinor: ifPassing,
    read: (line) => ({
      subject: podIn(line),
      seen: "The runtime could not make pods' sandboxes",
      quoteAfter: /desc = /,
      advice: "Read the container runtime's log on this node.",
    }),
  },
  {
    kind: 'crash-loop',
    severity: 'critical',
    words: ['CrashLoopBackOff', 'restarting failed container'],
    isInObjects: true,
    read(line) {
      const subject = podIn(line);
      const container = captured(/failed container[= ](?!in )([-\w]+)/, line);
      if (!subject || !container) return undefined;
      const [namespace, name] = nameOf(subject).split('/');
      const backOffMs = parseDuration(captured(/ack-off ([\dhms]+) restarting/, line) ?? '') ?? Infinity;
      const isEarly = backOffMs <= 20_000;
      return {
        subject,
        isVague: isEarly,
        isMinor: isEarly ? ifPassing : undefined,
        seen: `Container ${container} of ${nameOf(subject)} is in a crash loop (CrashLoopBackOff)`,
        advice: `See why with: kubectl logs --previous -n ${namespace} ${name} -c ${container}`,
      };
    },
  },
  {
    kind: 'liveness-failed',
    severity: 'warning',
    words: ['failed liveness probe', 'failed startup probe', 'Liveness probe ', 'Probe failed'],
    isInObjects: true,
    read(line) {
      const killer = captured(/failed (liveness|startup) probe/, line);
      const isKill = !!killer;
      if (!isKill && !/probeType"?[=:]"Liveness|Liveness probe (?:for .* )?failed/.test(line)) return undefined;
      const subject = podIn(line);
      return {
        subject,
        key: nameOf(subject),
        isVague: !isKill,
        isMinor: isKill ? undefined : ({ lines }) => lines < 3,
        seen: `The ${killer ?? 'liveness'} probe of ${nameOf(subject)} failed${isKill ? ', and its container was killed' : ''}`,
        advice:
          "Check the probe's port and path. If the program is only slow, give it a startupProbe or a longer timeout.",
      };
    },
  },
  {
    kind: 'unschedulable',
    severity: 'warning',
    words: [' nodes are available: '],
    isInObjects: true,
    isMinor: ifPassing,
    read: (line) => ({
      subject: podIn(line),
      key: captured(/nodes are available: ([^.]{0,200})/, line)?.replace(/\d+/g, ''),
      seen: 'No node fitted a pod',
      quoteAfter: /nodes are available: /,
      advice: "Change the pod's requests, selectors or tolerations, or add a node that fits.",
    }),
  },
];

// A machine that has run out of something.
import { captured, podIn, type Signature, says } from './signature.ts';

const FULL = ['no space left on device', 'No space left on device'];
const FILES = ['too many open files', 'Too many open files'];

export const LIMITS: Signature[] = [
  {
    kind: 'inotify-limit',
    severity: 'critical',
    words: [...FULL, ...FILES, 'inotify watch limit reached', 'inotify instance limit reached'],
    isOfNode: true,
    read: says(
      'The limit on inotify instances or watches was reached',
      'Raise the sysctls fs.inotify.max_user_instances (to 512) and fs.inotify.max_user_watches (to 524288). With kind, do it on the host.',
      /inotify|fsnotify|(?:creat\w+|file|new) watcher|Failed to (?:create control group|allocate directory watch)/i,
    ),
  },
  {
    kind: 'too-many-open-files',
    severity: 'critical',
    words: FILES,
    isOfNode: true,
    read: says(
      'A program had too many open files',
      'Raise its limit (LimitNOFILE, ulimit -n), or look for connections that it never closes. If it watches files, raise fs.inotify.max_user_instances.',
    ),
  },
  {
    kind: 'disk-full',
    severity: 'critical',
    words: [...FULL, 'database or disk is full', 'disk quota exceeded'],
    isOfNode: true,
    read: (line) => ({
      seen: 'A disk had no space left',
      advice: 'Find it with df -h and df -i, then remove unused images and logs, or make it larger.',
      subject: podIn(line),
    }),
  },
  {
    kind: 'kernel-oom',
    severity: 'critical',
    words: ['ut of memory: Kill', 'System OOM encountered'],
    isOfNode: true,
    read(line) {
      const item = captured(/process \d+ \(([-\w.:/ ]{1,16})\)|victim process: ([-\w.]+)/, line);
      return line.includes('cgroup out of memory')
        ? {
            item,
            seen: "The kernel killed processes at their container's memory limit",
            advice: 'Raise the limit, or find what uses the memory.',
          }
        : {
            item,
            seen: 'The machine ran out of memory, and the kernel killed processes',
            advice: "Give the node more memory, set pods' requests and limits, and reserve some for the system.",
          };
    },
  },
  {
    kind: 'process-limit',
    severity: 'critical',
    words: [
      'failed to create new OS thread',
      'fork rejected by pids controller',
      'unable to create native thread',
      'esource temporarily unavailable',
    ],
    isOfNode: true,
    read: says(
      'No more processes or threads could be made',
      "Find what leaks them, or raise the kubelet's podPidsLimit, kernel.pid_max or ulimit -u.",
      /thread|fork/,
    ),
  },
  {
    kind: 'conntrack-full',
    severity: 'warning',
    words: ['table full, dropping packet'],
    isOfNode: true,
    read: says(
      'The connection tracking table was full, and packets were dropped',
      'Raise net.netfilter.nf_conntrack_max.',
    ),
  },
  {
    kind: 'port-in-use',
    severity: 'critical',
    words: [
      'address already in use',
      'Address already in use',
      'port is already allocated',
      'EADDRINUSE',
      '[ERROR Port-',
    ],
    read(line) {
      // That one is a Service's node port.
      if (line.includes('provided port')) return undefined;
      const port = captured(/:(\d+)(?:: bind| failed|\)? ?$)|Port-(\d+)|', (\d+)\)/, line);
      return {
        seen: `${port ? `Port ${port}` : 'A port'} was already in use`,
        advice:
          'Find what listens there with ss -ltnp, such as an earlier run or a pod with hostNetwork. Stop it, or choose another port.',
      };
    },
  },
];

// Programs that crashed.
import { masked } from '../unexplained.ts';
import { captured, ifPassing, type Signature, says } from './signature.ts';

const PANIC =
  /^(?:panic|fatal error): (.*)|Observed a panic(?: in reconciler)?(?:: |" panic=|".*?"panic": ?)?(.*)|http2?: panic serving \S+ (.*)/;

export const PROGRAMS: Signature[] = [
  {
    kind: 'out-of-memory',
    severity: 'critical',
    words: ['java.lang.OutOfMemoryError', 'runtime: out of memory', 'JavaScript heap out of memory'],
    isOfProgram: true,
    read: says(
      'A program ran out of memory',
      "Raise its heap and its container's limit together, or find what uses the memory.",
    ),
  },
  {
    kind: 'panic',
    severity: 'critical',
    words: ['panic: ', 'fatal error: ', 'Observed a panic', 'panic serving '],
    isOfProgram: true,
    read(line) {
      const text = captured(PANIC, line);
      // The API server ends a request that has timed out by panicking.
      if (!text || /abort Handler|killing connection\/stream/.test(text)) return undefined;
      const isFatal = /^(?:panic|fatal error): /.test(line);
      return {
        key:
          captured(/(runtime error: [a-z ]+[a-z])/, line) ??
          masked(text.replace(/^\W+| \[recovered.*|["\t].*/g, '')).slice(0, 60),
        severity: isFatal ? 'critical' : 'warning',
        isVague: !isFatal,
        seen: isFatal
          ? `A program crashed with a ${line.startsWith('panic') ? 'panic' : 'fatal error'}`
          : 'A program panicked, and caught it',
        quoteAfter: /\b(?:panic|fatal error): |Observed a panic(?: in reconciler)?\W+|panic serving \S+ /,
        advice:
          "Read the stack trace that follows this line: the first frame in the program's own code is where to look.",
      };
    },
  },
  {
    kind: 'bad-setting',
    severity: 'critical',
    words: ['unknown flag: ', 'rror: unknown command ', 'flag provided but not defined', 'unrecognized feature gate'],
    isOfProgram: true,
    read: (line) => ({
      seen: 'A program was given a command, flag or feature gate that it does not know',
      item: captured(/(?:unknown flag: |unknown command "|not defined: |feature gate: )([-\w.]+)/, line),
      advice: 'Remove it or correct it. After an upgrade, see what the new version has dropped.',
    }),
  },
  {
    kind: 'wrong-architecture',
    severity: 'critical',
    words: ['exec format error'],
    read: says(
      "A program is not built for the node's architecture, or is a script with no #! line",
      "Build the image for the node's platform.",
    ),
  },
  {
    kind: 'service-exit',
    severity: 'warning',
    words: ['Main process exited'],
    isOfNode: true,
    read(line) {
      const [, unit, status] =
        /\b(kubelet|k3s[-\w]*|rke2[-\w]*|k0s\w*|containerd|crio|docker|etcd|kube-[-\w]+)\.service: .*status=([\w/]+)/.exec(
          line,
        ) ?? [];
      if (!unit || /^0\/|TERM/.test(status ?? '')) return undefined;
      return {
        seen: `The service ${unit} exited`,
        item: `status ${status}`,
        // Under kubeadm, it does so until it has been given its configuration.
        isMinor: unit === 'kubelet' ? ifPassing : undefined,
        advice: `Read the lines before it, in journalctl -u ${unit}.`,
      };
    },
  },
];

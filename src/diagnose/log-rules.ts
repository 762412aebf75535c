// Which of the causes that logs name lead to which effects.

import { isDiskStall } from './detectors/storage.ts';
import type { Finding } from './finding.ts';
import type { Rule } from './rule.ts';

/** What is only information explains nothing. */
const among =
  (...kinds: string[]) =>
  ({ kind, severity }: Finding): boolean =>
    severity !== 'info' && kinds.includes(kind);

const EXITS = ['crash-loop', 'container-restart', 'container-failed', 'apiserver-exit', 'service-exit'];
const CERTIFICATES = ['expired', 'not-yet-valid', 'untrusted', 'wrong-name'].map((problem) => `certificate-${problem}`);
const STORE_DOWN = [
  'etcd-full',
  'etcd-corrupt',
  'etcd-no-leader',
  'etcd-unreachable',
  'etcd-wrong-member',
  'datastore-unreachable',
  'datastore-slow',
  'datastore-locked',
];
const SHUT_OUT = ['unauthorized', ...CERTIFICATES, 'dns-failure', 'client-throttling', 'apiserver-throttling'];
const EXHAUSTED = ['disk-full', 'disk-failing', 'inotify-limit', 'too-many-open-files', 'process-limit'];
const FATAL = [
  'panic',
  'out-of-memory',
  'port-in-use',
  'cache-sync-timeout',
  'certificate-missing',
  'wrong-architecture',
  'kubelet-misconfigured',
  'kind-not-in-scheme',
  'bad-setting',
  'encryption-key-missing',
];
const STUCK = [
  'start-error',
  'image-pull',
  'crash-loop',
  'oom-killed',
  'probe-kill',
  'unschedulable',
  'pod-stuck',
  'pods-refused',
  'not-ready',
  'missing-reference',
  'missing-key',
  'claim-unbound',
  'mount-failed',
  'job-failed',
];
const OF_KUBELETS = ['node-status-failed', 'node-unregistered'];
const UNLISTABLE = ['missing-crd', 'api-removed', 'rbac-forbidden'];

/** What happened to a program has its cause in the same pod, or where no pod is known, in the same file. */
function logsOf({ subjects, evidence }: Finding): string[] {
  const pods = subjects.filter((each) => each.startsWith('Pod '));
  return pods.length > 0 ? pods : [...new Set(evidence.map(({ file }) => file))];
}

const filesOf = ({ evidence }: Finding): string[] => [...new Set(evidence.map(({ file }) => file))];

const isOf =
  (pattern: RegExp) =>
  ({ subjects }: Finding): boolean =>
    subjects.some((each) => pattern.test(each));
const isOfEtcd = isOf(/^Pod kube-system\/etcd-/);

const inOneLog = (effects: string[], causes: string[], seconds: number, inference: string): Rule => ({
  effects,
  isCause: among(...causes),
  seconds,
  keysOf: logsOf,
  inference,
});

const atOneTime = (effects: string[], causes: string[], seconds: number, inference: string): Rule => ({
  effects,
  isCause: among(...causes),
  seconds,
  inference,
});

export const LOG_RULES: Rule[] = [
  {
    ...atOneTime(['leader-election-lost'], ['rbac-forbidden'], 30, 'RBAC refused its Lease.'),
    keysOf: ({ subjects }) => subjects.filter((each) => each.startsWith('Lease ')),
  },
  { effects: ['etcd-no-leader'], isCause: isDiskStall, seconds: 15, inference: "etcd's disk had stalled." },
  {
    ...atOneTime(
      ['leader-election-lost', 'storage-stall', 'slow-requests'],
      STORE_DOWN,
      15,
      'The datastore was failing at the time.',
    ),
    isEffect: (finding) => !isDiskStall(finding),
  },
  inOneLog(
    ['leader-election-lost', ...OF_KUBELETS],
    SHUT_OUT,
    30,
    'Its requests were failing for that reason at the time.',
  ),
  inOneLog(OF_KUBELETS, ['rbac-forbidden', 'join-refused'], 30, 'Its requests were refused at the time.'),
  inOneLog(['etcd-unreachable'], [...CERTIFICATES, 'dns-failure'], 60, 'Its connections were failing for that reason.'),
  atOneTime(
    ['etcd-unreachable', 'etcd-no-leader'],
    ['etcd-corrupt', 'etcd-wrong-member'],
    300,
    'A member could not take part.',
  ),
  {
    effects: [...EXITS, 'etcd-unreachable'],
    isEffect: (finding) => finding.kind === 'etcd-unreachable' || isOf(/^Pod kube-system\/kube-apiserver/)(finding),
    isCause: (finding) => among(...EXITS, 'oom-killed')(finding) && isOfEtcd(finding),
    seconds: 300,
    inference: 'etcd was down at the time.',
  },
  atOneTime(
    ['apiserver-unreachable'],
    ['etcd-unreachable', 'etcd-corrupt', 'datastore-unreachable'],
    120,
    'An API server does not start without its datastore.',
  ),
  atOneTime(
    ['leader-election-lost', 'slow-requests', 'etcd-no-leader'],
    ['etcd-slow-disk'],
    15,
    "etcd's disk was slow at the time.",
  ),
  inOneLog(
    [
      'etcd-no-leader',
      'etcd-unreachable',
      'etcd-corrupt',
      'runtime-down',
      'node-pressure',
      'read-only-filesystem',
      'panic',
    ],
    EXHAUSTED,
    60,
    'The machine had just run out.',
  ),
  inOneLog(['cache-sync-timeout'], UNLISTABLE, 180, 'A cache cannot fill while its list fails.'),
  inOneLog(
    ['cache-sync-timeout'],
    [...SHUT_OUT, 'apiserver-unreachable', 'api-unavailable', 'webhook-unavailable'],
    180,
    'Its lists were probably failing for that reason.',
  ),
  inOneLog(
    ['unauthorized'],
    ['certificate-expired', 'certificate-not-yet-valid'],
    60,
    'A certificate that is not valid is no credential.',
  ),
  inOneLog(['service-exit'], ['leader-election-lost'], 15, 'It exited because it lost its lease.'),
  // A pod's log may be that of a later run than the one whose exit is on record.
  { ...inOneLog(EXITS, FATAL, 600, 'Its log shows that it stops for that reason.'), leadSeconds: 600 },
  {
    ...inOneLog(
      EXITS,
      [
        ...EXHAUSTED,
        ...UNLISTABLE,
        ...STORE_DOWN,
        'unauthorized',
        ...CERTIFICATES,
        'runtime-down',
        'liveness-failed',
        'read-only-filesystem',
        'dns-failure',
      ],
      60,
      'Its log shows that failure, which is the likely cause.',
    ),
    leadSeconds: 600,
  },
  atOneTime(['oom-killed'], ['kernel-oom'], 10, "The kernel's log has the kill."),
  { ...atOneTime(['evicted'], ['node-pressure'], 120, 'The node was under pressure at the time.'), keysOf: filesOf },
  {
    ...atOneTime(['pleg-unhealthy', 'cni-not-ready'], ['runtime-down'], 300, 'The runtime was down at the time.'),
    keysOf: filesOf,
  },
  atOneTime(
    OF_KUBELETS,
    ['apiserver-unreachable', 'storage-stall', ...STORE_DOWN],
    15,
    'The API server could not answer at the time.',
  ),
  {
    ...atOneTime(
      ['node-not-ready'],
      ['node-status-failed', 'pleg-unhealthy', 'runtime-down', 'cni-not-ready', 'service-exit'],
      120,
      'Its kubelet was in trouble at the time.',
    ),
    sharesSubject: true,
  },
  atOneTime(['taint-evicted'], ['node-not-ready'], 600, 'Pods tolerate a node that is not ready for 5 minutes.'),
  {
    ...atOneTime(
      ['namespace-terminating'],
      ['api-unavailable'],
      300,
      'A namespace cannot be emptied while an API is down.',
    ),
    keysOf: filesOf,
  },
  {
    ...atOneTime(['wait-timeout'], STUCK, Infinity, 'That is probably what it waited for.'),
    leadSeconds: Infinity,
  },
];

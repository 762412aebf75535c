// A made-up incident, in the forms that upstream's programs and kubectl write.
import { dump } from 'js-yaml';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces';
const HOLDERS = ['kube-system/kube-scheduler', 'kube-system/kube-controller-manager', 'shop/checkout-operator'];

function trace(holder, index, second, ms) {
  const [namespace, name] = holder.split('/');
  const clock = (time) => new Date(Date.UTC(2026, 2, 9, 10, 15) + time).toISOString().slice(11, 23);
  const began = clock(second * 1000);
  const ended = clock(second * 1000 + ms);
  return [
    `I0309 ${ended}000       1 trace.go:236] Trace[${index}]: "Update" audit-id:a-${index},url:${LEASES}/${namespace}/leases/${name},verb:PUT (09-Mar-2026 ${began}) (total time: ${ms}ms):`,
    `Trace[${index}]: [${ms}ms] [${ms}ms] END`,
  ];
}

export const healthyLog = [
  'I0309 10:02:00.000000       1 server.go:150] Version: v1.34.3',
  'W0309 10:02:30.000000       1 dispatcher.go:225] Failed calling webhook, failing closed checks.shop.example: failed calling webhook "checks.shop.example": connect: connection refused',
  ...trace(HOLDERS[0], 1, -300, 620),
  ...trace(HOLDERS[1], 2, -200, 910),
].join('\n');

export const stalledLog = [
  healthyLog,
  ...[0, 5, 10].flatMap((second) =>
    HOLDERS.flatMap((holder, index) => trace(holder, second * 10 + index + 10, second + index / 2, 4999)),
  ),
  '',
].join('\n');

export const operatorLog = [
  '{"level":"info","ts":"2026-03-09T10:14:00Z","msg":"Starting workers"}',
  'E0309 10:15:06.000000       1 leaderelection.go:429] Failed to update lock optimistically: Put "https://10.96.0.1:443/apis/coordination.k8s.io/v1/namespaces/shop/leases/checkout-operator?timeout=5s": context deadline exceeded, falling back to slow path',
  'I0309 10:15:11.000000       1 leaderelection.go:297] failed to renew lease shop/checkout-operator: context deadline exceeded',
  '2026-03-09T10:15:11Z\tERROR\tsetup\tproblem running manager\t{"error": "leader election lost"}',
  '',
].join('\n');

export const podWith = (name, status, container = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, namespace: 'shop', creationTimestamp: '2026-03-09T10:00:00Z', labels: { app: name, name } },
  spec: { containers: [{ name: 'main', image: 'shop/app', args: ['--leader-elect'], ...container }] },
  status: {
    phase: 'Running',
    containerStatuses: [{ name: 'main', image: 'shop/app', ready: false, restartCount: 3, ...status }],
  },
});

export const exited = (exitCode, reason, message, finishedAt = '2026-03-09T10:15:12Z') => ({
  terminated: { exitCode, reason, finishedAt, ...(message && { message }) },
});

const backOff = { waiting: { reason: 'CrashLoopBackOff', message: 'back-off 40s restarting failed container=main' } };

export const pods = [
  podWith('checkout-operator', { state: { running: {} }, lastState: exited(1, 'Error', operatorLog) }),
  podWith(
    'indexer',
    { state: backOff, lastState: exited(137, 'OOMKilled', '', '2026-03-09T10:09:00Z') },
    { resources: { limits: { memory: '64Mi' } } },
  ),
];

/** Sorted and unindented, as kubectl prints. */
export const asKubectl = (items) =>
  dump(
    { apiVersion: 'v1', items, kind: 'List', metadata: { resourceVersion: '' } },
    { sortKeys: true, noRefs: true, seqNoIndent: true },
  );

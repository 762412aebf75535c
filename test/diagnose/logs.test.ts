import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WordSearch } from '../../src/diagnose/logs/word-search.ts';
import { htmlReport } from '../../src/diagnose/report/page.ts';
import { jsonReport, textReport } from '../../src/diagnose/report/plain.ts';
import { chainOf, diagnoseBytes, diagnoseFiles } from '../harness/diagnosis.ts';
import { asKubectl, exited, pods, podWith } from './samples.ts';

const read = async (...lines) => jsonReport(await diagnoseBytes(Buffer.from(`${lines.join('\n')}\n`)));
const klog = (text, clock = '10:15:00', level = 'E') => `${level}0309 ${clock}.000000       1 a.go:1] ${text}`;
const zap = (msg, ts = '2026-03-09T10:15:00Z') => JSON.stringify({ level: 'error', ts, msg });
const denial = (user, verb, resource, group = '') =>
  `${resource} "lock" is forbidden: User "${user}" cannot ${verb} resource "${resource}" in API group "${group}" in the namespace "shop"`;
const PULL = 'Failed to pull image "shop/app:1": ';

const CAUSES = [
  ['etcd-full', 'quota', 'etcdserver: mvcc: database space exceeded'],
  ['etcd-no-leader', 'no leader', 'rpc error: code = Unavailable desc = etcdserver: no leader'],
  [
    'etcd-unreachable',
    'etcd',
    'addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379"}: connection refused',
  ],
  ['datastore-slow', '8.2 s', 'Slow SQL (started: then) (total time: 8.2s): SELECT 1'],
  ['datastore-locked', 'k3s', 'Compact failed: database is locked'],
  [
    'certificate-expired',
    'the API server',
    'Get "https://a.test:6443/api": x509: certificate has expired or is not yet valid: current time X is after Y',
  ],
  [
    'certificate-not-yet-valid',
    'etcd',
    'https://a.test:2379: x509: certificate has expired or is not yet valid: current time X is before Y',
  ],
  ['certificate-wrong-name', 'a kubelet', 'https://a.test:10250/metrics: x509: certificate is valid for a, not b'],
  ['certificate-untrusted', 'unknown authority', 'SSLHandshakeException: PKIX path building failed'],
  [
    'webhook-unavailable',
    'unknown authority',
    'failed calling webhook "a.test": x509: certificate signed by unknown authority',
  ],
  ['webhook-unavailable', 'no ready pod', 'failed calling webhook "a.test": no endpoints available for service "a"'],
  ['rbac-forbidden', 'create deployments.apps in the namespace shop', denial('me', 'create', 'deployments', 'apps')],
  ['unauthorized', 'expired', '[invalid bearer token, service account token has expired]'],
  ['client-throttling', '9.5 s', 'Waited for 9.5s due to client-side throttling, not priority and fairness'],
  ['apiserver-throttling', '429', 'the server has received too many requests and has asked us to try again later'],
  ['missing-crd', 'Cart in shop.test/v1', 'no matches for kind "Cart" in version "shop.test/v1"'],
  ['api-removed', 'batch/v1beta1', 'no matches for kind "CronJob" in version "batch/v1beta1"'],
  [
    'api-unavailable',
    'metrics.k8s.io',
    'v1beta1.metrics.k8s.io failed with: failing or missing response from https://a.test/apis/m: connection refused',
  ],
  ['node-pressure', 'memory', '"Eviction manager: attempting to reclaim" resourceName="memory"'],
  ['kernel-oom', 'java', 'Memory cgroup out of memory: Killed process 7 (java) total-vm:1kB'],
  ['pleg-unhealthy', 'PLEG', 'PLEG is not healthy: pleg was last seen active 3m5s ago; threshold is 3m0s'],
  ['runtime-down', 'runtime', 'Skipping pod synchronization: container runtime is down'],
  ['cni-not-ready', 'CNI', 'NetworkReady=false reason:NetworkPluginNotReady'],
  [
    'addresses-exhausted',
    'IP address',
    'failed to setup network for sandbox "a": no IP addresses available in range set',
  ],
  ['image-pull', 'rate limited', `${PULL}429 Too Many Requests`],
  ['image-pull', 'refused access', `${PULL}401 Unauthorized`],
  ['image-pull', 'no such image', `${PULL}not found`],
  ['mount-failed', 'secret tls', 'MountVolume.SetUp failed for volume "certs" : secret "tls" not found'],
  ['inotify-limit', 'inotify', 'inotify_add_watch /sys/fs/cgroup: no space left on device'],
  ['too-many-open-files', 'open files', 'accept4: too many open files'],
  ['disk-full', 'no space', 'write /var/lib/a: no space left on device'],
  ['dns-failure', 'db.shop', 'dial tcp: lookup db.shop on 192.0.2.10:53: no such host'],
  ['node-not-ready', 'node-a', '"Node is unresponsive. Adding it to the Taint queue" node="node-a"'],
  ['panic', 'index out of range', 'Observed a panic: runtime error: index out of range'],
  [
    'missing-crd',
    'shop.test/v1',
    'unable to retrieve the complete list of server APIs: shop.test/v1: the server could not find the requested resource',
  ],
  ['kind-not-in-scheme', 'v1.Cart', 'no kind is registered for the type v1.Cart in scheme "a"'],
  [
    'datastore-unreachable',
    'SQL',
    'creating storage endpoint: building kine: dial tcp 192.0.2.1:5432: connection refused',
  ],
  ['etcd-unreachable', 'etcd', 'Error creating leases: error creating storage factory: context deadline exceeded'],
  ['etcd-wrong-member', 'member', 'request sent was ignored (cluster ID mismatch: peer[1]=2, local=3)'],
  ['encryption-key-missing', 'decrypt', 'unable to transform key "/registry/secrets/a/b": no matching prefix found'],
  ['join-refused', 'password', 'Node password rejected, duplicate hostname'],
  ['node-unregistered', 'register', '"Error getting node" err="node \\"a\\" not found"'],
  ['kubelet-misconfigured', 'cgroups', 'failed to find memory cgroup (v2)'],
  ['kubelet-unreachable', '192.0.2.1', 'error dialing backend: dial tcp 192.0.2.1:10250: i/o timeout'],
  ['bad-setting', '--network-plugin', 'failed to parse kubelet flag: unknown flag: --network-plugin'],
  ['disk-failing', 'disk', 'EXT4-fs (sda1): Remounting filesystem read-only'],
  ['apiserver-unreachable', 'API server', 'Unable to connect to the server: net/http: TLS handshake timeout'],
  ['port-in-use', '8080', 'listen tcp :8080: bind: address already in use'],
];

const journal = (MESSAGE) => JSON.stringify({ __REALTIME_TIMESTAMP: '1773051300000000', _HOSTNAME: 'a', MESSAGE });
const FORMS = [
  klog,
  zap,
  (text) => `Error: ${text}`,
  (text) => `2026-03-09T10:15:00Z\tERROR\tsetup\t${text}`,
  (text) => `Mar 09 10:15:00 a k3s[7]: time="2026-03-09T10:15:00Z" level=error msg=${JSON.stringify(text)}`,
  (text) => `2026-03-09T11:15:00+0100 a kubelet[7]: ${klog(text, '11:15:00')}`,
  (text) => `[2026-03-09 10:15:00,000] kopf.objects [ERROR   ] ${text}`,
  (text) => `[pod/a/b] 2026-03-09T10:15:00.000000000Z \x1b[31m${klog(text)}\x1b[0m\0\r`,
  (text) => JSON.stringify({ ts: 1_773_051_300_000.5, caller: 'a/a.go:1', msg: 'Unhandled Error', err: text }),
  (text) => `2026-03-09T10:15:00.1Z stderr F ${klog(text)}`,
  (text) => JSON.stringify({ log: `${klog(text)}\n`, stream: 'stderr', time: '2026-03-09T10:15:00.1Z' }),
  (text) => journal(klog(text)),
  (text) => journal([...Buffer.from(klog(text))]),
];

test.each(CAUSES)('%s is one finding that says "%s", in any form of log', async (kind, says, text) => {
  for (const form of FORMS) {
    const { findings, unexplained } = await read(form(text), form(text));
    expect(findings, form(text)).toMatchObject([
      { kind, summary: expect.stringContaining(says), severity: expect.not.stringMatching('info') },
    ]);
    expect(unexplained).toBeUndefined();
  }
});

const lost = klog('failed to renew lease shop/lock: timed out waiting for the condition', '10:15:09');
const unsynced = zap('timed out waiting for cache to be synced', '2026-03-09T10:17:00Z');
test.each([
  [
    'etcd-full',
    'leader-election-lost',
    [klog('Failed to update lock: etcdserver: mvcc: database space exceeded'), lost],
  ],
  ['rbac-forbidden', 'leader-election-lost', [klog(denial('me', 'update', 'leases', 'coordination.k8s.io')), lost]],
  ['missing-crd', 'cache-sync-timeout', [zap('no matches for kind "Cart" in version "shop.test/v1"'), unsynced]],
  ['rbac-forbidden', 'cache-sync-timeout', [klog(denial('me', 'list', 'secrets')), unsynced]],
  [
    'api-unavailable',
    'namespace-terminating',
    [klog('deletion of namespace shop failed: stale GroupVersion discovery: metrics.k8s.io/v1beta1')],
  ],
  [
    'certificate-expired',
    'node-status-failed',
    [klog('Error updating node status: Get "https://a.test:6443/api/v1/nodes/a": x509: certificate has expired')],
  ],
  [
    'certificate-untrusted',
    'etcd-unreachable',
    [
      klog('a.test:2379: x509: certificate signed by unknown authority'),
      klog('error creating storage factory: context deadline exceeded', '10:15:20', 'F'),
    ],
  ],
  [
    'node-not-ready',
    'taint-evicted',
    [
      klog('Node a status is now: NodeNotReady', '10:15:00', 'I'),
      klog('"Deleting pod" logger="taint-eviction-controller" pod="shop/web"', '10:20:00', 'I'),
    ],
  ],
])('%s comes before the %s that it causes', async (cause, effect, lines) => {
  expect(chainOf(await read(...lines))).toEqual([cause, `${effect} F1`]);
});

test.each([
  denial('system:kube-scheduler', 'list', 'pods'),
  'NetworkReady=false reason:NetworkPluginNotReady',
  'Get "https://a.test:6443/api/v1/nodes": connection refused',
])('%s is passed over at a start, is a doubt if the log ends soon, and a warning if it stays', async (text) => {
  const severities = async (end, ...clocks) => {
    const lines = [
      klog('Started kubelet', '10:15:00', 'I'),
      ...clocks.map((clock) => klog(text, clock)),
      klog('Synced', end, 'I'),
    ];
    return (await read(...lines)).findings.map(({ severity }) => severity === 'info');
  };
  expect(await severities('10:19:00', '10:15:01', '10:15:04')).toEqual([]);
  expect(await severities('10:15:10', '10:15:01', '10:15:04')).toEqual([true]);
  expect(await severities('10:19:00', '10:15:01', '10:16:00', '10:16:50', '10:17:40')).toEqual([false]);
});

test.each([
  '{"level":"info","ts":"2026-03-09T10:15:00Z","msg":"token has expired, refreshing"}',
  '{"level":"info","ts":"2026-03-09T10:15:00Z","msg":"fire alarm raised in the office space"}',
  '{"level":"info","ts":"2026-03-09T10:15:00Z","msg":"silenced","alert":"KubeNodeNotReady","node":"a"}',
  '2026-03-09T10:15:00Z INFO login failed: Unauthorized',
  '2026-03-09T10:15:00Z WARN Get "http://metrics.test/api/v1/query": connection refused',
  klog('"Failed to ensure lease exists, will retry" err="namespaces \\"kube-system\\" not found"'),
  klog(`${denial('system:node:a', 'list', 'secrets')}: no relationship found between node 'a' and this object`),
])('nothing is made of %s', async (line) => {
  expect(await read(line)).toEqual({ findings: [] });
});

test.each([
  '2026-03-09T10:15:00Z ERR no cart',
  '2026-03-09 10:15:00.000000 E | shop: no cart',
  '2026/03/09 10:15:00 [emerg] no cart',
  '{"level":50,"time":1773051300000,"msg":"no cart"}',
  'ERRO[0001] no cart',
  "KeyError: 'no cart'",
])('%s is at error level', async (line) => {
  expect((await read(line)).unexplained).toMatchObject([{ count: 1, pattern: expect.stringContaining('no cart') }]);
});

test('errors that stand around objects are read too', async () => {
  const result = await read(`Error from server (Forbidden): ${denial('me', 'get', 'pods')}`, asKubectl([pods[1]]));
  expect(chainOf(result)).toEqual(['oom-killed', 'crash-loop F1', 'rbac-forbidden']);
});

test('containers that end at once with 255 have the restart of their node as their cause', async () => {
  const onNode = (name) => {
    const pod = podWith(name, { state: { running: {} }, lastState: exited(255, 'Unknown') });
    return { ...pod, spec: { ...pod.spec, nodeName: 'a' } };
  };
  const chainFor = async (...names) => chainOf(await read(asKubectl(names.map(onNode))));
  expect(await chainFor('a', 'b', 'c')).toEqual(['node-restarted', ...Array(3).fill('container-restart F1')]);
  expect(await chainFor('a', 'b')).toEqual(['container-restart', 'container-restart']);
});

test("a stalled disk is the cause of etcd's election and of its failed health check", async () => {
  const result = await read(
    '{"level":"warn","ts":"2026-03-09T10:15:12Z","msg":"slow fdatasync","took":"12s"}',
    klog('[-]etcd failed: context deadline exceeded', '10:15:05'),
    klog('etcdserver: leader changed', '10:15:13'),
  );
  expect(chainOf(result)).toEqual(['storage-stall', 'etcd-no-leader F1']);
});

test('only storage can stall', async () => {
  expect(await read('{"level":"warn","ts":"2026-03-09T10:15:20Z","msg":"upload took too long","took":"12s"}')).toEqual({
    findings: [],
  });
});

test.each([
  [
    'journald around a zoned time',
    [
      `Mar 09 11:14:00 a k3s[7]: ${zap('x', '2026-03-09T11:14:00+0100')}`,
      `Mar 09 11:15:00 a k3s[7]: ${klog('database is locked', '11:15:00')}`,
    ],
  ],
  [
    'a program in UTC in a local journal',
    [
      `Mar 09 05:14:00 a k3s[7]: ${zap('x', '2026-03-09T10:14:00Z')}`,
      `Mar 09 05:15:00 a k3s[7]: ${klog('database is locked')}`,
    ],
  ],
  ['a runtime around klog', [`2026-03-09T10:15:00.1Z stderr F ${klog('database is locked', '15:45:00')}`]],
])('the zone is worked out from %s', async (_, lines) => {
  const { findings, notes } = await diagnoseFiles({ log: lines.join('\n') });
  expect(findings).toMatchObject([{ start: '2026-03-09T10:15:00.000Z' }]);
  expect(notes).toEqual([expect.stringMatching(/are taken as UTC[-+]/)]);
});

test('a log may cross New Year', async () => {
  const { findings } = await read(
    ...['1231 23:59:59', '0101 00:00:01'].map((time) => `E${time}.000000 1 a.go:1] database is locked`),
  );
  expect(Date.parse(findings[0].end) - Date.parse(findings[0].start)).toBe(2000);
});

test('NULs do not make a log unreadable', async () => {
  expect(chainOf(await diagnoseFiles({ log: `${'\0'.repeat(2000)}${klog('database is locked')}\n\0` }))).toEqual([
    'datastore-locked',
  ]);
});

test('errors that are not understood are grouped and shown, with secrets hidden', async () => {
  const lines = Array.from({ length: 3000 }, (_, at) => [
    klog(`cart ${at} at 192.0.2.${at % 256}:80 refused hunter22`),
    klog(`rare ${[...String(at)].map((digit) => 'abcdefghij'[digit]).join('')}`),
    klog('an error was expected', '10:15:00', 'I'),
  ]);
  const secret = JSON.stringify({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 's' },
    stringData: { a: 'hunter22' },
  });
  const { diagnosis, unexplained } = await diagnoseFiles({ log: lines.flat().join('\n'), secret });
  expect(unexplained[0]).toMatchObject({ count: 3000, pattern: 'a.go:#] cart # at # refused [hidden]' });
  for (const report of [textReport(diagnosis).join('\n'), htmlReport(diagnosis)]) {
    expect(report).toMatch(/6000 lines at error level.*cart # at #/s);
    expect(report).not.toMatch(/hunter|Nothing wrong/);
  }
});

test('the search for words agrees with indexOf', () => {
  const text = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength, size: 'max' });
  fc.assert(
    fc.property(fc.array(text(10, 12), { minLength: 1 }), text(0, 400), (words, noise) => {
      const whole = noise + words[0];
      expect(new WordSearch(words).next(whole, 0)).toBe(
        Math.min(...words.map((word) => whole.indexOf(word)).filter((at) => at >= 0)),
      );
    }),
    { seed: 1 },
  );
});

const reconciled = (error) =>
  `2026-03-09T10:15:00Z\tERROR\tReconciler error\t${JSON.stringify({ controller: 'queue', padding: 'x'.repeat(200), error })}`;

test.each([
  [
    'invalid-object',
    /^StatefulSet jobs .*immutable.*are forbidden \(/,
    `StatefulSet.apps "jobs" is invalid: spec: Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden`,
  ],
  [
    'invalid-object',
    /^Service a .*invalid: spec.ports: Required value \(/,
    'Service "a" is invalid: spec.ports: Required value',
  ],
  [
    'invalid-object',
    /^queues a .*must be specified/,
    'queues.example.com "a" is invalid: metadata.resourceVersion: Invalid value: 0: must be specified for an update',
  ],
  ['already-exists', /existed already: deployments.apps a /, 'deployments.apps "a" already exists'],
  ['already-exists', /still being deleted/, 'object is being deleted: pods "a" already exists'],
  ['object-too-large', /^ConfigMap a /, 'ConfigMap "a" is invalid: []: Too long: may not be more than 1048576 bytes'],
  [
    'rbac-forbidden',
    /controller queue .*: deployments a /,
    'deployments.apps "a" is forbidden: cannot set blockOwnerDeletion if an ownerReference refers to a resource',
  ],
  [
    'rbac-forbidden',
    /that jo does not hold: roles a /,
    'roles.rbac.authorization.k8s.io "a" is forbidden: user "jo" (groups=[]) is attempting to grant RBAC permissions not currently held',
  ],
])("an operator's refused write is %s, and says %s", async (kind, words, error) => {
  const diagnosis = await diagnoseBytes(Buffer.from(`${reconciled(error)}\n`.repeat(3)));
  expect(diagnosis.findings).toMatchObject([{ kind, severity: 'warning', seen: expect.stringMatching(words) }]);
  expect(textReport(diagnosis).join('\n')).toContain(`... "error":${JSON.stringify(error).slice(0, 30)}`);
});

test('a quoted value does not end a message that is not itself quoted', async () => {
  const why = 'spec.selector: Invalid value: {"app":"w"}: field is immutable';
  const { findings } = await read(`Error: UPGRADE FAILED: Deployment.apps "web" is invalid: ${why}`);
  expect(findings[0].summary).toContain(why);
});

test.each(['+ make test', '++ dirname a.sh', '$ make test'])('a log may open with %s', async (trace) => {
  expect(await diagnoseBytes(Buffer.from(`${trace}\nok\n`))).toMatchObject({ files: 1, notes: [] });
  const dump = `${trace}\n${asKubectl(pods)}`;
  expect(chainOf(await read(dump))).toEqual(chainOf(await read(asKubectl(pods))));
});

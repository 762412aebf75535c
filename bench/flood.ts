// How long a Lease takes to renew while another user floods the server: `npm run bench:flood`.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchCoracle } from '../tools/launch.ts';
import { connect } from '../tools/upstream/connection.ts';
import { startUpstream } from '../tools/upstream/start.ts';

const OBJECTS = 1000;
const LISTERS = 100;
const WRITERS = 100;
const SECONDS = 20;
const PODS = '/api/v1/namespaces/default/pods';
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/default/leases/operator';
const pod = JSON.parse(fs.readFileSync(new URL('pod.json', import.meta.url), 'utf8'));

/** In a process of its own, so that reading the lists does not delay the one that measures. */
function flood(kubeconfig: string): void {
  const connection = connect(kubeconfig);
  const as = { 'impersonate-user': 'flooder' };
  const repeat = async (step: () => Promise<unknown>): Promise<void> => {
    for (;;) await step();
  };
  for (let index = 0; index < LISTERS; index++)
    void repeat(() => once(connection.open('GET', PODS, as).resume(), 'close'));
  for (let index = 0; index < WRITERS; index++) {
    const patch = (): object => ({ metadata: { annotations: { at: String(performance.now()) } } });
    void repeat(() =>
      connection.send('PATCH', `${PODS}/p${index}`, patch(), { ...as, 'content-type': 'application/merge-patch+json' }),
    );
  }
}

async function measure(kubeconfig: string): Promise<string> {
  const { send, close } = connect(kubeconfig);
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' };
  await send('POST', '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
    metadata: { name: 'all' },
    roleRef,
    subjects: [{ kind: 'Group', name: 'system:authenticated' }],
  });
  await send('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  for (let index = 0; index < OBJECTS; index++)
    await send('POST', PODS, { ...pod, metadata: { ...pod.metadata, name: `p${index}` } });
  let lease = { metadata: { name: 'operator' }, spec: { holderIdentity: 'a', renewTime: '' } };
  const flooder = fork(import.meta.filename, [kubeconfig]);
  await sleep(2000);
  const times: number[] = [];
  for (const end = Date.now() + SECONDS * 1000; Date.now() < end; await sleep(20)) {
    lease.spec.renewTime = new Date().toISOString().replace('Z', '000Z');
    const began = performance.now();
    const { status, body } = await send('PUT', LEASE, lease, {
      'impersonate-user': 'system:serviceaccount:default:operator',
    });
    if (status > 201) throw new Error(String(body));
    times.push(performance.now() - began);
    lease = JSON.parse(String(body));
  }
  if (!flooder.kill()) throw new Error('the flood ended early');
  close();
  const at = (share: number): string => (times.sort((a, b) => a - b)[Math.floor(times.length * share)] ?? 0).toFixed(0);
  return `median ${at(0.5)} ms, p99 ${at(0.99)} ms, of ${times.length} renewals`;
}

if (process.argv[2]) flood(process.argv[2]);
else {
  for (const [name, start] of [
    ['Upstream', startUpstream],
    ['Coracle', () => launchCoracle(['--api-only'])],
  ] as const) {
    const { kubeconfig, stop } = await start();
    console.log(`${name}: ${await measure(kubeconfig).finally(stop)}`);
  }
}

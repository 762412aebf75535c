import { spawn } from 'node:child_process';
import { CoreV1Api, KubeConfig, Watch } from '@kubernetes/client-node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { upstreamMode } from '../harness/compare.ts';
import { clientOf, succeed, up } from '../harness/programs.ts';

const patiently = { timeout: 60_000, interval: 250 };

/** Runs one of upstream's components against a cluster, and gives its log so far. */
function component(name, { kubeconfigPath }) {
  const child = spawn(upstreamBinary(name), [`--kubeconfig=${kubeconfigPath}`, '--secure-port=0', '--leader-elect'], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  onTestFinished(() => child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  return () => log;
}

describe.runIf(upstreamMode)('real clients', { timeout: 180_000 }, () => {
  test('Helm installs, upgrades, rolls back and uninstalls a chart', async () => {
    const cluster = await up();
    const helm = clientOf('helm', cluster);
    const kubectl = clientOf('kubectl', cluster);
    const state = () =>
      kubectl('get -n shop configmap/web deployment/web -o jsonpath={.items[*].data}{.items[*].status.readyReplicas}');
    await helm('install web test/clients/chart -n shop --create-namespace --wait');
    expect(await state()).toBe('{"greeting":"hello","kubernetes":"34"}1');
    await helm('upgrade web test/clients/chart -n shop --wait --set replicas=2,greeting=hi');
    await expect.poll(state).toBe('{"greeting":"hi","kubernetes":"34"}2');
    await helm('rollback web 1 -n shop --wait');
    await expect.poll(state).toBe('{"greeting":"hello","kubernetes":"34"}1');
    await helm('uninstall web -n shop --wait');
    await expect.poll(() => kubectl('get all,secrets -n shop -o name'), patiently).toBe('');
  });

  test("upstream's controller manager and scheduler run a Deployment and collect it", async () => {
    const cluster = await up('--api-only');
    const kubectl = clientOf('kubectl', cluster);
    const logs = ['kube-controller-manager', 'kube-scheduler'].map((name) => component(name, cluster));
    const status = {
      capacity: { cpu: '4', memory: '8Gi', pods: '110' },
      conditions: [{ type: 'Ready', status: 'True' }],
    };
    await kubectl('create -f -', {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'n' }, status }),
    });
    await kubectl('apply -f examples/hello.yaml');
    await expect.poll(() => kubectl('get pods -o jsonpath={.items[*].spec.nodeName}'), patiently).toBe('n n n');
    expect(await kubectl('get leases -n kube-system -o name')).toMatch(/kube-controller-manager[\s\S]*kube-scheduler/);

    await kubectl('delete deployment hello');
    // No kubelet is there to finish deleting the pods.
    await expect
      .poll(() => kubectl('get replicasets,pods --no-headers'), patiently)
      .toMatch(/^(pod\/\S+ +\S+ +Terminating .*\n){3}$/);
    for (const log of logs)
      expect(
        log()
          .split('\n')
          .filter((line) => /failed to (list|watch)|unable to decode|watch ended with error/i.test(line)),
      ).toEqual([]);
  });

  test('the JavaScript client creates, patches and watches', async () => {
    const config = new KubeConfig();
    config.loadFromString((await up('--api-only')).kubeconfig);
    const api = config.makeApiClient(CoreV1Api);
    const seen = [];
    const watch = await new Watch(config).watch(
      '/api/v1/namespaces/default/configmaps',
      {},
      (type, { data }) => seen.push(`${type} ${data.a}`),
      () => {},
    );
    onTestFinished(() => watch.abort());
    await api.createNamespacedConfigMap({ namespace: 'default', body: { metadata: { name: 'a' }, data: { a: '1' } } });
    await api.patchNamespacedConfigMap({
      namespace: 'default',
      name: 'a',
      body: [{ op: 'replace', path: '/data/a', value: '2' }],
    });
    await expect.poll(() => seen).toEqual(['ADDED 1', 'MODIFIED 2']);
  });

  test("Debian's Python client creates, patches and watches", async () => {
    const env = { KUBECONFIG: (await up('--api-only')).kubeconfigPath };
    expect(await succeed('/usr/bin/python3', ['test/clients/python-client.py'], { env })).toBe(
      'ADDED 1\nMODIFIED 2\nDELETED 2\n',
    );
  });
});

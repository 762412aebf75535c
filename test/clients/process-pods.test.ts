import { describe, expect, test } from 'vitest';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { upstreamMode } from '../harness/compare.ts';
import { hasNamespaces, podNamed } from '../harness/lab.ts';
import { clientOf } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { checkStreams } from '../harness/streams.ts';
import { pod } from '../harness/workloads.ts';

describe.runIf(upstreamMode && hasNamespaces)('host processes', { timeout: 120_000 }, () => {
  test('logs, exec, attach, cp, port-forward, proxy and top work', async () =>
    checkStreams(await runningCluster({ runtime: 'process' }), 'node-1'));

  test("upstream's kube-scheduler runs on its mounted token, and holds a Lease", async () => {
    const images = { 'registry.k8s.io/kube-scheduler': [upstreamBinary('kube-scheduler')] };
    const cluster = await runningCluster({ runtime: 'process', images, controllers: ['*', '-kube-scheduler'] });
    const kubectl = clientOf('kubectl', cluster);
    const pods = cluster.client.resource('v1', 'Pod');
    for (const role of ['system:kube-scheduler', 'system:volume-scheduler'])
      await kubectl(`create clusterrolebinding ours-${role} --clusterrole ${role} --serviceaccount default:default`);
    const container = { image: 'registry.k8s.io/kube-scheduler:v1.34.3', args: ['--secure-port=0'] };
    await pods.create(pod('scheduler', { nodeName: 'node-1' }, container));
    const lease = {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      namespace: 'kube-system',
      name: 'kube-scheduler',
    };
    const { spec } = await cluster.waitFor(lease, () => true, { timeout: '30s' });
    expect(spec.holderIdentity).toMatch(/^scheduler_/);
    await cluster.waitFor(lease, (later) => later.spec.renewTime > spec.renewTime);
    await pods.create(pod('placed', {}, { command: ['true'] }));
    await cluster.waitFor(podNamed('placed'), 'PodScheduled');
  });
});

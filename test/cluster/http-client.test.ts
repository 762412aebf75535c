import { describe, expect, onTestFinished, test } from 'vitest';
import { readAccess } from '../../src/client/http/access.ts';
import { remoteApi } from '../../src/client/http/index.ts';
import { joinOverHttp } from '../harness/joined.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { workload } from '../harness/workloads.ts';

function overHttp({ kubeconfig }) {
  const stopper = new AbortController();
  onTestFinished(() => stopper.abort());
  return remoteApi(readAccess(kubeconfig), stopper.signal).clientFor('test');
}

describe.each([
  ['in process', ({ client }) => client],
  ['over HTTP', overHttp],
])('the client %s', (_, clientOf) => {
  test('writes, reads and watches', async () => {
    const maps = clientOf(await runningCluster({ apiOnly: true })).resource('v1', 'ConfigMap');
    const ref = { name: 'a' };
    const created = await maps.create({ metadata: { ...ref, labels: { a: 'b' } }, data: { n: '1' } });
    await maps.update({ ...created, data: { n: '2' } });
    await expect(maps.update(created)).rejects.toMatchObject({ code: 409, reason: 'Conflict' });
    await maps.patch(ref, [{ op: 'replace', path: '/data/n', value: '3' }], { type: 'json' });
    await maps.patch(ref, { data: { n: 'dry' } }, { dryRun: true });
    await maps.apply({ metadata: ref, data: { n: '4' } }, { fieldManager: 'other', force: true });
    expect((await maps.list({ labelSelector: 'a=b' })).items).toMatchObject([{ data: { n: '4' } }]);
    await maps.deleteCollection({ namespace: 'default', labelSelector: 'a=b' });
    expect(await maps.find(ref)).toBeUndefined();

    const seen = [];
    for await (const { type, object } of maps.watch({ resourceVersion: created.metadata.resourceVersion })) {
      if (seen.push(`${type} ${object.data.n}`) === 4) break;
    }
    expect(seen).toEqual(['MODIFIED 2', 'MODIFIED 3', 'MODIFIED 4', 'DELETED 4']);
  });

  test('refuses unknown kinds and fields, and names that are paths', async () => {
    const client = clientOf(await runningCluster({ apiOnly: true }));
    const maps = client.resource('v1', 'ConfigMap');
    await expect(client.resource('v1', 'Nothing').list()).rejects.toMatchObject({ reason: 'NotFound' });
    await expect(maps.create({ metadata: { name: 'a' }, colour: 'red' })).rejects.toThrow('unknown field "colour"');
    for (const name of ['..', '../secrets']) await expect(maps.get({ name })).rejects.toHaveProperty('code');
    expect(await client.discover()).toContainEqual(expect.objectContaining({ kind: 'Pod', namespaced: true }));
  });
});

test('controllers and nodes run against a server over HTTP', async () => {
  const cluster = await runningCluster({ apiOnly: true, controllers: ['kube-scheduler'] });
  const controllers = ['deployment', 'replicaset', 'serviceaccount', 'node-lifecycle'].map(
    (name) => `${name}-controller`,
  );
  onTestFinished(await joinOverHttp(cluster.kubeconfig, { nodes: 2, controllers }));
  await cluster.client.resource('apps/v1', 'Deployment').create(workload('web', { replicas: 4 }));
  const web = await cluster.waitFor({ apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, 'Available');
  expect(web.status.replicas).toBe(4);
});

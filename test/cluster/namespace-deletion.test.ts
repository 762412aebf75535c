import { expect, test } from 'vitest';
import { connect } from '../../tools/upstream/connection.ts';
import { runningCluster } from '../harness/running-cluster.ts';

test('what is in a namespace can be deleted just after it, as `kubectl delete -f` does', async () => {
  const { client, kubeconfig, settled } = await runningCluster();
  const namespaces = client.resource('v1', 'Namespace');
  await namespaces.create({ metadata: { name: 'app' } });
  const names = ['a', 'b', 'c', 'd'];
  for (const name of names) await client.resource('v1', 'ConfigMap').create({ metadata: { name, namespace: 'app' } });
  const connection = connect(kubeconfig);
  for (const path of ['', ...names.map((name) => `/configmaps/${name}`)])
    expect((await connection.send('DELETE', `/api/v1/namespaces/app${path}`, {})).status).toBe(200);
  connection.close();
  await settled();
  expect(await namespaces.find({ name: 'app' })).toBeUndefined();
});

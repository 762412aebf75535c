import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../tools/upstream/connection.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { patchOf, webhookServer } from '../harness/webhook-server.ts';

const hooks = await webhookServer();

test.each([
  ['proxy', '/a', { op: 'add', path: '/path', value: '/b' }],
  ['portforward', '?ports=80', { op: 'add', path: '/ports', value: [81] }],
])("a webhook's change to a %s is refused, and one that changes nothing is not", async (subresource, rest, change) => {
  const cluster = await runningCluster({ apiOnly: true });
  const connection = connect(cluster.kubeconfig);
  onTestFinished(connection.close);
  let operation = change;
  const webhook = {
    name: 'a.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    rules: [{ operations: ['CONNECT'], apiGroups: [''], apiVersions: ['v1'], resources: [`pods/${subresource}`] }],
    clientConfig: hooks.serve(subresource, () => patchOf(operation)),
  };
  await cluster.client
    .resource('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration')
    .create({ metadata: { name: 'a' }, webhooks: [webhook] });
  const ask = async () =>
    JSON.parse((await connection.send('GET', `/api/v1/namespaces/default/pods/a/${subresource}${rest}`)).body);
  expect(await ask()).toMatchObject({ code: 500, message: expect.stringContaining('Coracle does not support') });
  operation = { op: 'add', path: '/unknown', value: 1 };
  expect(await ask()).toMatchObject({ code: 404 });
});

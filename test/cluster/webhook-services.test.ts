import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';
import { patchOf, webhookServer } from '../harness/webhook-server.ts';

const hooks = await webhookServer();

/** Gives a function that creates a ConfigMap, which a webhook behind the Service `name` admits. */
async function behindService(name, handler, mapServices) {
  const { client, stop } = await startCluster({ apiOnly: true, mapServices });
  onTestFinished(stop);
  await client.resource('v1', 'Service').create({ metadata: { name }, spec: { ports: [{ port: 443 }] } });
  const webhook = {
    name: 'hook.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }],
    clientConfig: { service: { namespace: 'default', name, path: '/a' }, caBundle: hooks.serve('a', handler).caBundle },
  };
  await client
    .resource('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration')
    .create({ metadata: { name }, webhooks: [webhook] });
  return (configMap = 'a') => client.resource('v1', 'ConfigMap').create({ metadata: { name: configMap } });
}

const addData = () => patchOf({ op: 'add', path: '/data', value: { a: '1' } });

test('a mapped Service is reached locally, under its own name', async () => {
  const address = `127.0.0.1:${hooks.port}`;
  expect((await (await behindService('hook', addData, { 'default/hook': address }))()).data).toEqual({ a: '1' });
  await expect((await behindService('other', addData, { 'default/other:443': address }))()).rejects.toThrow(
    'valid for hook.default.svc, not other.default.svc',
  );
});

test('any other Service fails as a refused connection does, with a hint', async () => {
  await expect((await behindService('hook', addData))()).rejects.toThrow(
    /connection refused .*--map-service default\/hook=/,
  );
});

test('a webhook that hangs or answers hugely costs only that request', async () => {
  let hanging;
  const handler = ({ name }, response) => {
    if (name === 'hangs') hanging = response;
    else if (name === 'huge') response.end(Buffer.alloc(20 * 2 ** 20, ' '));
    else return addData();
  };
  const create = await behindService('hook', handler, { 'default/hook': `127.0.0.1:${hooks.port}` });
  const hung = create('hangs').catch((error) => error);
  await expect(create('huge')).rejects.toThrow('the answer is larger than');
  expect((await create()).data).toEqual({ a: '1' });
  hanging.destroy();
  expect((await hung).code).toBe(500);
});

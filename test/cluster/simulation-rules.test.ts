import { createPrivateKey, X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkOptions } from '../../src/cluster/check-options.ts';
import { startCluster } from '../../src/cluster/index.ts';
import { scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { pod, podSpec } from '../harness/workloads.ts';

async function start(options) {
  const notes = [];
  const cluster = await runningCluster(options, { onSimulationNote: (text) => notes.push(text) });
  const api = (kind, version = 'v1') => cluster.client.resource(version, kind);
  async function eventsOf(reason) {
    await cluster.settled();
    const { items } = await api('Event').list({ fieldSelector: `reason=${reason}` });
    return items.map(({ type, involvedObject, message }) => `${type} ${involvedObject.name}: ${message}`).sort();
  }
  return { cluster, api, eventsOf, notes };
}

test('a rule creates what a pod waits for, once, and the Event names the option', async () => {
  const { cluster, api, eventsOf, notes } = await start();
  const volumes = [{ name: 'tls', secret: { secretName: 'tls' } }];
  await api('Pod').create(pod('server', { volumes }, { volumeMounts: [{ name: 'tls', mountPath: '/tls' }] }));
  await api('ConfigMap').create({ metadata: { name: 'kept' }, data: { by: 'user' } });
  expect(await eventsOf('FailedMount')).toEqual([
    expect.stringMatching(/"tls" not found .*simulate rule with tlsSecrets/),
  ]);

  const map = (name, namespace) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace } });
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'made' } };
  const tlsSecrets = [{ name: 'tls', dnsNames: ['web.default.svc', '10.0.0.1'] }];
  cluster.simulate([{ tlsSecrets, create: [map('kept'), map('late', 'later'), role] }]);
  await cluster.waitFor({ apiVersion: 'v1', kind: 'Pod', name: 'server' }, 'Ready');
  const { type, data } = await api('Secret').get({ name: 'tls' });
  const certificate = new X509Certificate(atob(data['tls.crt']));
  expect([type, certificate.subjectAltName]).toEqual(['kubernetes.io/tls', 'DNS:web.default.svc, IP Address:10.0.0.1']);
  expect(certificate.checkPrivateKey(createPrivateKey(atob(data['tls.key'])))).toBe(true);
  expect(certificate.verify(new X509Certificate(atob(data['ca.crt'])).publicKey)).toBe(true);
  expect(await eventsOf('FailedCreate')).toEqual([expect.stringContaining('namespaces "later" not found')]);
  expect(await cluster.explain()).toContain('could not create ConfigMap late');

  await api('Namespace').create({ metadata: { name: 'later' } });
  await cluster.clock.advance('10s');
  expect(await eventsOf('SuccessfulCreate')).toHaveLength(3);
  expect((await api('ConfigMap').get({ name: 'kept' })).data).toEqual({ by: 'user' });
  expect((await api('Secret').get({ name: 'tls' })).data).toEqual(data);
  await cluster.stop();
  expect(notes).toEqual([]);
});

test("only the named Service's webhooks are allowed, and the error names the option", async () => {
  const { api } = await start({ allowWebhooks: ['default/allowed'] });
  for (const [name, resource, kind] of [
    ['allowed', 'configmaps', 'Mutating'],
    ['allowed', 'configmaps', 'Validating'],
    ['other', 'secrets', 'Validating'],
  ]) {
    await api('Service').apply({ metadata: { name }, spec: { ports: [{ port: 443 }] } });
    const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: [resource] }];
    const clientConfig = { service: { namespace: 'default', name } };
    await api(`${kind}WebhookConfiguration`, 'admissionregistration.k8s.io/v1').create({
      metadata: { name },
      webhooks: [{ name: 'a.example.com', rules, clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'] }],
    });
  }
  await api('ConfigMap').create({ metadata: { name: 'a' } });
  await expect(api('Secret').create({ metadata: { name: 'a' } })).rejects.toThrow('--allow-webhooks default/other');
});

test("Helm's pods end, other bare pods go on, and a simulated pass is named", async () => {
  const { cluster, api, eventsOf, notes } = await start();
  const spec = podSpec({ restartPolicy: 'Never' });
  const hook = (name, value) => ({ name, annotations: { 'helm.sh/hook': value } });
  await api('Pod').create({ metadata: hook('check', 'test'), spec });
  await api('Pod').create({ metadata: hook('migrate', 'pre-install'), spec });
  await api('Pod').create({ metadata: { name: 'bare' }, spec });
  await api('Pod').create({ metadata: { name: 'told', annotations: { 'coracle/exit-after': '1s' } }, spec });
  await api('Job', 'batch/v1').create({ metadata: hook('suite', 'post-install, test'), spec: { template: { spec } } });
  await api('Job', 'batch/v1').create({ metadata: { name: 'work' }, spec: { template: { spec } } });
  await cluster.clock.advance('1m');
  const { items } = await api('Pod').list({ fieldSelector: 'status.phase!=Succeeded' });
  expect(items.map(({ metadata }) => metadata.name)).toEqual(['bare']);
  expect(await eventsOf('Simulated')).toEqual([
    expect.stringMatching(/^Normal bare: .*coracle\/exit-after/),
    expect.stringMatching(/^Normal migrate: /),
    expect.stringMatching(/^Normal told: /),
    expect.stringMatching(/^Warning check: This test is only simulated/),
    expect.stringMatching(/^Warning suite-/),
  ]);
  await api('Pod').deleteCollection({ namespace: 'default' });
  await cluster.stop();
  expect(notes.flatMap((note) => note.match(/default\/[a-z]+/g)).sort()).toEqual([
    'default/check',
    'default/suite',
    'default/told',
  ]);
});

test('the library reports a rule that matched nothing', async () => {
  const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => emitWarning.mockRestore());
  const simulate = [{ image: 'postgres', selector: 'app=db' }, { image: '*/postgres' }];
  await using cluster = await startCluster({ simulate });
  await cluster.client.resource('v1', 'Pod').create(pod('a', {}, { image: 'ghcr.io/x/postgres:17' }));
  await cluster.settled();
  const note = 'the simulate rule for image "postgres" and selector "app=db" matched no pod';
  expect(await cluster.explain()).toContain(note);
  await cluster.stop();
  expect(emitWarning.mock.calls).toEqual([[note, 'CoracleWarning']]);
});

test('a start that fails does not blame a rule', async () => {
  const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => emitWarning.mockRestore());
  const manifests = [path.join(scratchFolder(), 'bad.yaml')];
  fs.writeFileSync(manifests[0], 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: Not a name }\n');
  await expect(startCluster({ simulate: [{ image: 'never-started' }], manifests })).rejects.toThrow('is invalid');
  expect(emitWarning).not.toHaveBeenCalled();
});

test.each([
  [
    { simulate: [{ create: [{ apiVersion: 'v1', kind: 'Secret', metadata: {} }] }] },
    'create[0].metadata.name must be text',
  ],
  [{ simulate: [{ tlsSecrets: [{ name: 'a', dnsName: 'a' }] }] }, 'did you mean dnsNames?'],
  [{ simulate: [{ tlsSecrets: [{ name: 'a', dnsNames: ['a,b'] }] }] }, 'no DNS name'],
  [{ simulate: [{ tlsSecrets: [{ name: 'a', dnsNames: ['a'], keys: { ca: 'tls.crt' } }] }] }, 'must differ'],
  [{ allowWebhooks: ['webhook'] }, 'each as namespace/name'],
])('a bad option is refused: %j', (options, message) => {
  expect(() => checkOptions(options)).toThrow(message);
});

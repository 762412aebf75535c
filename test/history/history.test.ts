import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fieldDiff } from '../../src/base/field-diff.ts';
import { accessFrom } from '../../src/cli/kube-access.ts';
import { Transport } from '../../src/client/http/transport.ts';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { Recorder } from '../../src/history/recorder.ts';
import { permissionLines } from '../../src/history/report/text.ts';
import { scratchFolder } from '../harness/programs.ts';
import { pod, workload } from '../harness/workloads.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const OPERATOR = 'system:serviceaccount:default:op';

async function start(settings) {
  const cluster = await assembleCluster({ freeze: true, ...settings });
  onTestFinished(cluster.stop);
  return { cluster, of: (...kind) => cluster.client.resource(...kind) };
}

async function bind(of, rules, namespace) {
  const kind = namespace ? 'Role' : 'ClusterRole';
  const metadata = { name: 'op', namespace };
  const subjects = [{ kind: 'ServiceAccount', name: 'op', namespace: 'default' }];
  await of(RBAC, kind).apply({ metadata, rules }, { force: true });
  await of(RBAC, `${kind}Binding`).apply({ metadata, subjects, roleRef: { kind, name: 'op' } });
}

test('an object comes with what it owns, each change with its fields and its cause', async () => {
  const { cluster, of } = await start();
  for (const name of ['web', 'other']) await of('apps/v1', 'Deployment').create(workload(name));
  await cluster.settled();
  await cluster.clock.advance('10m');
  await of('apps/v1', 'Deployment').patch({ name: 'web' }, { spec: { replicas: 2 } }, { fieldManager: 'scaler' });
  await cluster.settled();

  const all = await cluster.history({ object: 'deploy/web' });
  expect(new Set(all.map(({ kind }) => kind))).toEqual(new Set(['Deployment', 'ReplicaSet', 'Pod']));
  expect(all.every(({ name }) => name.startsWith('web'))).toBe(true);
  for (const object of ['Deployment/web', 'deployments.apps/web', 'deployment.v1.apps/web'])
    expect(await cluster.history({ object })).toEqual(all);
  expect(await cluster.history({ object: 'deploy/web', namespace: 'kube-system' })).toEqual([]);

  const [scaled, resized] = await cluster.history({ object: 'deploy/web', since: '1m' });
  expect(scaled).toMatchObject({ type: 'changed', user: 'admin', fieldManager: 'scaler', verb: 'patch' });
  expect(scaled.changes).toContainEqual({ path: 'spec.replicas', from: 1, to: 2 });
  expect(resized).toMatchObject({ kind: 'ReplicaSet', cause: { id: scaled.id, kind: 'Deployment', name: 'web' } });
  expect(await cluster.history({ user: 'scaler' })).toEqual([scaled]);
  const made = await cluster.history({ user: 'replicaset-controller', object: 'pods' });
  expect(made.map(({ type }) => type)).toEqual(['created', 'created', 'created']);

  // Ten minutes of a node's heartbeats.
  expect((await cluster.history({ object: 'lease' })).map(({ type }) => type)).toEqual(['created']);
  await expect(cluster.history({ object: 'nonsense/a' })).rejects.toThrow('has no kind "nonsense"');
  await expect(cluster.history({ since: 'yesterday' })).rejects.toThrow('since must be a duration');
});

test('refusals of every kind are kept, and repeats are counted', async () => {
  const { cluster, of } = await start();
  const attempts = [
    ...Array(3).fill(() => cluster.clientFor({ user: OPERATOR }).resource('v1', 'Pod').list({ namespace: 'default' })),
    () => of('v1', 'Pod').create(pod('UPPER')),
    () => of('v1', 'Namespace').create({ metadata: { name: 'default' } }),
    () => of('v1', 'Namespace').update({ metadata: { name: 'default', resourceVersion: '1' } }),
    () => of('v1', 'Pod').get({ name: 'absent' }),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toThrow();
  const refused = (await cluster.history()).filter(
    ({ type, user }) => type === 'refused' && !user.includes('kube-system'),
  );
  expect(refused).toMatchObject([
    { user: OPERATOR, verb: 'list', resource: 'pods', code: 403, count: 3 },
    { kind: 'Pod', name: 'UPPER', code: 422 },
    { reason: 'AlreadyExists' },
    { reason: 'Conflict' },
  ]);

  await of('v1', 'ResourceQuota').create({ metadata: { name: 'none' }, spec: { hard: { pods: '0' } } });
  await cluster.settled();
  await of('apps/v1', 'Deployment').create(workload('web'));
  await cluster.clock.advance('5s');
  const [overQuota, ...others] = (await cluster.history({ object: 'deploy/web' })).filter(({ code }) => code === 403);
  expect(overQuota.message).toContain('exceeded quota');
  expect([overQuota.count > 5, others]).toEqual([true, []]);
  expect(await cluster.explain()).toMatch(
    /replicaset-controller, for default\/web-\w+ \(\d+ times\): .*exceeded quota/,
  );
});

test("no Secret's value appears, wherever it was copied to", async () => {
  const { cluster, of } = await start({ apiOnly: true });
  const values = ['first-s3cret', 'second-s3cret', 'refused-s3cret', 'q1'];
  const annotations = { 'example.com/original': JSON.stringify({ stringData: { pin: values[3] } }) };
  const secrets = of('v1', 'Secret');
  await secrets.create({ metadata: { name: 'a', annotations }, stringData: { password: values[0], pin: values[3] } });
  await of('v1', 'ConfigMap').create({ metadata: { name: 'copy' }, data: { url: `db?x=${values[0]}` } });
  await secrets.patch({ name: 'a' }, { stringData: { password: values[1] } });
  await secrets.patch({ name: 'a' }, { data: [values[2]] }).catch(() => {});
  await secrets.create({ metadata: { name: 'b', labels: { a: `${values[2]}!` } } }).catch(() => {});
  await of('v1', 'ConfigMap')
    .create({ metadata: { name: 'bad', labels: { a: `${values[1]}!` } } })
    .catch(() => {});
  await secrets.delete({ name: 'a' });

  const history = await cluster.history();
  expect(history.filter(({ type }) => type === 'refused')).toHaveLength(3);
  expect(history.find(({ type }) => type === 'changed').changes).toEqual([
    { path: 'data.password', from: '[hidden]', to: '[hidden]' },
  ]);
  const shown = JSON.stringify(history) + (await cluster.explain());
  for (const value of values) for (const form of [value, btoa(value)]) expect(shown).not.toContain(form);
});

test('the oldest entries make room', () => {
  const recorder = new Recorder(100_000);
  for (let revision = 1; revision <= 1000; revision++)
    recorder.changed('pods', { revision, object: {}, previous: {}, previousSize: 744 }, 0);
  expect([recorder.forgotten, recorder.records().length, recorder.records()[0].id]).toEqual([900, 100, 901]);
});

test('lists are compared by the keys of their items', () => {
  const before = { env: [{ name: 'A', value: '1' }, { name: 'B' }], args: ['a'], labels: { 'a/b': '1' } };
  const after = { env: [{ name: 'C' }, { name: 'A', value: '2' }], args: ['a', 'b'], labels: {} };
  expect([...fieldDiff(before, after)]).toEqual([
    { path: 'env[name=A].value', from: '1', to: '2' },
    { path: 'env[name=B]', from: { name: 'B' } },
    { path: 'env[name=C]', to: { name: 'C' } },
    { path: 'args', from: ['a'], to: ['a', 'b'] },
    { path: 'labels["a/b"]', from: '1' },
  ]);
  expect([...fieldDiff(before.env, before.env.toReversed())]).toEqual([
    { path: '[*].name', from: ['A', 'B'], to: ['B', 'A'] },
  ]);
});

test('the roles for what a user did are enough to do it again, and none of their verbs can be spared', async () => {
  async function work(cluster) {
    const client = cluster.clientFor({ user: OPERATOR });
    await client.resource('v1', 'ConfigMap').list();
    await client.resource('v1', 'ConfigMap').list({ namespace: 'default' });
    await client.resource('apps/v1', 'Deployment').apply(workload('web'));
    await client.resource('apps/v1', 'Deployment').patch({ name: 'web' }, { status: {} }, { subresource: 'status' });
    const rules = [{ apiGroups: [''], resources: ['endpoints'], verbs: ['get'] }];
    await client.resource(RBAC, 'Role').create({ metadata: { name: 'made' }, rules });
  }
  const { cluster, of } = await start({ apiOnly: true });
  await bind(of, [{ apiGroups: [''], resources: ['configmaps', 'services'], verbs: ['list', 'watch'] }]);
  await bind(of, [{ apiGroups: ['', 'apps', 'rbac.authorization.k8s.io'], resources: ['*'], verbs: ['*'] }], 'default');
  await work(cluster);
  await cluster
    .clientFor({ user: OPERATOR })
    .resource('v1', 'Node')
    .list()
    .catch(() => {});
  const used = await cluster.permissionsUsed('default/op');
  const text = permissionLines(used).join('\n');
  expect(text).toContain('# Refused, and so not in the roles:\n#   list nodes (1x)');
  for (const line of ['watch configmaps', 'list, watch services', '* *.apps in default'])
    expect(text).toContain(`#   ${line}\n`);

  async function works(roles) {
    const fresh = await start({ apiOnly: true });
    for (const { rules, metadata } of roles)
      await bind(
        fresh.of,
        rules.filter(({ verbs }) => verbs.length),
        metadata.namespace,
      );
    return work(fresh.cluster).then(
      () => true,
      () => false,
    );
  }
  expect(await works(used.roles)).toBe(true);
  for (const role of used.roles)
    for (const rule of role.rules)
      for (const verb of rule.verbs) {
        const rules = role.rules.map((each) =>
          each === rule ? { ...rule, verbs: rule.verbs.filter((one) => one !== verb) } : each,
        );
        expect(await works(used.roles.map((each) => (each === role ? { ...role, rules } : each))), verb).toBe(false);
      }
  await expect(cluster.permissionsUsed('nobody')).rejects.toThrow(OPERATOR);
});

test('a streamed list needs list too, since clients fall back to it', async () => {
  const { cluster, of } = await start({ apiOnly: true });
  await bind(of, [{ apiGroups: [''], resources: ['pods', 'secrets'], verbs: ['list', 'watch'] }]);
  const over = new AbortController();
  onTestFinished(() => over.abort());
  const file = path.join(scratchFolder(), 'kubeconfig');
  fs.writeFileSync(file, await cluster.kubeconfigFor({ user: OPERATOR }));
  const transport = new Transport(accessFrom(file), over.signal);
  const watch = (plural, more) =>
    transport.text({ method: 'GET', path: `/api/v1/${plural}`, query: { watch: true, timeoutSeconds: 1, ...more } });
  await Promise.all([
    watch('pods', { sendInitialEvents: true, resourceVersionMatch: 'NotOlderThan' }),
    watch('secrets'),
  ]);
  expect(await cluster.permissionsUsed('default/op')).toMatchObject({
    roles: [
      {
        rules: [
          { resources: ['pods'], verbs: ['list', 'watch'] },
          { resources: ['secrets'], verbs: ['watch'] },
        ],
      },
    ],
    unused: [{ resources: ['secrets'], verbs: ['list'] }],
  });
});

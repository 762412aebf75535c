import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../src/base/log.ts';
import { readAccess } from '../../src/client/http/access.ts';
import { remoteApi } from '../../src/client/http/index.ts';
import { createAuthority, issueClientCertificate, issueServingCertificate } from '../../src/pki/certificates.ts';
import { EtcdStore } from '../../src/storage/etcd/etcd-store.ts';
import { startUpstream } from '../../tools/upstream/start.ts';
import { upstreamMode } from '../harness/compare.ts';
import { startEtcd } from '../harness/etcd.ts';
import { scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { workload } from '../harness/workloads.ts';

const onEtcd = (members, options) =>
  runningCluster(
    { store: 'etcd', etcdServers: members.map(({ url }) => url), ...options },
    { serviceCidrs: ['127.96.0.0/16'] },
  );
const WEB = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };

function overHttp({ kubeconfig }) {
  const over = new AbortController();
  onTestFinished(() => over.abort());
  return remoteApi(readAccess(kubeconfig), over.signal).clientFor('test');
}

const definition = (plural, versions) => ({
  metadata: { name: `${plural}.example.com` },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { plural, kind: plural.toUpperCase() },
    versions: versions.map((name, index) => ({
      name,
      served: true,
      storage: index === 0,
      schema: {
        openAPIV3Schema: { type: 'object', properties: { size: { type: 'integer' }, [name]: { type: 'string' } } },
      },
      subresources: { status: {} },
      additionalPrinterColumns: [{ name: 'Size', type: 'integer', jsonPath: '.size' }],
    })),
  },
});

async function samples() {
  const folder = new URL('../differential/samples/', import.meta.url);
  const modules = await Promise.all(fs.readdirSync(folder).map((file) => import(new URL(file, folder).href)));
  return modules.flatMap((each) => Object.values(each).flat()).filter((each) => each.kind);
}

describe.runIf(upstreamMode)('on etcd', { timeout: 120_000 }, () => {
  test('servers with one seed never give the same uid', async () => {
    const members = await startEtcd();
    const uids = new Set();
    for (let server = 0; server < 3; server++) {
      const maps = (await onEtcd(members, { apiOnly: true, seed: 7 })).client.resource('v1', 'ConfigMap');
      uids.add((await maps.create({ metadata: { name: 'a' } })).metadata.uid);
      await maps.delete({ name: 'a' });
    }
    expect(uids.size).toBe(3);
  });

  test('on 1.32, a kind that has no stable version is stored in the one that it has', async () => {
    const members = await startEtcd();
    const kubernetesVersion = '1.32';
    const alpha = 'admissionregistration.k8s.io/v1alpha1';
    const apiserverFlags = [`--runtime-config=api/beta=true,${alpha}=true`];
    const [upstream, cluster] = await Promise.all([
      startUpstream({ etcd: members[0].url, kubernetesVersion, apiserverFlags }),
      onEtcd(members, { apiOnly: true, kubernetesVersion, runtimeConfig: { 'api/beta': true, [alpha]: true } }),
    ]);
    onTestFinished(upstream.stop);
    const clients = [overHttp(upstream), overHttp(cluster)];
    const objects = [
      [
        'resource.k8s.io/v1beta1',
        'ResourceClaim',
        { spec: { devices: { requests: [{ name: 'r', deviceClassName: 'c' }] } } },
      ],
      ['storage.k8s.io/v1beta1', 'VolumeAttributesClass', { driverName: 'a.io', parameters: { a: 'b' } }],
      [alpha, 'MutatingAdmissionPolicyBinding', { spec: { policyName: 'p' } }],
    ];
    for (const [side, [writer, reader]] of [clients, clients.toReversed()].entries())
      for (const [apiVersion, kind, fields] of objects) {
        const written = await writer.resource(apiVersion, kind).create({ metadata: { name: `n${side}` }, ...fields });
        expect(await reader.resource(apiVersion, kind).get(written.metadata)).toEqual(written);
      }
  });

  test('what Coracle or kube-apiserver writes, the other reads at once', async () => {
    const members = await startEtcd();
    const [upstream, cluster] = await Promise.all([
      startUpstream({ etcd: members[0].url }),
      onEtcd(members, { apiOnly: true }),
    ]);
    onTestFinished(upstream.stop);
    const clients = [overHttp(upstream), overHttp(cluster)];
    await clients[0].resource('v1', 'ServiceAccount').create({ metadata: { name: 'default' } });
    const stored = new Set((await clients[0].discover()).map(({ kind }) => kind));
    // These would get in the way of the rest, or be rewritten at once.
    const meddles = /Webhook|AdmissionPolicy|APIService|Quota|LimitRange|CustomResourceDefinition|FlowSchema|^Event$/;
    const kinds = new Set();
    for (const [side, [writer, reader]] of [clients, clients.toReversed()].entries()) {
      for (const { apiVersion, kind, ...sample } of await samples()) {
        if (!stored.has(kind) || /alpha|beta/.test(apiVersion) || meddles.test(kind)) continue;
        const written = await writer
          .resource(apiVersion, kind)
          .create(sample)
          .catch(() => undefined);
        if (!written) continue;
        expect(await reader.resource(apiVersion, kind).get(written.metadata), `${kind} ${side}`).toEqual(written);
        kinds.add(`${kind} ${side}`);
        const api = reader.resource(apiVersion, kind);
        await api.patch(written.metadata, { metadata: { finalizers: null } });
        await api.delete(written.metadata, { gracePeriodSeconds: 0 });
      }
      for (const [plural, versions] of [
        [`ones${side}`, ['v1']],
        [`twos${side}`, ['v1', 'v2']],
      ]) {
        const [ours, theirs] = [writer, reader].map((client) =>
          client.resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
        );
        const { metadata } = await ours.create(definition(plural, versions));
        const objects = (client) => client.resource('example.com/v1', plural.toUpperCase());
        await expect
          .poll(() => Promise.all(clients.map((client) => objects(client).list())), { timeout: 20_000 })
          .toHaveLength(2);
        expect(await theirs.get(metadata)).toEqual(await ours.get(metadata));
        const object = await objects(writer).create({ metadata: { name: 'a' }, size: 2n ** 60n });
        expect(await objects(reader).get({ name: 'a' })).toEqual(object);
      }
      const event = await writer
        .resource('v1', 'Event')
        .create({ metadata: { name: `e${side}` }, involvedObject: { namespace: 'default' } });
      expect(await reader.resource('v1', 'Event').get(event.metadata)).toEqual(event);

      const service = (name, clusterIP, nodePort) => ({
        metadata: { name },
        spec: { type: 'NodePort', clusterIP, ports: [{ port: 80, nodePort }] },
      });
      const { spec } = await writer.resource('v1', 'Service').create(service(`s${side}`));
      const rival = reader.resource('v1', 'Service');
      await expect(rival.create(service('rival', spec.clusterIP))).rejects.toThrow('already allocated');
      await expect(rival.create(service('rival', undefined, spec.ports[0].nodePort))).rejects.toThrow(
        'already allocated',
      );
      await rival.delete({ name: `s${side}` });
      await writer.resource('v1', 'Service').create(service(`again${side}`, undefined, spec.ports[0].nodePort));
    }
    expect(kinds.size).toBeGreaterThan(60);
    const version = async () =>
      (
        await clients[1]
          .resource('v1', 'ConfigMap')
          .get({ namespace: 'kube-system', name: 'extension-apiserver-authentication' })
      ).metadata.resourceVersion;
    expect(await version(), 'the two do not fight over it').toBe(
      await new Promise((resolve) => setTimeout(() => resolve(version()), 1000)),
    );
  });

  test('two servers share credentials, and one takes over from the other', async () => {
    const members = await startEtcd();
    const first = await onEtcd(members);
    const second = await onEtcd(members);
    const deployments = overHttp({ kubeconfig: first.kubeconfig.replace(first.url, second.url) }).resource(
      'apps/v1',
      'Deployment',
    );
    await deployments.create(workload('web', { replicas: 2 }));
    await second.waitFor(WEB, ({ status }) => status.readyReplicas === 2);
    await first.stop();
    await deployments.patch(WEB, { spec: { replicas: 4 } });
    await second.waitFor(WEB, ({ status }) => status.readyReplicas === 4);
    expect((await second.client.resource('v1', 'Pod').list()).items).toHaveLength(4);
  });

  test('TLS is used, and an etcd that cannot be reached is named', async () => {
    const folder = scratchFolder();
    const authority = createAuthority();
    const pairs = {
      ca: authority,
      server: issueServingCertificate(authority, 'etcd', ['127.0.0.1']),
      client: issueClientCertificate(authority, { commonName: 'a' }),
    };
    for (const [name, pair] of Object.entries(pairs))
      for (const part of ['cert', 'key']) fs.writeFileSync(`${folder}/${name}.${part}`, pair[part]);
    const flags = [
      `--cert-file=${folder}/server.cert`,
      `--key-file=${folder}/server.key`,
      `--trusted-ca-file=${folder}/ca.cert`,
      '--client-cert-auth',
    ];
    const members = await startEtcd(1, { scheme: 'https', flags });
    const trusting = { apiOnly: true, etcdCafile: `${folder}/ca.cert` };
    const { client } = await onEtcd(members, {
      ...trusting,
      etcdCertfile: `${folder}/client.cert`,
      etcdKeyfile: `${folder}/client.key`,
    });
    expect((await client.resource('v1', 'Namespace').list()).items).toHaveLength(4);
    await expect(onEtcd(members, trusting)).rejects.toThrow(`cannot use etcd at ${members[0].url}`);
  });

  test('the store compares and swaps, remembers, and expires', async () => {
    const servers = (await startEtcd()).map(({ url }) => url);
    const [a, b] = await Promise.all([1, 2].map(() => EtcdStore.open({ servers }, { log: silentLog })));
    onTestFinished(() => Promise.all([a.close(), b.close()]));
    const thing = (value) => ({ metadata: { name: 'x' }, value });
    const seen = [];
    b.watch('a.b/things', b.revision, ({ object }) => seen.push(object?.value));
    const results = await Promise.all([a, b].map((store) => store.put('a.b/things', 'x', thing(1), { expected: 0 })));
    const [won, ...others] = results.filter(Boolean);
    const revision = Number(won.metadata.resourceVersion);
    expect([others, await a.delete('a.b/things', 'x', revision + 1)]).toEqual([[], undefined]);
    await a.put('a.b/things', 'x', thing(2), { expected: revision, ttlSeconds: 1 });
    expect([(await b.get('a.b/things', 'x')).value, (await b.list('a.b/things', { revision })).objects]).toEqual([
      2,
      [won],
    ]);
    await expect.poll(() => seen, { timeout: 10_000 }).toEqual([1, 2, undefined]);
  });
});

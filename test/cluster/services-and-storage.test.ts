import { expect, onTestFinished, test } from 'vitest';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { scratchFolder } from '../harness/programs.ts';
import { steppedCluster } from '../harness/stepped-cluster.ts';
import { pod } from '../harness/workloads.ts';

test('a restart remembers node ports, and repairs the records of addresses', async () => {
  const settings = { apiOnly: true, dataDir: scratchFolder(), freeze: true };
  const service = (name) => ({
    metadata: { name },
    spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30001 }] },
  });
  const recordsOf = ({ client }) => client.resource('networking.k8s.io/v1', 'IPAddress');
  const first = await assembleCluster(settings);
  const { clusterIP } = (await first.client.resource('v1', 'Service').create(service('a'))).spec;
  const { metadata, spec } = await recordsOf(first).get({ name: clusterIP });
  await recordsOf(first).delete(metadata);
  await recordsOf(first).create({ metadata: { name: '10.96.0.5', labels: metadata.labels }, spec });
  await recordsOf(first).create({ metadata: { name: '10.96.0.6' }, spec });
  await first.stop();

  const second = await assembleCluster(settings);
  try {
    const names = (await recordsOf(second).list()).items.map((record) => record.metadata.name);
    expect(names).toEqual(['10.96.0.1', '10.96.0.6', clusterIP]);
    await expect(second.client.resource('v1', 'Service').create(service('b'))).rejects.toThrow('already allocated');
  } finally {
    await second.stop();
  }
});

test('deleted storage stays until nothing uses it', async () => {
  const { client, pods, settled, advance } = await steppedCluster();
  const kinds = [
    client.resource('v1', 'PersistentVolumeClaim'),
    client.resource('v1', 'PersistentVolume'),
    client.resource('storage.k8s.io/v1', 'VolumeAttributesClass'),
  ];
  const [claims, volumes, classes] = kinds;
  const metadata = { name: 'a' };
  const accessModes = ['ReadWriteOnce'];
  const size = { storage: '1Gi' };
  const remaining = async () => {
    await settled();
    return Promise.all(kinds.map(async (kind) => Boolean(await kind.find(metadata))));
  };
  await classes.create({ metadata, driverName: 'a', parameters: { a: 'b' } });
  await claims.create({
    metadata,
    spec: { accessModes, resources: { requests: size }, storageClassName: '', volumeAttributesClassName: 'a' },
  });
  await volumes.create({
    metadata,
    spec: { accessModes, capacity: size, volumeAttributesClassName: 'a', csi: { driver: 'a', volumeHandle: 'a' } },
  });
  await settled();
  await pods.create(
    pod('a', { nodeName: 'node-0', volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'a' } }] }),
  );
  await settled();
  for (const kind of kinds) await kind.delete(metadata);
  expect(await remaining()).toEqual([true, true, true]);
  await pods.delete(metadata);
  await advance(60_000);
  expect(await remaining()).toEqual([false, false, false]);
});

test('concurrent Services share out a range, and one that finds it full keeps nothing', async () => {
  const { client, stop } = await assembleCluster({ apiOnly: true, serviceCidrs: ['10.96.0.0/16', 'fd00::/126'] });
  onTestFinished(stop);
  const spec = { ipFamilyPolicy: 'RequireDualStack', ports: [{ port: 80 }] };
  const outcomes = await Promise.all(
    [...'abcd'].map((name) =>
      client
        .resource('v1', 'Service')
        .create({ metadata: { name }, spec })
        .then(
          (service) => service.spec.clusterIPs[1],
          (error) => error.message,
        ),
    ),
  );
  expect(outcomes.sort()).toEqual([
    'Internal error occurred: failed to allocate a serviceIP: range is full',
    'fd00::1',
    'fd00::2',
    'fd00::3',
  ]);
  expect((await client.resource('networking.k8s.io/v1', 'IPAddress').list()).items).toHaveLength(7);
});

import { expect } from 'vitest';
import { comparisons } from '../harness/compare.ts';
import { NETWORKING, servicesOf } from '../harness/services.ts';
import { TABLE } from '../harness/session.ts';

const compare = comparisons(import.meta.filename);
const ports = [{ port: 80 }];

compare('a cluster starts with its own Service and range', async (api) => {
  const { spec, metadata } = await api.until(
    '/api/v1/namespaces/default/services/kubernetes',
    (_, status) => status === 200,
  );
  api.note('service', {
    labels: metadata.labels,
    ...spec,
    ports: spec.ports.map(({ targetPort: _, ...port }) => port),
  });
  await api.get(`${NETWORKING}/servicecidrs/kubernetes`);
  await api.get(`${NETWORKING}/ipaddresses/127.96.0.1`);
});

compare('cluster IPs are taken, kept and released', async (api, { client }) => {
  const { path, create, put, patch, records } = servicesOf(api);
  await create('a', { ports, clusterIP: '127.96.0.20' });
  for (const clusterIP of ['127.96.0.20', '127.96.0.0', '127.96.255.255', '127.97.0.1', 'fd00::1'])
    for (const query of ['', '?dryRun=All']) await create('b', { ports, clusterIP }, query);
  await create('invalid', { clusterIP: '127.96.0.21' });
  await create('Misnamed', { ports });
  await create('b', { ports });
  await create('b', { ports });
  await put('b', { ports: [{ port: 81 }] });
  await patch('a', { clusterIP: '127.96.0.22' });
  await records();
  await patch('a', { type: 'ExternalName', externalName: 'example.com' });
  await api.delete(`${path}/b`);
  await records();
  const { spec } = await patch('a', { type: 'ClusterIP' });

  // Upstream often loses the record of an address given in an update, so only Coracle is held to it.
  if (!client) return;
  const { body } = await api.quiet.get(`${NETWORKING}/ipaddresses/${spec.clusterIP}`);
  expect(body.spec.parentRef).toMatchObject({ namespace: api.ns, name: 'a' });
});

compare('node ports are taken, kept and released', async (api) => {
  const { path, create, put, patch } = servicesOf(api);
  const exposed = (nodePort) => ({ type: 'NodePort', ports: [{ port: 80, nodePort }] });
  const dns = [
    { name: 'tcp', port: 53 },
    { name: 'udp', port: 53, protocol: 'UDP' },
  ];
  await create('a', exposed(30001));
  for (const port of [30001, 80, undefined]) await create('b', exposed(port), '?dryRun=All');
  for (const port of [30001, 80]) await create('b', exposed(port));
  await create('dns', { type: 'NodePort', ports: dns });
  await put('dns', { type: 'NodePort', ports: dns });
  await patch('a', exposed(30002));
  await create('b', exposed(30001));
  await patch('b', { type: 'LoadBalancer', externalTrafficPolicy: 'Local', healthCheckNodePort: 30002 });
  await patch('b', { type: 'LoadBalancer', externalTrafficPolicy: 'Local', healthCheckNodePort: 30003 });
  await patch('b', { healthCheckNodePort: 30004 });
  await patch('b', { type: 'ClusterIP' });
  await api.quiet.delete(`${path}/a`);
  for (const port of [30001, 30002, 30003]) await create(`on-${port}`, exposed(port));
  const racers = await Promise.all(
    ['x', 'y', 'z'].map((name) => api.quiet.post(path, { metadata: { name }, spec: exposed(30005) })),
  );
  api.note('race', racers.map(({ status }) => status).sort());
});

compare('applying again changes nothing', async (api) => {
  const spec = { type: 'LoadBalancer', externalTrafficPolicy: 'Local', selector: { b: '1', a: '2' }, ports };
  const path = api.path('v1', 'services', 'a');
  const apply = () =>
    api.patch(`${path}?fieldManager=m`, 'apply', { apiVersion: 'v1', kind: 'Service', metadata: { name: 'a' }, spec });
  await apply();
  await apply();
  await api.get(path, TABLE);
  await api.patch(`${path}/status`, 'merge', {
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.01' }, { hostname: 'a.example' }] } },
  });
  for (const field of ['spec.type=LoadBalancer', 'spec.clusterIP=None', 'spec.x=y'])
    await api.get(`${api.path('v1', 'services')}?fieldSelector=${field}&includeObject=None`, TABLE);
});

compare('a new range is usable with no controller', async (api) => {
  await api.quiet.post(`${NETWORKING}/servicecidrs`, {
    metadata: { name: 'extra' },
    spec: { cidrs: ['127.99.0.0/24'] },
  });
  const body = { metadata: { name: 'a' }, spec: { ports, clusterIP: '127.99.0.9' } };
  for (let tries = 0; tries < 200 && (await api.quiet.post(api.path('v1', 'services'), body)).status !== 201; tries++);
  await servicesOf(api).records();
});

compare('a Service that is created through its status holds its address', async (api) => {
  const services = api.path('v1', 'services');
  const spec = {
    clusterIP: '127.96.7.7',
    clusterIPs: ['127.96.7.7'],
    ipFamilies: ['IPv4'],
    ipFamilyPolicy: 'SingleStack',
    ports: [{ port: 80 }],
  };
  await api.patch(`${services}/a/status?fieldManager=a`, 'apply', {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'a' },
    spec,
  });
  await api.until('/apis/networking.k8s.io/v1/ipaddresses/127.96.7.7', (_, status) => status === 200, 10);
  await api.post(services, { metadata: { name: 'b' }, spec });
});

import { comparisons } from '../harness/compare.ts';
import { controlled, essence } from '../harness/controlled.ts';
import { condition, pod } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true });
const TIME = 'endpoints.kubernetes.io/last-change-trigger-time';

function network(api) {
  const { still } = controlled(api);
  const pods = api.path('v1', 'pods');
  const slices = api.path('discovery.k8s.io/v1', 'endpointslices');
  const byText = (a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b));
  const plain = ({
    metadata: { labels, annotations: { [TIME]: _, ...annotations } = {}, generateName, ownerReferences },
  }) => ({
    labels,
    annotations,
    generateName,
    ownerReferences,
  });
  const report = (name, ip, ready) =>
    api.quiet.patch(`${pods}/${name}/status`, 'merge', {
      status: {
        phase: 'Running',
        podIP: ip,
        podIPs: [{ ip }],
        conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }],
      },
    });
  return {
    report,
    serve: (name, spec, labels = { team: 'a' }) =>
      api.quiet.post(api.path('v1', 'services'), { metadata: { name, labels }, spec }),
    async run(name, ip, ready, fields, container) {
      const metadata = { name, labels: { app: 'web' } };
      await api.quiet.post(pods, { ...pod(name, { nodeName: 'edge', ...fields }, container), metadata });
      await report(name, ip, ready);
    },
    async show() {
      await api.elapse(1200);
      for (const each of await still(api.path('v1', 'endpoints')))
        api.note(each.metadata.name, [plain(each), each.subsets?.toSorted((a, b) => byText(a.ports, b.ports))]);
      const found = (await still(slices)).map(({ addressType, ports, endpoints, ...each }) => ({
        name: each.metadata.generateName,
        ports: ports?.toSorted((a, b) => a.name.localeCompare(b.name)) ?? ports,
        addressType,
        endpoints: endpoints?.toSorted((a, b) => byText(a.addresses, b.addresses)) ?? endpoints,
        metadata: plain(each),
      }));
      const order = ({ name, addressType, ports }) => [name, addressType, ports?.map(({ port }) => port)];
      api.note(
        'slices',
        found.sort((a, b) => byText(order(a), order(b))),
      );
    },
  };
}

compare('Endpoints and EndpointSlices follow pods', async (api) => {
  const { serve, run, report, show } = network(api);
  await api.quiet.post('/api/v1/nodes', {
    metadata: { name: 'edge', labels: { 'topology.kubernetes.io/zone': 'z1' } },
  });
  const selector = { app: 'web' };
  const ports = [
    { name: 'http', port: 80, targetPort: 'web', appProtocol: 'http' },
    { name: 'dns', port: 53, protocol: 'UDP' },
    { name: 'admin', port: 9000 },
    { name: 'metrics', port: 9090 },
  ];
  await serve('named', { selector, ports, trafficDistribution: 'PreferSameNode' });
  await serve('headless', { selector, clusterIP: 'None' });
  await serve('eager', { selector, ports: [{ port: 80 }], publishNotReadyAddresses: true });
  await serve('outside', { selector, type: 'ExternalName', externalName: 'a.invalid' });
  await show();
  api.note('dated', Object.keys((await api.quiet.get(api.path('v1', 'endpoints', 'named'))).body.metadata.annotations));
  const listening = (containerPort) => ({ ports: [{ name: 'web', containerPort }] });
  await run('a', '10.1.0.10', true, { hostname: 'first', subdomain: 'headless' }, listening(8080));
  await run('b', '10.1.0.9', true, {}, listening(8081));
  await run('c', '10.1.0.3', false);
  await show();
  await api.quiet.delete(api.path('v1', 'pods', 'b'));
  await report('c', '10.1.0.3', true);
  await api.quiet.patch(api.path('v1', 'services', 'named'), 'merge', { metadata: { labels: { team: 'b' } } });
  await show();
  await api.quiet.delete(api.path('v1', 'services', 'eager'));
  await api.later(
    `${api.path('discovery.k8s.io/v1', 'endpointslices')}?labelSelector=kubernetes.io/service-name=eager`,
    ({ items }) => !items.length,
  );
  await api.quiet.delete(api.path('v1', 'pods'), { gracePeriodSeconds: 0 });
  await show();
});

compare('a slice holds a hundred endpoints', async (api) => {
  const { serve, run } = network(api);
  await api.quiet.post('/api/v1/nodes', { metadata: { name: 'edge' } });
  for (let index = 1; index <= 120; index++) await run(`p${index}`, `10.2.0.${index}`, true);
  await serve('big', { selector: { app: 'web' }, ports: [{ port: 80 }] });
  const sizes = ({ items }) => items.map(({ endpoints }) => endpoints?.length).sort();
  api.note(
    'sizes',
    sizes(await api.until(api.path('discovery.k8s.io/v1', 'endpointslices'), ({ items }) => items.length === 2)),
  );
});

compare('Endpoints that a user writes are mirrored', async (api) => {
  const { serve, show } = network(api);
  const path = api.path('v1', 'endpoints');
  const subsets = [
    {
      addresses: [{ ip: '10.3.0.1', hostname: 'a' }, { ip: 'fd00::1' }],
      notReadyAddresses: [{ ip: '10.3.0.2' }],
      ports: [{ port: 5432 }],
    },
  ];
  await api.quiet.post(path, { metadata: { name: 'db', labels: { a: 'b' }, annotations: { c: 'd' } }, subsets });
  await show();
  await serve('db', { ports: [{ port: 5432 }] });
  await show();
  await api.quiet.patch(`${path}/db`, 'merge', {
    metadata: { labels: { 'endpointslice.kubernetes.io/skip-mirror': 'true' } },
  });
  await show();
  await api.quiet.delete(api.path('v1', 'services', 'db'));
  await show();
});

compare('a ServiceCIDR stays while a Service needs it', async (api) => {
  const path = '/apis/networking.k8s.io/v1/servicecidrs';
  const state = async (accept) => api.note('range', essence(await api.later(`${path}/extra`, accept)));
  await api.quiet.post(path, { metadata: { name: 'extra' }, spec: { cidrs: ['127.97.0.0/24'] } });
  await state((range) => condition(range, 'Ready'));
  await api.elapse(300);
  await network(api).serve('inside', { clusterIP: '127.97.0.5', ports: [{ port: 80 }] });
  await api.elapse(300);
  await api.quiet.delete(`${path}/extra`);
  await state((range) => condition(range, 'Ready').status === 'False');
  await api.quiet.delete(api.path('v1', 'services', 'inside'));
  await api.later(`${path}/extra`, (_, status) => status === 404);
  api.note('default', (await api.quiet.get(`${path}/kubernetes`)).body.metadata.finalizers);
});

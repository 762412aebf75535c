import { comparisons } from '../harness/compare.ts';
import { controlled } from '../harness/controlled.ts';
import { pod } from '../harness/workloads.ts';

// These nodes have no kubelet, and must stay as they are written.
const compare = comparisons(import.meta.filename, {
  controllers: true,
  managerFlags: ['--node-monitor-grace-period=1h'],
});
const NODES = '/api/v1/nodes';
const MODE = 'service.kubernetes.io/topology-mode';
const OLD_MODE = 'service.kubernetes.io/topology-aware-hints';
const ZONE = 'topology.kubernetes.io/zone';

async function topology(api) {
  const { still, story } = controlled(api);
  const pods = api.path('v1', 'pods');
  const services = api.path('v1', 'services');
  const conditions = (ready) => [{ type: 'Ready', status: ready ? 'True' : 'False' }];
  let count = 0;
  await api.quiet.delete(NODES);
  return {
    node: (name, zone, cpu, { ready = true, labels } = {}) =>
      api.quiet.post(NODES, {
        metadata: { name, labels: { [ZONE]: zone, ...labels } },
        status: { capacity: { cpu }, conditions: conditions(ready) },
      }),
    /** One pod for each node that is named. A name that ends in `!` gets one that is not ready. */
    async run(app, places) {
      for (const place of places.split(' ')) {
        const name = `${app}-${++count}`;
        const ip = `192.0.2.${count}`;
        const metadata = { name, labels: { app } };
        await api.quiet.post(pods, { ...pod(name, { nodeName: place.replace('!', '') }), metadata });
        const status = { phase: 'Running', podIPs: [{ ip }], conditions: conditions(!place.endsWith('!')) };
        await api.quiet.patch(`${pods}/${name}/status`, 'merge', { status });
      }
      await api.elapse(500);
    },
    serve: (name, app, annotations, trafficDistribution) =>
      api.post(services, {
        metadata: { name, annotations },
        spec: { clusterIP: 'None', selector: { app }, ports: [{ port: 80 }], trafficDistribution },
      }),
    change: (name, patch) => api.quiet.patch(`${services}/${name}`, 'merge', patch),
    /** Which of a zone's endpoints is lent to another is chance upstream, so pods are not named. */
    async show(...names) {
      await api.elapse(1500);
      for (const name of names) {
        const path = `${api.path('discovery.k8s.io/v1', 'endpointslices')}?labelSelector=kubernetes.io/service-name=${name}`;
        const endpoints = (await still(path)).flatMap((slice) => slice.endpoints ?? []);
        const lines = endpoints.map(
          (each) => `${each.nodeName} ${each.conditions.ready} ${JSON.stringify(each.hints)}`,
        );
        api.note(name, [lines.sort(), await story(name)]);
      }
    },
  };
}

compare('hints in proportion to CPU', async (api) => {
  const { node, run, serve, change, show } = await topology(api);
  await node('a', 'east', '4');
  await node('b', 'west', '4000m');
  await node('down', 'north', '4', { ready: false });
  await node('master', undefined, '4', { labels: { 'node-role.kubernetes.io/control-plane': '' } });
  const apps = {
    even: 'a b a!',
    lent: 'a a a a',
    few: 'a b!',
    odd: 'a a b',
    zoneless: 'a master',
    far: 'a b down down',
    near: 'a a a b b',
  };
  for (const [app, places] of Object.entries(apps)) await run(app, places);
  for (const app of Object.keys(apps)) await serve(app, app, { [MODE]: 'Auto' });
  await serve('empty', 'none', { [MODE]: 'auto' });
  await serve('older', 'even', { [OLD_MODE]: 'auto' });
  await serve('overruled', 'even', { [OLD_MODE]: 'disabled', [MODE]: 'Auto' });
  await serve('shouted', 'even', { [MODE]: 'AUTO' });
  await serve('both', 'lent', { [MODE]: 'Auto' }, 'PreferSameNode');
  await show(...Object.keys(apps), 'empty', 'older', 'overruled', 'shouted', 'both');
  for (const name of ['lent', 'both']) await change(name, { metadata: { annotations: null } });
  await show('lent', 'both');
  await node('c', undefined, '4');
  await show('even');
});

compare('zones of different sizes, and only one', async (api) => {
  const { node, run, serve, show } = await topology(api);
  await node('a', 'east', '2');
  await run('web', 'a a a a a a a a');
  await serve('alone', 'web', { [MODE]: 'Auto' });
  await show('alone');
  await node('b', 'west', '4');
  await node('c', 'north', '9');
  await run('other', 'c c c c c c b b b a a');
  await serve('web', 'web', { [MODE]: 'Auto' });
  await serve('other', 'other', { [MODE]: 'Auto' });
  await show('web', 'other');
});

compare('each trafficDistribution', async (api) => {
  const { node, run, serve, change, show } = await topology(api);
  await node('a', 'east', '4');
  await node('b', undefined, '4');
  await run('web', 'a a! b');
  const values = ['PreferClose', 'PreferSameZone', 'PreferSameNode'];
  const names = values.map((value) => value.toLowerCase());
  for (const value of values) await serve(value.toLowerCase(), 'web', undefined, value);
  await serve('unknown', 'web', undefined, 'PreferFar');
  await show(...names);
  await change(names[0], { spec: { trafficDistribution: null } });
  await change(names[2], { spec: { trafficDistribution: 'PreferSameZone' } });
  await show(names[0], names[2]);
});

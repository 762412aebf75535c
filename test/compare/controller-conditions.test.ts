// The words and the timing of conditions and Events, where settled states do not show them.
import { setTimeout as sleep } from 'node:timers/promises';
import { comparisons } from '../harness/compare.ts';
import { controlled } from '../harness/controlled.ts';
import { job, ownedBy, pod } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true });
const gone = (_, status) => status === 404;
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

compare('a budget that is a share says which pods it cannot count', async (api) => {
  const budgets = api.path('policy/v1', 'poddisruptionbudgets');
  const { story, markReady } = controlled(api);
  const expression = { key: 'app', operator: 'In', values: ['a', 'b'] };
  const selectors = {
    labels: { matchLabels: { app: 'a', tier: 'x' } },
    expressions: { matchExpressions: [expression, { key: 'tier', operator: 'Exists' }] },
    everything: {},
  };
  await api.quiet.post(api.path('v1', 'pods'), {
    ...pod('bare'),
    metadata: { name: 'bare', labels: { app: 'a', tier: 'x' } },
  });
  await markReady();
  await sleep(500);
  for (const [name, selector] of Object.entries(selectors)) {
    await api.quiet.post(budgets, { metadata: { name }, spec: { maxUnavailable: 1, selector } });
    const { status } = await api.until(`${budgets}/${name}`, (budget) => budget.status.conditions);
    api.note(name, [status, await story(name)]);
  }
});

for (const parallelism of [1, 2, 3])
  compare(`the status of a Job with ${parallelism} at a time, while it backs off`, async (api) => {
    const { list, markReady, story } = controlled(api);
    const path = api.path('batch/v1', 'jobs', 'work');
    const pods = api.path('v1', 'pods');
    await api.quiet.post(api.path('batch/v1', 'jobs'), job('work', { parallelism, completions: 5 }));
    await api.until(path, ({ status }) => status.active === parallelism);
    // With three, none is ready.
    if (parallelism < 3) await markReady();
    await api.until(path, ({ status }) => status.ready === parallelism % 3);
    const [{ metadata }] = await list(pods);
    const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: new Date(await now(api)).toISOString() }];
    await api.quiet.patch(`${pods}/${metadata.name}/status`, 'merge', { status: { phase: 'Failed', conditions } });
    await api.elapse(4000);
    const tracked = async () => (await list(pods)).filter((each) => each.metadata.finalizers).length;
    api.note('backing off', [(await api.quiet.get(path)).body.status, await tracked()]);
    const { status } = await api.later(path, (body) => body.status.failed && body.status.active === parallelism);
    api.note('after', [status, await tracked(), await story('work')]);
  });

/** The server's time, which on Coracle earlier scenarios have sent ahead. */
async function now(api) {
  const { body } = await api.quiet.post(`${api.path('v1', 'secrets')}?dryRun=All`, { metadata: { name: 'now' } });
  return Date.parse(body.metadata.creationTimestamp);
}

compare('what a custom resource owned goes with its definition', async (api) => {
  const schema = { openAPIV3Schema: { type: 'object' } };
  const secrets = api.path('v1', 'secrets');
  const owners = api.path('example.com/v1', 'owners');
  const own = (name, owner) => api.quiet.post(secrets, { metadata: { name, ownerReferences: [ownedBy(owner)] } });
  const create = async (name, finalizers) =>
    (await api.quiet.post(owners, { apiVersion: 'example.com/v1', kind: 'Owner', metadata: { name, finalizers } }))
      .body;
  await api.quiet.post(DEFINITIONS, {
    metadata: { name: 'owners.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Owner', plural: 'owners' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await api.until(owners, (_, status) => status === 200);
  // This goes once the collector has noticed the kind.
  await create('probe');
  await api.quiet.delete(`${owners}/probe`, { propagationPolicy: 'Foreground' });
  await api.later(`${owners}/probe`, gone);

  const first = await create('first');
  await own('of-first', first);
  await own('of-held', await create('held', ['example.com/hold']));
  await sleep(500);
  await api.quiet.delete(`${DEFINITIONS}/owners.example.com`);
  await api.until(`${secrets}/of-first`, gone);
  api.note(
    'while one is held',
    (await controlled(api).still(secrets)).map(({ metadata }) => metadata.name),
  );
  await api.quiet.patch(`${owners}/held`, 'merge', { metadata: { finalizers: null } });
  await api.later(`${DEFINITIONS}/owners.example.com`, gone);
  await api.until(`${secrets}/of-held`, gone);
  await api.get(`${secrets}/of-held`);
});

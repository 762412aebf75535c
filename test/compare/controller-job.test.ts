import { comparisons } from '../harness/compare.ts';
import { controlled, essence } from '../harness/controlled.ts';
import { condition, job } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true, nodes: 1 });
const FAILS = { 'exit-code': '42' };
const LASTS = { 'exit-after': '1h' };

function jobs(api) {
  const path = api.path('batch/v1', 'jobs');
  const helpers = controlled(api);
  const podsOf = (name) => `${api.path('v1', 'pods')}?labelSelector=job-name=${name}`;
  return {
    path,
    podsOf,
    start: async (...all) => {
      for (const each of all) await api.quiet.post(path, each);
    },
    async show(name, accept) {
      const test = typeof accept === 'string' ? (each) => condition(each, accept)?.status === 'True' : accept;
      const { status } = await api.later(`${path}/${name}`, test);
      api.note(name, JSON.parse(JSON.stringify(status).replace(/-[bcdfghj-np-tv-xz24-9]{5}\b/g, '-*')));
      // Which of equal pods is deleted first is chance.
      api.note('events', [
        ...new Set((await helpers.story(name)).map((line) => line.replace(/(Deleted pod).*/, '$1'))),
      ]);
    },
  };
}

compare('Jobs complete', async (api) => {
  const { start, show, podsOf } = jobs(api);
  await start(
    job('one'),
    job('many', { completions: 3, parallelism: 2 }),
    job('queue', { parallelism: 2 }),
    job('none', { completions: 0 }),
    job('indexed', { completionMode: 'Indexed', completions: 4, parallelism: 4 }),
    job('theirs', { managedBy: 'example.com/queue' }),
  );
  for (const name of ['one', 'many', 'queue', 'none', 'indexed']) await show(name, 'Complete');
  await show('theirs', () => true);
  for (const name of ['one', 'indexed']) {
    const { metadata, spec } = essence((await api.quiet.get(podsOf(name))).body.items[0]);
    api.note('pod', [{ metadata }, spec.hostname, spec.containers[0].env]);
  }
});

compare('Jobs fail', async (api) => {
  const { start, show, podsOf } = jobs(api);
  const onCode = (action) => ({
    podFailurePolicy: { rules: [{ action, onExitCodes: { operator: 'In', values: [42] } }] },
  });
  const indexed = { completionMode: 'Indexed', completions: 2, parallelism: 2 };
  await start(
    job('once', { backoffLimit: 0 }, FAILS),
    job('twice', { backoffLimit: 1 }, FAILS),
    job('late', { activeDeadlineSeconds: 3 }, LASTS),
    job('fatal', onCode('FailJob'), FAILS),
    job('each', { ...indexed, backoffLimitPerIndex: 1 }, FAILS),
    job(
      'limited',
      { ...indexed, parallelism: 1, backoffLimitPerIndex: 3, maxFailedIndexes: 0, ...onCode('FailIndex') },
      FAILS,
    ),
    job('restarting', { backoffLimit: 1 }, FAILS, 'OnFailure'),
    job('forgiven', { backoffLimit: 0, ...onCode('Ignore') }, FAILS),
  );
  for (const name of ['once', 'twice', 'late', 'fatal', 'each', 'limited']) await show(name, 'Failed');
  const restarting = await api.later(api.path('batch/v1', 'jobs', 'restarting'), (each) => condition(each, 'Failed'));
  api.note('restarting', restarting.status.conditions);
  const counts = (await api.quiet.get(podsOf('each'))).body.items.map(({ metadata }) =>
    JSON.stringify(metadata.annotations),
  );
  api.note('counts', counts.map((text) => text.match(/(completion-index|failure-count)":"\d/g).sort()).sort());
  await api.later(podsOf('forgiven'), ({ items }) => items.length >= 2);
  api.note('forgiven', (await api.quiet.get(api.path('batch/v1', 'jobs', 'forgiven'))).body.status.failed);
});

compare('a Job is suspended, resumed, narrowed, and ended by its success policy', async (api) => {
  const { path, start, show, podsOf } = jobs(api);
  const change = (spec) => api.quiet.patch(`${path}/held`, 'merge', { spec });
  const running = (count) => (each) =>
    each.status.ready === count && !each.status.terminating && (each.status.active ?? 0) === count;
  const successPolicy = { rules: [{ succeededCount: 2 }, { succeededIndexes: '0' }] };
  await start(
    job('held', { suspend: true, completionMode: 'Indexed', completions: 3, parallelism: 3, successPolicy }, LASTS),
  );
  await show('held', 'Suspended');
  await change({ suspend: false });
  await show('held', running(3));
  await change({ parallelism: 2 });
  await show('held', running(2));
  await change({ suspend: true });
  await show('held', running(0));
  await change({ suspend: false });
  await show('held', running(2));
  const [first] = (await api.quiet.get(podsOf('held'))).body.items;
  await api.quiet.patch(api.path('v1', 'pods', first.metadata.name), 'merge', {
    metadata: { annotations: { 'coracle/exit-after': '1ms' } },
  });
  await show('held', 'Complete');
});

compare('a Job goes after its TTL, and releases its pods when it is deleted', async (api) => {
  const { path, start, podsOf } = jobs(api);
  await start(job('brief', { ttlSecondsAfterFinished: 1 }), job('deleted', {}, LASTS));
  await api.later(`${path}/brief`, (_, status) => status === 404);
  await api.later(podsOf('brief'), ({ items }) => items.length === 0);
  api.note('tracked', (await api.quiet.get(podsOf('deleted'))).body.items[0].metadata.finalizers);
  await api.quiet.delete(`${path}/deleted`);
  const { items } = await api.later(podsOf('deleted'), (body) => !body.items[0].metadata.finalizers);
  api.note('orphan', items[0].metadata.ownerReferences);
});

compare('CronJobs start Jobs as their policy allows, and keep a history', async (api) => {
  const path = api.path('batch/v1', 'cronjobs');
  const year = new Date().getUTCFullYear();
  // The year's first minute differs from run to run, and is long past, so nothing here waits for a real minute.
  const timeless = (value) =>
    JSON.parse(
      JSON.stringify(value)
        .replace(/-\d{8}\b/g, '-MINUTE')
        .replace(/"20\d\d-(?=0[12]-0|12-31T15|01-31T15)/g, '"YEAR-'),
    );
  const rewind = (name, spec) => async () => {
    await api.quiet.patch(`${path}/${name}`, 'merge', { spec });
    await api.quiet.patch(`${path}/${name}/status`, 'merge', {
      status: { lastScheduleTime: `${year - 3}-06-01T00:00:00Z` },
    });
  };
  const cases = {
    allow: [{ timeZone: 'Asia/Tokyo' }, LASTS],
    forbid: [{ concurrencyPolicy: 'Forbid' }, LASTS],
    replace: [{ concurrencyPolicy: 'Replace' }, LASTS],
    history: [{ successfulJobsHistoryLimit: 1 }, {}],
    late: [{ startingDeadlineSeconds: 10 }, {}],
    paused: [{ suspend: true }, {}],
  };
  const { story, still } = controlled(api);
  for (const [name, [spec, outcome]] of Object.entries(cases)) {
    const jobTemplate = { metadata: { labels: { from: name } }, spec: job(name, {}, outcome).spec };
    await api.quiet.post(path, { metadata: { name }, spec: { schedule: '0 0 1 1 *', jobTemplate, ...spec } });
    await rewind(name, {})();
  }
  await api.later(`${path}/history`, ({ status }) => status.lastSuccessfulTime);
  await api.elapse(1100);
  for (const name of Object.keys(cases)) await rewind(name, { schedule: '0 0 1 2 *' })();
  await api.elapse(3000);
  for (const name of Object.keys(cases)) {
    const made = await still(`${api.path('batch/v1', 'jobs')}?labelSelector=from=${name}`);
    const { active = [], lastSuccessfulTime } = (await api.quiet.get(`${path}/${name}`)).body.status;
    const told = (await story(name)).filter((line) => !/UnexpectedJob|MissingJob/.test(line));
    const metadata = made
      .map((each) => essence(each).metadata)
      .sort((a, b) => a.creationTimestamp.localeCompare(b.creationTimestamp));
    api.note(
      name,
      timeless([
        metadata,
        active.map(Object.keys).map((keys) => keys.sort()),
        lastSuccessfulTime,
        [...new Set(timeless(told))],
      ]),
    );
  }
});

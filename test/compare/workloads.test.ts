import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';
import { attempt, digest } from './workload-answers.ts';
import { CRON_JOB_CASES, JOB_CASES } from './workload-cases.ts';
import { WORKLOADS } from './workload-samples.ts';

const compare = comparisons(import.meta.filename);
const LONG_AGO = '2001-01-01T00:00:00Z';
const inTemplate = (spec) => ({ spec: { template: { spec } } });

/** Each is sent to every kind, which ignores the fields that it does not have. */
const PATCHES = [
  { metadata: { annotations: { a: 'b' } } },
  { metadata: { finalizers: ['x'] } },
  { spec: { replicas: -1, minReadySeconds: -1, parallelism: -1, maxUnavailable: '200%' }, revision: -1 },
  { spec: { selector: { matchLabels: { a: 'c' } }, serviceName: 's', completions: 9 }, data: { a: 2 } },
  { spec: { strategy: { type: 'x' }, updateStrategy: { type: 'x' }, concurrencyPolicy: 'x' } },
  inTemplate({ restartPolicy: 'Never', activeDeadlineSeconds: 1 }),
  inTemplate({ nodeSelector: { 'beta.kubernetes.io/os': 'linux' } }),
];
const STATUSES = [
  { replicas: 1, readyReplicas: 2, availableReplicas: 3, numberReady: -1, failed: -1, expectedPods: -1 },
  { replicas: 2, readyReplicas: 1, numberReady: 1, succeeded: 1, collisionCount: 2, disruptionsAllowed: 1 },
  { collisionCount: 1, succeeded: 0 },
];

for (const [name, [apiVersion, plural, object]] of Object.entries(WORKLOADS)) {
  compare(`the life of a ${name}`, async (api) => {
    const path = api.path(apiVersion, plural, 'w');
    const { body } = await api.quiet.post(api.path(apiVersion, plural), { metadata: { name: 'w' }, ...object });
    api.note('created', { ...body, metadata: { ...body.metadata, managedFields: undefined } });
    const patch = async (target, change) =>
      api.note(
        JSON.stringify(change),
        digest(await api.quiet.patch(`${target}?fieldValidation=Ignore`, 'merge', change)),
      );
    // A ReplicationController's selector is a plain map.
    const fitting = PATCHES.filter(({ spec }) => !spec?.selector || name !== 'replicationController');
    for (const change of fitting) await patch(path, change);
    for (const status of body.status ? STATUSES : []) await patch(`${path}/status`, { status });
    if (body.spec?.replicas) {
      await api.put(`${path}/scale`, { metadata: { name: 'w' }, spec: { replicas: -1 } });
      await api.patch(`${path}/scale`, 'merge', { spec: { replicas: 0 } });
      await api.get(`${path}/scale?includeObject=None`, TABLE);
    }
    await api.get(`${path}?includeObject=None`, TABLE);
    for (const field of ['status.replicas', 'status.successful']) {
      const answer = await api.quiet.get(`${api.path(apiVersion, plural)}?fieldSelector=${field}!=9`);
      api.note(
        field,
        digest(answer, ({ items }) => items.length),
      );
    }
    const { body: stored } = await api.quiet.get(path);
    api.note('unconditional', digest(await api.quiet.put(path, { ...stored, metadata: { name: 'w' } })));
    api.note(
      'deleted',
      digest(await api.quiet.delete(path), ({ kind, metadata }) => [kind, metadata.finalizers]),
    );
  });
}

compare('schedules, time zones and indexes are parsed', async (api) => {
  for (const [plural, cases] of Object.entries({ cronjobs: CRON_JOB_CASES, jobs: JOB_CASES })) {
    for (const [index, object] of cases.entries()) await attempt(api, `${plural} ${index}`, plural, object, 'batch/v1');
  }
});

compare("a Job's status must be consistent, and may not go back", async (api) => {
  const conditions = (...types) => types.map((type) => ({ type, status: 'True' }));
  const complete = {
    conditions: conditions('SuccessCriteriaMet', 'Complete'),
    startTime: LONG_AGO,
    completionTime: LONG_AGO,
  };
  const path = `${api.path('batch/v1', 'jobs', 'j')}/status`;
  await api.quiet.post(api.path('batch/v1', 'jobs'), { metadata: { name: 'j' }, ...WORKLOADS.indexedJob[2] });
  const statuses = [
    { conditions: conditions('Complete', 'Failed', 'FailureTarget', 'SuccessCriteriaMet') },
    {
      conditions: conditions('Failed'),
      active: 1,
      ready: 2,
      terminating: 1,
      completedIndexes: '1-3,x',
      failedIndexes: '2',
      completionTime: LONG_AGO,
      uncountedTerminatedPods: { failed: ['a', 'a', ''] },
    },
    { ...complete, completionTime: '2000-01-01T00:00:00Z' },
    { startTime: LONG_AGO, failed: 2, conditions: conditions('Suspended') },
    { startTime: '2002-01-01T00:00:00Z' },
    { startTime: '2000-01-01T00:00:00Z', conditions: [{ type: 'Suspended', status: 'False' }] },
    complete,
    { conditions: null, failed: 1, startTime: null, completionTime: '2002-01-01T00:00:00Z' },
  ];
  for (const status of statuses)
    api.note(JSON.stringify(status), digest(await api.quiet.patch(path, 'merge', { status })));
});

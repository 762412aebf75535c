// Steps on Jobs and CronJobs. Their pods run until a step ends them.
import { HOLD, somePolicy, template } from './templates.ts';

function jobSpec(random, app) {
  const { pick, chance } = random;
  const pod = template(app, 'one', 0, { restartPolicy: 'Never' });
  pod.metadata.annotations = { 'coracle/exit-after': 'never' };
  const isIndexed = chance(0.35);
  const rule = { action: 'FailJob', onExitCodes: { operator: 'In', values: [42] } };
  return {
    template: pod,
    parallelism: pick(1, 2, 2, 3),
    completions: isIndexed ? pick(2, 3) : pick(undefined, 1, 2, 4),
    // A second back-off would take twenty seconds of real time.
    backoffLimit: pick(0, 0, 1),
    suspend: chance(0.15),
    podFailurePolicy: chance(0.2) ? { rules: [rule] } : undefined,
    ttlSecondsAfterFinished: chance(0.15) ? 0 : undefined,
    ...(isIndexed && {
      completionMode: 'Indexed',
      ...pick({}, { successPolicy: { rules: [{ succeededCount: 1 }] } }, { backoffLimitPerIndex: 0, backoffLimit: 9 }),
    }),
  };
}

function podStep({ pick }, name) {
  const target = { kind: 'Pod', name, nth: pick(0, 1, 2, 3) };
  const ending = (code) => ({
    ...target,
    patch: { metadata: { annotations: { 'coracle/exit-after': '0s', 'coracle/exit-code': code } } },
  });
  return pick(ending('0'), ending('0'), ending('0'), ending('0'), ending(pick('1', '42')), { ...target, delete: {} });
}

export function jobSteps(random, name) {
  const { pick } = random;
  const target = { kind: 'Job', name };
  let spec;
  return () => {
    if (!spec) {
      spec = jobSpec(random, name);
      return { kind: 'Job', create: { metadata: { name }, spec } };
    }
    const roll = random.next();
    if (roll < 0.5) return podStep(random, name);
    if (roll < 0.65) return { ...target, patch: { spec: { suspend: random.chance(0.5) } } };
    // Which of several running indexes would be stopped is left to chance.
    if (roll < 0.77)
      return { ...target, patch: { spec: { parallelism: spec.completionMode ? pick(0, 3) : pick(0, 1, 2, 3) } } };
    if (roll < 0.83)
      return {
        ...target,
        patch: pick({ spec: { ttlSecondsAfterFinished: 0 } }, { metadata: { finalizers: pick([HOLD], null) } }),
      };
    spec = undefined;
    return { ...target, delete: somePolicy(random) };
  };
}

/** Only leap days are on the schedule, so a Job is due exactly when a step says that the last one was long ago. */
export function cronJobSteps(random) {
  const { pick, chance } = random;
  const target = { kind: 'CronJob', name: 'cron' };
  const settings = () => ({
    schedule: `0 ${pick(0, 6, 12)} 29 2 *`,
    concurrencyPolicy: pick('Allow', 'Forbid', 'Replace'),
    suspend: chance(0.25),
    successfulJobsHistoryLimit: pick(0, 1, 3),
    failedJobsHistoryLimit: pick(0, 1),
  });
  let exists = false;
  return () => {
    if (!exists) {
      exists = true;
      const spec = { ...jobSpec(random, 'cron'), backoffLimit: 0, ttlSecondsAfterFinished: undefined };
      return {
        kind: 'CronJob',
        create: { metadata: { name: 'cron' }, spec: { ...settings(), jobTemplate: { spec } } },
      };
    }
    const roll = random.next();
    if (roll < 0.3)
      return { ...target, subresource: 'status', patch: { status: { lastScheduleTime: '2021-01-01T00:00:00Z' } } };
    if (roll < 0.55) return { ...target, patch: { spec: Object.fromEntries(random.some(Object.entries(settings()))) } };
    if (roll < 0.82) return podStep(random, 'cron');
    if (roll < 0.92) return { kind: 'Job', name: 'cron', nth: pick(0, 1), delete: somePolicy(random) };
    exists = false;
    return { ...target, delete: somePolicy(random) };
  };
}

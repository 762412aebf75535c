import type { CronJob, CronJobSpec } from '../../api/generated/batch-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import { age } from '../../api/time.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { parseSchedule } from '../../rules/cron.ts';
import { isTimeZone } from '../../rules/time-zone.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';
import { validateCounts } from '../counts.ts';
import { hostnameWarnings } from '../name-warnings.ts';
import { defaultPodTemplate } from '../pod/defaults.ts';
import {
  containerColumns,
  selectorColumn,
  shownSelector,
  specAndStatus,
  statusOnly,
  templateWarnings,
} from '../workload.ts';
import { defaultFailurePolicy, scaleWarnings, validateJobSpec } from './job-spec.ts';

/** Its Jobs add eleven characters to its name, and theirs must fit in a label. */
const MAX_NAME = 52;

function validateSchedule(schedule: string, at: Check): void {
  try {
    parseSchedule(schedule);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    at.invalid(schedule, error.message);
  }
  if (schedule.includes('TZ')) at.invalid(schedule, 'cannot use TZ or CRON_TZ in schedule, use timeZone field instead');
}

function validateTimeZone(zone: string, at: Check): void {
  if (!zone) at.invalid(zone, 'timeZone must be nil or non-empty string');
  else if (zone.toLowerCase() === 'local') {
    at.invalid(zone, 'timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones');
  }
  if (zone && zone !== 'Local' && !isTimeZone(zone)) at.invalid(zone, `unknown time zone ${zone}`);
}

function validateSpec(spec: CronJobSpec, at: Check): void {
  const job = spec.jobTemplate.spec;
  const jobAt = at.field('jobTemplate.spec');
  if (at.field('schedule').present(spec.schedule)) validateSchedule(spec.schedule, at.field('schedule'));
  at.field('startingDeadlineSeconds').nonNegative(spec.startingDeadlineSeconds);
  if (spec.timeZone !== undefined) validateTimeZone(spec.timeZone, at.field('timeZone'));
  at.field('concurrencyPolicy').oneOf(spec.concurrencyPolicy, ['Allow', 'Forbid', 'Replace']);
  validateJobSpec(job, jobAt);
  if (job.selector) jobAt.field('selector').invalid(shownSelector(job.selector), '`selector` will be auto-generated');
  if (job.manualSelector) jobAt.field('manualSelector').notSupported(true, ['nil', 'false']);
  validateCounts(spec, at, ['successfulJobsHistoryLimit', 'failedJobsHistoryLimit']);
}

const templateOf = ({ spec }: CronJob) => spec.jobTemplate.spec.template;

export const cronJobs = defineResource<CronJob>({
  group: 'batch',
  version: 'v1',
  kind: 'CronJob',
  plural: 'cronjobs',
  shortNames: ['cj'],
  categories: ['all'],
  namespaced: true,
  defaults({ spec }, release) {
    spec.concurrencyPolicy ||= 'Allow';
    spec.suspend ??= false;
    spec.successfulJobsHistoryLimit ??= 3;
    spec.failedJobsHistoryLimit ??= 1;
    if (release.has.cronJobFailurePolicyDefaults) defaultFailurePolicy(spec.jobTemplate.spec);
    defaultPodTemplate(spec.jobTemplate.spec.template, release);
  },
  ...specAndStatus<CronJob>('batch.v1.CronJobSpec', {}),
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    validateSpec(spec, at.field('spec'));
    if (byteLength(metadata.name ?? '') > MAX_NAME) {
      at.field('metadata.name').invalid(metadata.name, `must be no more than ${MAX_NAME} characters`);
    }
  },
  validateUpdate({ metadata, spec }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    validateSpec(spec, at.field('spec'));
  },
  *warnings(cronJob, old, release) {
    if (!old) yield* hostnameWarnings(cronJob);
    if (cronJob.metadata.generation !== old?.metadata.generation) {
      yield* scaleWarnings(cronJob.spec.jobTemplate.spec, 'spec.jobTemplate.spec');
    }
    yield* templateWarnings(cronJob, old, templateOf(cronJob), release, 'spec.jobTemplate.spec.template.');
  },
  columns: [
    nameColumn,
    { name: 'Schedule', cell: ({ spec }) => spec.schedule },
    { name: 'Timezone', cell: ({ spec }) => orNone(spec.timeZone) },
    { name: 'Suspend', type: 'boolean', cell: ({ spec }) => (spec.suspend ? 'True' : 'False') },
    { name: 'Active', type: 'integer', cell: ({ status }) => status.active?.length ?? 0 },
    {
      name: 'Last Schedule',
      cell: ({ status }, now) => orNone(status.lastScheduleTime && age(status.lastScheduleTime, now)),
    },
    ageColumn,
    ...containerColumns(templateOf),
    selectorColumn(({ spec }) => spec.jobTemplate.spec.selector),
  ],
  subresources: { status: { ...statusOnly, validateUpdate() {} } },
});

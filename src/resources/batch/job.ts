import type { Job, JobSpec } from '../../api/generated/batch-v1.ts';
import type { PodTemplateSpec } from '../../api/generated/core-v1.ts';
import { goMap, goValue } from '../../api/go-value.ts';
import { matchesSelector } from '../../api/label-selector.ts';
import type { ObjectMeta } from '../../api/object.ts';
import type { Release } from '../../api/release.ts';
import { noteEmpty, sentEmpty } from '../../api/sent-empty.ts';
import { humanDuration } from '../../api/time.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateLabelSelector, validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { sameMeaning } from '../generation.ts';
import { hostnameWarnings } from '../name-warnings.ts';
import { defaultPodTemplate } from '../pod/defaults.ts';
import {
  containerColumns,
  isUsableSelector,
  selectorColumn,
  shownSelector,
  specAndStatus,
  statusSubresource,
  templateWarnings,
  validateTemplateLabels,
} from '../workload.ts';
import { defaultFailurePolicy, scaleWarnings, validateJobSpec } from './job-spec.ts';
import { hasCondition, validateJobStatus } from './job-status.ts';

const UID_LABEL = 'batch.kubernetes.io/controller-uid';

const hooks = specAndStatus<Job>('batch.v1.JobSpec', {});

const identityLabels = ({ metadata: { uid = '', name = '' } }: Job): Record<string, string> => ({
  'controller-uid': uid,
  'job-name': name,
  [UID_LABEL]: uid,
  'batch.kubernetes.io/job-name': name,
});

/**
 * Upstream gives a Job without labels its template's own map, so the labels that are generated later reach both. The
 * note says that the two are one. A Job whose name is generated is copied in between, which parts them.
 */
function inheritLabels(metadata: ObjectMeta, template: ObjectMeta): void {
  if (metadata.labels || !(template.labels ?? sentEmpty(template, 'labels'))) return;
  metadata.labels = template.labels;
  noteEmpty(metadata, 'labels', metadata.name ? {} : undefined);
}

function defaults({ metadata, spec }: Job, release: Release): void {
  if (spec.parallelism === undefined) spec.completions ??= 1;
  spec.parallelism ??= 1;
  spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1;
  inheritLabels(metadata, spec.template.metadata);
  spec.completionMode ??= 'NonIndexed';
  spec.suspend ??= false;
  if (release.gates.JobPodReplacementPolicy)
    spec.podReplacementPolicy ??= spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed';
  spec.manualSelector ??= false;
  defaultFailurePolicy(spec);
  defaultPodTemplate(spec.template, release);
}

function generateSelector(draft: Job): void {
  const { metadata, spec } = draft;
  spec.template.metadata.labels = { ...identityLabels(draft), ...spec.template.metadata.labels };
  spec.selector = { ...spec.selector, matchLabels: { [UID_LABEL]: metadata.uid ?? '', ...spec.selector?.matchLabels } };
}

function validateGeneratedSelector(job: Job, at: Check, old: Job | undefined): void {
  const { selector, template, manualSelector } = job.spec;
  if (manualSelector || !selector) return;
  const { labels } = template.metadata;
  // A Job that was made without the prefixed labels cannot be given them later.
  const prefixed = !old || old.spec.template.metadata.labels?.[UID_LABEL] !== undefined;
  const expected = Object.fromEntries(Object.entries(identityLabels(job)).slice(0, prefixed ? 4 : 2));
  for (const [key, value] of Object.entries(expected)) {
    const entry = at.field('template.metadata.labels').item(key);
    if (labels?.[key] === undefined) entry.required(`must be '${value}'`);
    else if (labels[key] !== value) entry.invalid(goMap(labels), `must be '${value}'`);
  }
  if (isUsableSelector(selector) && !matchesSelector(selector, expected)) {
    at.field('selector').invalid(shownSelector(selector), '`selector` not auto-generated');
  }
}

function validateSpec(spec: JobSpec, at: Check): void {
  validateJobSpec(spec, at);
  if (spec.selector) validateLabelSelector(spec.selector, at.field('selector'));
  else at.field('selector').required();
  if (isUsableSelector(spec.selector)) validateTemplateLabels(spec.selector, spec.template, at.field('template'));
}

function validateJob(job: Job, at: Check, old?: Job): void {
  const { metadata, spec } = job;
  validateMetadata(metadata, at, dnsSubdomain, true);
  validateGeneratedSelector(job, at.field('spec'), old);
  validateSpec(spec, at.field('spec'));
  if (spec.completionMode !== 'Indexed' || !spec.completions || spec.completions < 0) return;
  const hostname = `${metadata.name ?? ''}-${spec.completions - 1}`;
  if (dnsLabel(hostname).length) {
    at.field('metadata.name').invalid(
      metadata.name ?? '',
      `will not able to create pod with invalid DNS label: ${hostname}`,
    );
  }
}

/** The old template with the changes that are allowed until a suspended Job first starts: where its pods may go. */
function rescheduled(
  old: PodTemplateSpec,
  { metadata: { labels, annotations }, spec }: PodTemplateSpec,
): PodTemplateSpec {
  const { nodeSelector, tolerations, schedulingGates } = spec;
  const merged = { ...old.spec.affinity, nodeAffinity: spec.affinity?.nodeAffinity };
  const affinity = spec.affinity || merged.podAffinity || merged.podAntiAffinity ? merged : undefined;
  return {
    metadata: { ...old.metadata, labels, annotations },
    spec: { ...old.spec, affinity, nodeSelector, tolerations, schedulingGates },
  };
}

function validateSpecChanges({ spec }: Job, { spec: old, status }: Job, at: Check): void {
  const { completions, template } = spec;
  const frozen = (field: keyof JobSpec, messageId?: string): void =>
    at.field(field).immutable(spec[field], old[field], messageId && goValue(messageId, spec[field]));
  if (spec.completionMode !== 'Indexed') frozen('completions');
  else if (completions !== undefined && completions !== old.completions && completions !== spec.parallelism) {
    at.field('completions').invalid(completions, 'can only be modified in tandem with spec.parallelism');
  }
  frozen('selector', 'meta.v1.LabelSelector');
  const allowed = old.suspend && !status.startTime ? rescheduled(old.template, template) : old.template;
  if (!sameMeaning('core.v1.PodTemplateSpec', template, allowed)) {
    at.field('template').invalid(goValue('core.v1.PodTemplateSpec', template), 'field is immutable');
  }
  frozen('completionMode');
  frozen('podFailurePolicy', 'batch.v1.PodFailurePolicy');
  frozen('backoffLimitPerIndex');
  frozen('managedBy');
  frozen('successPolicy', 'batch.v1.SuccessPolicy');
}

function statusLabel(job: Job, { has }: Release): string {
  const first = (...types: string[]): string | undefined => types.find((type) => hasCondition(job, type));
  const ongoing = job.metadata.deletionTimestamp
    ? 'Terminating'
    : first('Suspended', 'FailureTarget', ...(has.jobSuccessInColumn ? ['SuccessCriteriaMet'] : []));
  return first('Complete', 'Failed') ?? ongoing ?? 'Running';
}

function completionsLabel({ spec: { completions, parallelism = 0 }, status: { succeeded = 0 } }: Job): string {
  return `${succeeded}/${completions ?? (parallelism > 1 ? `1 of ${parallelism}` : 1)}`;
}

function duration({ status: { startTime, completionTime } }: Job, now: number): string {
  return startTime ? humanDuration((completionTime ? Date.parse(completionTime) : now) - Date.parse(startTime)) : '';
}

export const jobs = defineResource<Job>({
  group: 'batch',
  version: 'v1',
  kind: 'Job',
  plural: 'jobs',
  categories: ['all'],
  namespaced: true,
  defaults,
  lacksDefaults: ({ metadata, spec }) => !metadata.labels && Boolean(spec.template.metadata.labels),
  ...hooks,
  prepareCreate(draft, context) {
    const { metadata, spec } = draft;
    const { metadata: template } = spec.template;
    const inherits = sentEmpty(metadata, 'labels') && (template.labels ?? sentEmpty(template, 'labels'));
    // An update is refused instead, since the field is immutable.
    if (!context.release.gates.JobManagedBy) spec.managedBy = undefined;
    if (!spec.manualSelector) generateSelector(draft);
    if (inherits) metadata.labels = spec.template.metadata.labels;
    hooks.prepareCreate(draft, context);
  },
  validate: (job, at) => validateJob(job, at),
  validateUpdate(job, old, at) {
    validateJob(job, at, old);
    validateMetadataUpdate(job.metadata, old.metadata, at);
    validateSpec(job.spec, at.field('spec'));
    validateSpecChanges(job, old, at.field('spec'));
  },
  *warnings(job, old, release) {
    if (!old) yield* hostnameWarnings(job);
    if (job.metadata.generation !== old?.metadata.generation) yield* scaleWarnings(job.spec, 'spec');
    yield* templateWarnings(job, old, job.spec.template, release);
  },
  defaultPropagation: 'Orphan',
  defaultPropagationWarning:
    'child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning',
  varying: (release) => ({
    columns: [
      nameColumn,
      { name: 'Status', cell: (job) => statusLabel(job, release) },
      { name: 'Completions', cell: completionsLabel },
      { name: 'Duration', cell: duration },
      ageColumn,
      ...containerColumns<Job>(({ spec }) => spec.template),
      selectorColumn(({ spec }) => spec.selector),
    ],
  }),
  selectableFields: { 'status.successful': ({ status }) => String(status.succeeded ?? 0) },
  unknownFieldMessage: (field) => `field label "${field}" not supported for Job`,
  subresources: { status: statusSubresource(validateJobStatus) },
});

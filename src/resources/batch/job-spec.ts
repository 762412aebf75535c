// The rules for a Job's spec that also hold for the template of a CronJob.
import type { JobSpec } from '../../api/generated/batch-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, patternMessage } from '../../api/validation/formats.ts';
import { validateCounts } from '../counts.ts';
import { validatePodTemplate } from '../pod/template.ts';
import { validateJobPolicies } from './job-policies.ts';

/** Above this many indexes, the lists of them in the status could grow too large unless failures are bounded. */
const MANY = 100_000;
const BOUND_WHEN_MANY = 10_000;
const PATH_PATTERN = "[A-Za-z0-9/\\-._~%!$&'()*+,;=:]+";

function validateManagedBy(name: string, at: Check): void {
  const slash = name.indexOf('/');
  const domain = name.slice(0, slash);
  const path = name.slice(slash + 1);
  if (!name) at.required();
  else if (slash < 1 || !path) at.invalid(name, 'must be a domain-prefixed path (such as "acme.io/foo")');
  else {
    at.format(domain, dnsSubdomain);
    if (!/^[-\w/.~%!$&'()*+,;=:]+$/.test(path)) at.invalid(path, patternMessage('Invalid path', PATH_PATTERN));
  }
  if (byteLength(name) > 63) at.tooLong(63);
}

function validateIndexed(
  { completions, parallelism = 0, maxFailedIndexes, backoffLimitPerIndex }: JobSpec,
  at: Check,
): void {
  const failedAt = at.field('maxFailedIndexes');
  const parallelismAt = at.field('parallelism');
  const when = 'when completion mode is Indexed';
  if (completions === undefined) at.field('completions').required(when);
  if (parallelism > MANY) parallelismAt.invalid(parallelism, `must be less than or equal to ${MANY} ${when}`);
  if (maxFailedIndexes !== undefined && maxFailedIndexes > (completions ?? maxFailedIndexes)) {
    failedAt.invalid(maxFailedIndexes, 'must be less than or equal to completions');
  }
  if ((maxFailedIndexes ?? 0) > MANY) failedAt.invalid(maxFailedIndexes, `must be less than or equal to ${MANY}`);
  if ((completions ?? 0) <= MANY || backoffLimitPerIndex === undefined) return;
  const bounded = `must be less than or equal to ${BOUND_WHEN_MANY} when completions are above ${MANY} and used with backoff limit per index`;
  if (maxFailedIndexes === undefined) failedAt.required(`must be specified when completions is above ${MANY}`);
  if (parallelism > BOUND_WHEN_MANY) parallelismAt.invalid(parallelism, bounded);
  if ((maxFailedIndexes ?? 0) > BOUND_WHEN_MANY) failedAt.invalid(maxFailedIndexes, bounded);
}

export function validateJobSpec(spec: JobSpec, at: Check): void {
  const { completionMode, managedBy, template } = spec;
  const perIndex = ['backoffLimitPerIndex', 'maxFailedIndexes'] as const;
  validateCounts(spec, at, [
    'parallelism',
    'completions',
    'activeDeadlineSeconds',
    'backoffLimit',
    'ttlSecondsAfterFinished',
    ...perIndex,
  ]);
  if (spec.maxFailedIndexes !== undefined && spec.backoffLimitPerIndex === undefined) {
    at.field('backoffLimitPerIndex').required('when maxFailedIndexes is specified');
  }
  if (managedBy !== undefined) validateManagedBy(managedBy, at.field('managedBy'));
  if (completionMode !== undefined) at.field('completionMode').oneOf(completionMode, ['NonIndexed', 'Indexed']);
  if (completionMode === 'Indexed') validateIndexed(spec, at);
  for (const field of (completionMode ?? 'NonIndexed') === 'NonIndexed' ? perIndex : []) {
    if (spec[field] !== undefined) at.field(field).invalid(spec[field], 'requires indexed completion mode');
  }
  validateJobPolicies(spec, at);
  validatePodTemplate(template, at.field('template'));
  const { restartPolicy } = template.spec;
  const policyAt = at.field('template.spec.restartPolicy');
  // `Always` is the default, so it most likely means that the field was left out.
  if (restartPolicy === 'Always') policyAt.required('valid values: "OnFailure", "Never"');
  else if (restartPolicy === 'OnFailure' && spec.podFailurePolicy) {
    policyAt.invalid(restartPolicy, 'only "Never" is supported when podFailurePolicy is specified');
  } else policyAt.oneOf(restartPolicy, ['OnFailure', 'Never']);
}

export function defaultFailurePolicy({ podFailurePolicy }: JobSpec): void {
  for (const { onPodConditions = [] } of podFailurePolicy?.rules ?? []) {
    for (const pattern of onPodConditions) pattern.status ||= 'True';
  }
}

export function scaleWarnings({ completionMode, completions = 0, parallelism = 0 }: JobSpec, path: string): string[] {
  if (completionMode !== 'Indexed' || completions <= MANY || parallelism <= BOUND_WHEN_MANY) return [];
  const subject = 'In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4';
  return [
    `${path}: ${subject}, Kubernetes might not be able to track completedIndexes when a big number of indexes fail`,
  ];
}

import type {
  JobSpec,
  PodFailurePolicyOnExitCodesRequirement,
  PodFailurePolicyRule,
} from '../../api/generated/batch-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { qualifiedName } from '../../api/validation/formats.ts';
import { perObject } from '../../base/lazy.ts';
import { parseIndexes } from './indexes.ts';

const MAX_RULES = 20;
const ACTIONS = ['Count', 'FailIndex', 'FailJob', 'Ignore'];

export const invalidWithoutValue = (at: Check, why: string): void =>
  at.report('FieldValueInvalid', 'Invalid value', why);

function validateChoice(value: string, choices: string[], at: Check): void {
  if (at.present(value, undefined, `valid values: [${choices.map((choice) => `"${choice}"`).join(' ')}]`))
    at.oneOf(value, choices);
}

const containerNamesOf = perObject(
  ({ spec }: JobSpec['template']) =>
    new Set([...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(({ name }) => name)),
);

function validateExitCodes(
  requirement: PodFailurePolicyOnExitCodesRequirement,
  { template }: JobSpec,
  at: Check,
): void {
  const { operator, containerName, values } = requirement;
  const list = at.field('values');
  validateChoice(operator, ['In', 'NotIn'], at.field('operator'));
  if (containerName !== undefined && !containerNamesOf(template).has(containerName)) {
    at.field('containerName').invalid(
      containerName,
      'must be one of the container or initContainer names in the pod template',
    );
  }
  if (!values?.length) {
    list.invalid(values, 'at least one value is required');
    return;
  }
  if (values.length > 255) list.tooMany(values.length, 255);
  const seen = new Set<number>();
  list.each(values, (code, item) => {
    if (operator === 'In' && code === 0) item.invalid(code, 'must not be 0 for the In operator');
    item.unique(code, seen);
  });
  if (values.some((code, index) => code < (values[index - 1] ?? code))) list.invalid(values, 'must be ordered');
}

function validateFailureRule(
  { action, onExitCodes, onPodConditions }: PodFailurePolicyRule,
  spec: JobSpec,
  at: Check,
): void {
  if (action === 'FailIndex' && spec.backoffLimitPerIndex === undefined) {
    at.field('action').invalid(action, 'requires the backoffLimitPerIndex to be set');
  } else validateChoice(action, ACTIONS, at.field('action'));
  if (onExitCodes) validateExitCodes(onExitCodes, spec, at.field('onExitCodes'));
  const patterns = at.field('onPodConditions');
  if (onPodConditions && onPodConditions.length > MAX_RULES) patterns.tooMany(onPodConditions.length, MAX_RULES);
  patterns.each(onPodConditions, ({ type, status }, pattern) => {
    pattern.field('type').format(type, qualifiedName);
    validateChoice(status, ['False', 'True', 'Unknown'], pattern.field('status'));
  });
  if (onExitCodes && onPodConditions)
    invalidWithoutValue(at, 'specifying both OnExitCodes and OnPodConditions is not supported');
  if (!onExitCodes && !onPodConditions)
    invalidWithoutValue(at, 'specifying one of OnExitCodes and OnPodConditions is required');
}

function validateSuccessPolicy({ successPolicy, completions = 0 }: JobSpec, list: Check): void {
  const rules = successPolicy?.rules ?? [];
  if (!rules.length) list.required('at least one rules must be specified when the successPolicy is specified');
  if (rules.length > MAX_RULES) list.tooMany(rules.length, MAX_RULES);
  list.each(rules, ({ succeededIndexes: text, succeededCount: count }, at) => {
    if (text === undefined && count === undefined)
      at.required('at least one of succeededCount or succeededIndexes must be specified');
    if (text && text.length > 65_536) at.field('succeededIndexes').tooLong(65_536);
    const indexes = parseIndexes(text ?? '', completions);
    if (typeof indexes === 'string')
      at.field('succeededIndexes').invalid(text, `error parsing succeededIndexes: ${indexes}`);
    if (count === undefined) return;
    const total = typeof indexes === 'string' ? 0 : indexes.reduce((sum, [first, last]) => sum + last - first + 1, 0);
    const refuse = (bound: string): void =>
      at.field('succeededCount').invalid(count, `must be less than or equal to ${bound}`);
    at.field('succeededCount').nonNegative(count);
    if (count > completions) refuse(`${completions} (the number of specified completions)`);
    if (text !== undefined && count > total)
      refuse(`${total} (the number of indexes in the specified succeededIndexes field)`);
  });
}

export function validateJobPolicies(spec: JobSpec, at: Check): void {
  const { podFailurePolicy, successPolicy, podReplacementPolicy } = spec;
  const rules = podFailurePolicy?.rules ?? [];
  const list = at.field('podFailurePolicy.rules');
  if (rules.length > MAX_RULES) list.tooMany(rules.length, MAX_RULES);
  list.each(rules, (rule, item) => validateFailureRule(rule, spec, item));
  if (successPolicy && spec.completionMode !== 'Indexed') {
    at.field('successPolicy').invalid(
      goValue('batch.v1.SuccessPolicy', successPolicy),
      'requires indexed completion mode',
    );
  } else if (successPolicy) validateSuccessPolicy(spec, at.field('successPolicy.rules'));
  if (podReplacementPolicy === undefined) return;
  at.field('podReplacementPolicy').oneOf(
    podReplacementPolicy,
    podFailurePolicy ? ['Failed'] : ['Failed', 'TerminatingOrFailed'],
  );
}

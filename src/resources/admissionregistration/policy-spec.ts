import type {
  AuditAnnotation,
  ParamKind,
  ValidatingAdmissionPolicy,
  Validation,
  Variable,
} from '../../api/generated/admissionregistration-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import { goValue } from '../../api/go-value.ts';
import { splitApiVersion } from '../../api/object.ts';
import type { Check } from '../../api/validation/check.ts';
import { dns1035Label, dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import type { Scope } from '../../cel/admission.ts';
import { type TaskContext, validationTask } from '../../registry/tasks/task.ts';
import { validateExpression, validateMatchConditions } from './expressions.ts';
import { FAILURE_POLICIES, joined, validateMatchResources } from './rules.ts';

export type PolicySubjects = Pick<
  ValidatingAdmissionPolicy['spec'],
  'failurePolicy' | 'paramKind' | 'matchConstraints'
>;

const MAX_ANNOTATIONS = 20;
const MAX_VALUE_EXPRESSION = 5 * 1024;
const RESERVED =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

function validateParamKind({ apiVersion, kind }: ParamKind, at: Check): void {
  const versionAt = at.field('apiVersion');
  if (versionAt.present(apiVersion)) {
    const { group, version } = splitApiVersion(apiVersion);
    if (apiVersion.split('/').length > 2)
      versionAt.invalid(apiVersion, `unexpected GroupVersion string: ${apiVersion}`);
    else {
      if (group) versionAt.format(group, joined(dnsSubdomain));
      if (version) versionAt.format(version, joined(dns1035Label));
      else versionAt.invalid(apiVersion, 'version must be specified');
    }
  }
  at.field('kind').present(kind, (text) =>
    joined(dns1035Label)(text.toLowerCase()).map(
      (problem) => `may have mixed case, but should otherwise match: ${problem}`,
    ),
  );
}

export function validateVariable({ name, expression }: Variable, scope: Scope, at: Check): void {
  scope.declareVariables();
  if (!name.trim()) at.field('name').required('name is not specified');
  else if (!/^[a-z_]\w*$/i.test(name) || RESERVED.test(name))
    at.field('name').invalid(name, 'must be a valid CEL identifier');
  if (!expression.trim()) at.field('expression').required('expression is not specified');
  else validateExpression(scope.define(name, expression), at.field('expression'));
}

function validateValidation(
  { expression, message, messageExpression, reason }: Validation,
  scope: Scope,
  at: Check,
): void {
  if (!expression.trim()) at.field('expression').required('expression is not specified');
  else validateExpression(scope.compile(expression, 'condition'), at.field('expression'));
  if (messageExpression?.trim())
    validateExpression(scope.compile(messageExpression, 'message'), at.field('messageExpression'));
  else if (messageExpression)
    at.field('messageExpression').invalid(messageExpression, 'must be non-empty if specified');
  if (message && !message.trim()) at.field('message').invalid(message, 'must be non-empty if specified');
  else if (message && /[\n\r]/.test(message.trim()))
    at.field('message').invalid(message, 'must not contain line breaks');
  if (reason !== undefined) at.field('reason').oneOf(reason, ['Forbidden', 'Invalid', 'RequestEntityTooLarge']);
}

function validateAnnotations(
  annotations: AuditAnnotation[],
  policy: string | undefined,
  scope: Scope,
  list: Check,
): void {
  if (annotations.length > MAX_ANNOTATIONS) {
    const shown = goValue('admissionregistration.v1.AuditAnnotation', annotations);
    list.invalid(shown, `must not have more than ${MAX_ANNOTATIONS} auditAnnotations`);
  }
  const keys = new Set<string>();
  list.each(annotations, ({ key, valueExpression }, item) => {
    if (policy) item.field('key').format(`${policy}/${key}`, qualifiedName);
    else item.field('key').invalid(key, 'requires metadata.name be non-empty');
    const source = valueExpression.trim();
    const at = item.field('valueExpression');
    if (!source) at.required('valueExpression is not specified');
    else if (byteLength(source) > MAX_VALUE_EXPRESSION)
      at.required(`must not exceed ${MAX_VALUE_EXPRESSION} bytes in length`);
    else validateExpression({ ...scope.compile(source, 'annotation'), source: valueExpression }, at);
    item.field('key').unique(key, keys);
  });
}

/** What policies of both kinds say of the requests and parameters that they are about. */
export function validateSubjects({ failurePolicy, paramKind, matchConstraints }: PolicySubjects, at: Check): void {
  at.field('failurePolicy').oneOf(failurePolicy, FAILURE_POLICIES);
  if (paramKind) validateParamKind(paramKind, at.field('paramKind'));
  if (matchConstraints) {
    validateMatchResources(matchConstraints, at.field('matchConstraints'));
    if (!matchConstraints.resourceRules?.length) at.field('matchConstraints.resourceRules').required();
  } else at.field('matchConstraints').required();
}

export async function validatePolicySpec(
  policy: ValidatingAdmissionPolicy,
  at: Check,
  context: TaskContext,
): Promise<void> {
  const { spec } = policy;
  validateSubjects(spec, at);
  await validateMatchConditions(spec.matchConditions, Boolean(spec.paramKind), at.field('matchConditions'), context);
  await policySources.validate(policy, at, context);
}

export const policySources = validationTask<ValidatingAdmissionPolicy>('policy sources', async () => {
  const cel = await import('../../cel/admission.ts');
  return ({ metadata, spec }, at, _, release) => {
    const { paramKind, validations = [], auditAnnotations = [] } = spec;
    const scope = new cel.Scope({ params: Boolean(paramKind), release });
    at.field('variables').each(spec.variables, (variable, item) => validateVariable(variable, scope, item));
    for (const field of validations.length || auditAnnotations.length ? [] : ['validations', 'auditAnnotations']) {
      at.field(field).required('validations or auditAnnotations must contain at least one item');
    }
    at.field('validations').each(validations, (validation, item) => validateValidation(validation, scope, item));
    validateAnnotations(auditAnnotations, metadata.name, scope, at.field('auditAnnotations'));
  };
});

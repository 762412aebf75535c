import type { ValidatingAdmissionPolicySpec } from '../../api/generated/admissionregistration-v1.ts';
import { perObject } from '../../base/lazy.ts';
import {
  type Authorize,
  conditionsHold,
  Evaluation,
  type Facts,
  type Inputs,
  OUT_OF_BUDGET,
  Scope,
  usableMessage,
} from '../../cel/admission.ts';
import type { Task } from '../../registry/tasks/task.ts';

export interface PolicyFailure {
  message: string;
  reason?: string;
  /** It denies the request, whatever the binding's actions are. */
  unconditional?: boolean;
  /** Which of the validations it is about. */
  index?: number;
}

interface Verdict {
  objections: PolicyFailure[];
  /** For the audit log. */
  notes?: [key: string, value: string][];
}

const MAX_NOTE = 10 * 1024;

const compiled = perObject((spec: ValidatingAdmissionPolicySpec) => {
  const scope = new Scope({ params: Boolean(spec.paramKind) });
  for (const { name, expression } of spec.variables ?? []) scope.define(name, expression);
  return {
    scope,
    conditions: (spec.matchConditions ?? []).map(({ expression }) => scope.compile(expression, 'condition')),
    validations: (spec.validations ?? []).map(({ expression, message, messageExpression, reason }) => ({
      test: scope.compile(expression, 'condition'),
      wording: messageExpression ? scope.compile(messageExpression, 'message') : undefined,
      fallback: message?.trim() || `failed expression: ${expression.trim()}`,
      reason,
    })),
    annotations: (spec.auditAnnotations ?? []).map(({ key, valueExpression }) => ({
      key,
      expression: scope.compile(valueExpression, 'annotation'),
    })),
  };
});

/** What a policy has against a request, given one set of parameters. */
function judge(spec: ValidatingAdmissionPolicySpec, inputs: Inputs, namespaceObject: unknown): Verdict {
  const { scope, conditions, validations, annotations } = compiled(spec);
  const failed = (message: string | undefined, unconditional = false): PolicyFailure[] =>
    message === undefined || spec.failurePolicy === 'Ignore' ? [] : [{ message, unconditional }];
  const applies = !conditions.length || conditionsHold(scope, conditions, inputs);
  if (applies !== true) return { objections: applies ? failed(applies) : [] };

  const all = { ...inputs, json: { ...inputs.json, namespaceObject } };
  const evaluation = new Evaluation(scope, all);
  const outcomes = validations.map(({ test }) => evaluation.evaluate(test));
  if (evaluation.exhausted) return { objections: failed(OUT_OF_BUDGET) };
  const objections = validations.flatMap<PolicyFailure>(({ wording, fallback, reason }, index) => {
    const { value, error } = outcomes[index] ?? {};
    if (value === true || error !== undefined) return failed(error).map((objection) => ({ ...objection, index }));
    return { message: (wording && usableMessage(evaluation.evaluate(wording))) ?? fallback, reason, index };
  });
  if (evaluation.exhausted) return { objections: failed(`failed messageExpression: ${OUT_OF_BUDGET}`) };
  if (!annotations.length) return { objections };

  const auditing = new Evaluation(scope, all);
  const notes: Verdict['notes'] = [];
  for (const { key, expression } of annotations) {
    const { value, error } = auditing.evaluate(expression);
    objections.push(...failed(error, true));
    const text = typeof value === 'string' && value.trim();
    if (text) notes.push([key, Buffer.from(text).toString('utf8', 0, MAX_NOTE)]);
  }
  return auditing.exhausted ? { objections: failed(OUT_OF_BUDGET) } : { objections, notes };
}

export const policyEvaluation: Task<
  [ValidatingAdmissionPolicySpec, Facts, namespaceObject: unknown],
  Verdict,
  Authorize
> = {
  name: 'policy',
  load:
    async () =>
    ([spec, facts, namespaceObject], authorize) =>
      judge(spec, { ...facts, authorize }, namespaceObject),
};

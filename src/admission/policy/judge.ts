import type { ValidatingAdmissionPolicySpec } from '../../api/generated/admissionregistration-v1.ts';
import { perObject } from '../../base/lazy.ts';
import { conditionsHold, Evaluation, type Inputs, OUT_OF_BUDGET, Scope, usableMessage } from '../../cel/admission.ts';

export interface Objection {
  message: string;
  reason?: string;
  /** It denies the request, whatever the binding's actions are. */
  unconditional?: boolean;
}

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
    annotations: (spec.auditAnnotations ?? []).map(({ valueExpression }) =>
      scope.compile(valueExpression, 'annotation'),
    ),
  };
});

/** What a policy has against a request, given one set of parameters. */
export function judge(spec: ValidatingAdmissionPolicySpec, inputs: Inputs, namespaceObject: unknown): Objection[] {
  const { scope, conditions, validations, annotations } = compiled(spec);
  const failed = (message: string | undefined, unconditional = false): Objection[] =>
    message === undefined || spec.failurePolicy === 'Ignore' ? [] : [{ message, unconditional }];
  const applies = !conditions.length || conditionsHold(scope, conditions, inputs);
  if (applies !== true) return applies ? failed(applies) : [];

  const all = { ...inputs, json: { ...inputs.json, namespaceObject } };
  const evaluation = new Evaluation(scope, all);
  const outcomes = validations.map(({ test }) => evaluation.evaluate(test));
  if (evaluation.exhausted) return failed(OUT_OF_BUDGET);
  const objections = validations.flatMap(({ wording, fallback, reason }, index) => {
    const { value, error } = outcomes[index] ?? {};
    if (value === true || error !== undefined) return failed(error);
    return { message: (wording && usableMessage(evaluation.evaluate(wording))) ?? fallback, reason };
  });
  if (evaluation.exhausted) return failed(`failed messageExpression: ${OUT_OF_BUDGET}`);
  if (!annotations.length) return objections;

  const auditing = new Evaluation(scope, all);
  const errors = annotations.flatMap((annotation) => failed(auditing.evaluate(annotation).error, true));
  return auditing.exhausted ? failed(OUT_OF_BUDGET) : [...objections, ...errors];
}

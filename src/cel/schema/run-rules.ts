import { hasRules, isEmbedded, itemsOf, rulesOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import type { ValidationRule } from '../../api/generated/apiextensions-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { Check } from '../../api/validation/check.ts';
import { isObject, own } from '../../base/json.ts';
import { lazy } from '../../base/lazy.ts';
import { trimSpace } from '../library/strings.ts';
import { usableMessage } from '../messages.ts';
import type { Budget } from '../meter.ts';
import type { Outcome } from '../program.ts';
import type { Variables } from '../steps.ts';
import { NONE, Optional } from '../values.ts';
import { type CompiledRule, compileRule, SELF_TYPE } from './compile-rule.ts';
import { declaredType } from './declared-types.ts';
import { followFieldPath } from './field-path.ts';
import { itemKey, typedValue } from './typed-values.ts';
import { isUnchanged } from './unchanged.ts';

const NO_FURTHER = 'no further validation rules will be run';

/** One object's validation. The budget goes negative to end it. */
export interface Run extends Budget {
  ratchets: boolean;
  warn?(text: string): void;
}

/** A value and what it was before. */
export interface Subject {
  value: unknown;
  old: unknown;
  /** Whether the value is as it was or, if it cannot be matched with an old one, whether what holds it is. */
  unchanged(): boolean;
}

const nameOf = ({ message, rule }: ValidationRule): string => trimSpace(message || rule);

/** Why a rule gave no verdict. One that cost too much ends the run. */
function evaluationProblem({ error, tooCostly }: Outcome, rule: ValidationRule, run: Run): string | undefined {
  if (run.remaining < 0) return `validation failed due to running out of cost budget, ${NO_FURTHER}`;
  if (error === undefined) return undefined;
  if (tooCostly) {
    run.remaining = -1;
    return `'${error}': ${NO_FURTHER} due to call cost exceeds limit for rule: ${nameOf(rule)}`;
  }
  if (!error.startsWith('no such overload')) return `${error} evaluating rule: ${nameOf(rule)}`;
  return `'${error}': call arguments did not match a supported operator, function or macro signature for rule: ${nameOf(rule)}`;
}

function messageOverrun(
  { tooCostly }: Outcome,
  { messageExpression = '' }: ValidationRule,
  run: Run,
): string | undefined {
  if (run.remaining < 0) return `messageExpression evaluation failed due to running out of cost budget, ${NO_FURTHER}`;
  if (!tooCostly) return undefined;
  run.remaining = -1;
  return `${NO_FURTHER} due to call cost exceeds limit for messageExpression: ${quote(messageExpression)}`;
}

function reportFailure({ reason }: ValidationRule, type: string, message: string, at: Check): void {
  if (reason === 'FieldValueForbidden') at.forbidden(message);
  else if (reason === 'FieldValueRequired') at.required(message);
  else if (reason === 'FieldValueDuplicate') at.duplicate(type);
  else at.invalid(type, message);
}

/** A schema that has rules in or below it. */
export class RuleNode {
  readonly #rules: CompiledRule[];
  readonly #properties: [string, () => RuleNode][];
  readonly #member: (() => RuleNode) | undefined;

  constructor(
    readonly schema: Schema,
    readonly resource = isEmbedded(schema),
  ) {
    const self = rulesOf(schema).length ? declaredType(schema, resource, SELF_TYPE) : undefined;
    this.#rules = self ? rulesOf(schema).map((rule) => compileRule(rule, self)) : [];
    this.#properties = Object.entries(schema.properties ?? {})
      .filter(([, child]) => hasRules(child))
      .map(([name, child]) => [name, lazy(() => new RuleNode(child))]);
    const member = itemsOf(schema) ?? valuesOf(schema);
    this.#member = member && hasRules(member) ? lazy(() => new RuleNode(member)) : undefined;
  }

  validate(subject: Subject, at: Check, run: Run): void {
    const { value, old } = subject;
    if (value == null || run.remaining < 0) return;
    this.#applyRules(subject, at, run);
    const descend = (node: RuleNode, member: unknown, before: unknown, position: Check): void => {
      const unchanged = before === undefined ? subject.unchanged : lazy(() => isUnchanged(node.schema, member, before));
      node.validate({ value: member, old: before, unchanged }, position, run);
    };
    const member = this.#member;
    if (Array.isArray(value) && member) {
      const keyed = this.schema['x-kubernetes-list-type'] === 'map' && Array.isArray(old);
      const previous = keyed
        ? new Map(old.filter(isObject).map((item) => [itemKey(item, this.schema), item]))
        : undefined;
      at.each(value, (item, position) => {
        descend(member(), item, isObject(item) ? previous?.get(itemKey(item, this.schema)) : undefined, position);
      });
    } else if (isObject(value)) {
      const previous = isObject(old) ? old : undefined;
      if (member) for (const key of Object.keys(value)) descend(member(), value[key], own(previous, key), at.item(key));
      for (const [name, node] of this.#properties) {
        if (own(value, name) != null) descend(node(), value[name], own(previous, name), at.field(name));
      }
    }
  }

  #applyRules(subject: Subject, at: Check, run: Run): void {
    if (!this.#rules.length) return;
    const { value, old } = subject;
    const self = lazy(() => typedValue(value, this.schema, this.resource));
    const oldSelf = lazy(() => (old == null ? undefined : typedValue(old, this.schema, this.resource)));
    for (const compiled of this.#rules) {
      const optional = compiled.rule.optionalOldSelf;
      if (compiled.transition && old == null && !optional) continue;
      const variables: Variables = (name) => {
        if (name === 'self') return self();
        if (!optional) return oldSelf();
        return old == null ? NONE : new Optional(oldSelf());
      };
      this.#applyRule(compiled, variables, subject, at, run);
      if (run.remaining < 0) return;
    }
  }

  #applyRule(compiled: CompiledRule, variables: Variables, subject: Subject, at: Check, run: Run): void {
    const { rule, test, message, transition } = compiled;
    const type = this.schema.type ?? '';
    const outcome = typeof test === 'string' ? undefined : test.run(variables, run);
    const problem = outcome ? evaluationProblem(outcome, rule, run) : `rule compile error: ${test}`;
    if (problem) at.invalid(type, problem);
    if (problem || outcome?.value === true) return;

    const position = followFieldPath(rule.fieldPath ?? '', this.schema, at) ?? at;
    const worded = typeof message === 'object' ? message.run(variables, run) : undefined;
    const overrun = worded && messageOverrun(worded, rule, run);
    const fallback = rule.message ? nameOf(rule) : `failed rule: ${nameOf(rule)}`;
    if (overrun) position.invalid(type, overrun);
    else reportFailure(rule, type, (worded && usableMessage(worded)) ?? fallback, position);
    // A value that was already stored is let through, so that a stricter rule does not block unrelated updates.
    if (transition || !run.ratchets || !subject.unchanged()) return;
    const excused = at.causes.pop();
    run.warn?.(`${excused?.field}: ${excused?.message}`);
  }
}

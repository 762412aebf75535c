import { hasRules, isEmbedded, itemsOf, rulesOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import type { ValidationRule } from '../../api/generated/apiextensions-v1.ts';
import type { ReleaseData } from '../../api/release.ts';
import type { Check } from '../../api/validation/check.ts';
import { trimSpace } from '../library/strings.ts';
import { hasLineBreak } from '../messages.ts';
import { compileRule, SELF_TYPE } from './compile-rule.ts';
import { declaredType, limitOf, MAX_REQUEST_BYTES } from './declared-types.ts';
import { followFieldPath } from './field-path.ts';

const RULE_COST_LIMIT = 10_000_000;
const SCHEMA_COST_LIMIT = 100_000_000;
const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];

interface Place {
  at: Check;
  /** How many values of this schema one object can have, if that is limited. */
  occurrences: number | undefined;
  /** The outermost list above whose items cannot be matched with their old selves. */
  uncorrelated?: Check;
}

function overBudget(what: string, cost: number, limit: number): string {
  const factor = cost / limit;
  const shown = factor > 100 ? 'more than 100' : factor.toFixed(factor < 1.5 ? 6 : 1);
  return `${what} exceeds budget by factor of ${shown}x (try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared)`;
}

function checkWording(rule: ValidationRule, schema: Schema, at: Check): void {
  const { message = '', messageExpression, reason, fieldPath } = rule;
  const source = trimSpace(rule.rule ?? '');
  const text = trimSpace(message);
  if (!source) at.field('rule').required('rule is not specified');
  else if (message && !text) at.field('message').invalid(message, 'must be non-empty if specified');
  else if (hasLineBreak(text)) at.field('message').invalid(message, 'must not contain line breaks');
  else if (hasLineBreak(source) && !text)
    at.field('message').required('message must be specified if rule contains line breaks');
  if (messageExpression && !trimSpace(messageExpression)) {
    at.field('messageExpression').required('messageExpression must be non-empty if specified');
  }
  if (reason !== undefined) at.field('reason').oneOf(reason, REASONS);
  if (!fieldPath) return;
  const path = at.field('fieldPath');
  if (!trimSpace(fieldPath)) path.invalid(fieldPath, 'must be non-empty if specified');
  if (hasLineBreak(fieldPath)) path.invalid(fieldPath, 'must not contain line breaks');
  if (!followFieldPath(fieldPath, schema, at)) path.invalid(fieldPath, 'must be a valid path');
}

/** A rule as upstream prints it. */
const shown = (rule: ValidationRule): unknown => ({
  Rule: rule.rule,
  Message: rule.message ?? '',
  MessageExpression: rule.messageExpression ?? '',
  Reason: rule.reason ?? null,
  FieldPath: rule.fieldPath ?? '',
  OptionalOldSelf: rule.optionalOldSelf ?? null,
});

class Survey {
  readonly nodes: [Schema, Place][] = [];
  readonly costs: [cost: number, at: Check][] = [];

  /** Collects the schemas that have rules, innermost first. */
  visit(schema: Schema | undefined, place: Place): void {
    if (!schema || !hasRules(schema)) return;
    const { at, occurrences, uncorrelated } = place;
    const times = (limit: number | bigint | undefined): number | undefined =>
      occurrences === undefined || limit === undefined ? undefined : occurrences * (limitOf(limit) ?? 0);
    const each = valuesOf(schema) ? times(schema.maxProperties) : occurrences;
    this.visit(valuesOf(schema), { at: at.field('additionalProperties'), occurrences: each, uncorrelated });
    for (const [name, child] of Object.entries(schema.properties ?? {})) {
      this.visit(child, { at: at.field('properties').item(name), occurrences: each, uncorrelated });
    }
    this.visit(itemsOf(schema), {
      at: at.field('items'),
      occurrences: times(schema.maxItems),
      uncorrelated: uncorrelated ?? (schema['x-kubernetes-list-type'] === 'map' ? undefined : at),
    });
    if (rulesOf(schema).length) this.nodes.push([schema, place]);
  }

  #spend(what: string, cost: number, at: Check): void {
    if (cost > RULE_COST_LIMIT) at.forbidden(overBudget(`estimated ${what} cost`, cost, RULE_COST_LIMIT));
    this.costs.push([cost, at]);
  }

  compile(schema: Schema, resource: boolean, { at, occurrences, uncorrelated }: Place, release: ReleaseData): void {
    const list = at.field('x-kubernetes-validations');
    const self = declaredType(schema, resource, SELF_TYPE);
    if (!self) {
      const detail =
        'internal error: failed to construct type information for x-kubernetes-validations rules: unable to convert structural schema to CEL declarations';
      list.report('InternalError', 'Internal error', detail);
      return;
    }
    const count = occurrences ?? Math.floor(MAX_REQUEST_BYTES / (self.minBytes() + 1));
    list.each(rulesOf(schema), (rule, item) => {
      const { test, message, transition } = compileRule(rule, self, release);
      if (typeof test === 'string') item.field('rule').invalid(shown(rule), test);
      else this.#spend('rule', test.estimate(self) * count, item.field('rule'));
      if (typeof message === 'string') item.field('messageExpression').invalid(shown(rule), message);
      else if (message) this.#spend('messageExpression', message.estimate(self), item.field('messageExpression'));
      if (transition && uncorrelated) {
        const detail = `oldSelf cannot be used on the uncorrelatable portion of the schema within ${uncorrelated.path}`;
        item.field('rule').invalid(rule.rule, detail);
      } else if (!transition && rule.optionalOldSelf !== undefined) {
        item.field('optionalOldSelf').invalid(rule.optionalOldSelf, 'may not be set if oldSelf is not used in rule');
      }
    });
  }
}

/** Reports what is wrong with the rules of a CRD's schema. `at` is the position of `openAPIV3Schema`. */
export function checkRules(root: Schema, at: Check, _warn: unknown, release: ReleaseData): void {
  const survey = new Survey();
  survey.visit(root, { at, occurrences: 1 });
  const before = at.causes.length;
  for (const [schema, place] of survey.nodes) {
    place.at.field('x-kubernetes-validations').each(rulesOf(schema), (rule, item) => checkWording(rule, schema, item));
  }
  if (at.causes.length > before) return;
  for (const [schema, place] of survey.nodes)
    survey.compile(schema, schema === root || isEmbedded(schema), place, release);

  const total = survey.costs.reduce((sum, [cost]) => sum + cost, 0);
  if (total <= SCHEMA_COST_LIMIT) return;
  const notable = survey.costs.filter(([cost]) => cost >= SCHEMA_COST_LIMIT / 100);
  for (const [, rule] of notable.sort(([a], [b]) => b - a).slice(0, 4)) {
    rule.forbidden('contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema');
  }
  at.forbidden(
    overBudget(
      'x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema',
      total,
      SCHEMA_COST_LIMIT,
    ),
  );
}

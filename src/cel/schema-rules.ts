// The entry point for the `x-kubernetes-validations` of custom resources.
import type { JSONSchemaProps } from '../api/generated/apiextensions-v1.ts';
import type { Check } from '../api/validation/check.ts';
import { deepEqual } from '../base/json.ts';
import { lazy } from '../base/lazy.ts';
import { REQUEST_COST_LIMIT } from './meter.ts';
import { RuleNode } from './schema/run-rules.ts';
import { hasRules, isEmbedded } from './schema/structure.ts';

export { checkRules } from './schema/check-rules.ts';

/** `old` is undefined on create. A failure that is excused because the value has not changed goes to `warn`. */
export type RuleValidator = (value: unknown, old: unknown, at: Check, warn?: (text: string) => void) => void;

function validator(schema: JSONSchemaProps, resource: boolean, ratchets: boolean): RuleValidator | undefined {
  if (!hasRules(schema)) return undefined;
  const root = lazy(() => new RuleNode(schema, resource));
  return (value, old, at, warn) => {
    const unchanged = lazy(() => deepEqual(value, old));
    root().validate({ value, old, unchanged }, at, { remaining: REQUEST_COST_LIMIT, ratchets, warn });
  };
}

/** Applies the rules of a resource's schema. Undefined if there are none. */
export const ruleValidator = (root: JSONSchemaProps): RuleValidator | undefined => validator(root, true, true);

/** The same for a part of a schema, such as one with a `default`. Nothing is excused for being unchanged. */
export const partRuleValidator = (schema: JSONSchemaProps): RuleValidator | undefined =>
  validator(schema, isEmbedded(schema), false);

// The entry point for the `x-kubernetes-validations` of custom resources.
import type { JSONSchemaProps } from '../api/generated/apiextensions-v1.ts';
import type { Check } from '../api/validation/check.ts';
import { lazy, perObject } from '../base/lazy.ts';
import { REQUEST_COST_LIMIT } from './meter.ts';
import { RuleNode } from './schema/run-rules.ts';
import { isUnchanged } from './schema/unchanged.ts';

export { checkRules } from './schema/check-rules.ts';

export interface RuleSubject {
  schema: JSONSchemaProps;
  value: unknown;
  /** Undefined on create. */
  old?: unknown;
  /** The schema is a part of a resource's, such as one with a `default`. Nothing is excused for being unchanged. */
  part?: boolean;
}

const rootOf = perObject((schema: JSONSchemaProps) => new RuleNode(schema, true));

/** A failure that is excused because the value has not changed goes to `warn`. */
export function applyRules({ schema, value, old, part }: RuleSubject, at: Check, warn: (text: string) => void): void {
  const unchanged = lazy(() => isUnchanged(schema, value, old));
  const root = part ? new RuleNode(schema) : rootOf(schema);
  root.validate({ value, old, unchanged }, at, { remaining: REQUEST_COST_LIMIT, ratchets: !part, warn });
}

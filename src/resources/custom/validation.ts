import type { CustomResourceSubresourceScale } from '../../api/generated/apiextensions-v1.ts';
import type { Unstructured } from '../../api/object.ts';
import { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateCommonMetadataUpdate } from '../../api/validation/metadata.ts';
import { lazy } from '../../base/lazy.ts';
import type { RequestContext } from '../../registry/resource.ts';
import { validateEmbedded } from './embedded.ts';
import { validateListTypes } from './list-types.ts';
import { validateScaleFields } from './scale.ts';
import { anywhere, hasRules, type Schema } from './schema.ts';
import { validateValue } from './value-validation.ts';

/** After one of these, a rule could meet a value of the wrong type or of unbounded cost. */
const BLOCKING = [
  'FieldValueNotSupported',
  'FieldValueRequired',
  'FieldValueTooLong',
  'FieldValueTooMany',
  'FieldValueTypeInvalid',
];
const NOT_CHECKED =
  'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation';

type Warner = Pick<RequestContext, 'warn'>;

export interface Validators {
  whole(object: Unstructured, old: Unstructured | undefined, at: Check, context: Warner): Promise<void>;
  status(object: Unstructured, old: Unstructured, at: Check, context: Warner): Promise<void>;
}

/** Whatever a schema does not use is found out once and skipped, and its rules are compiled on first use. */
export function validatorsFor(
  schema: Schema,
  namespaced: boolean,
  scale: CustomResourceSubresourceScale | undefined,
): Validators {
  const embeds = lazy(() => anywhere(schema, (node) => node['x-kubernetes-embedded-resource']));
  const rules = lazy(async () =>
    hasRules(schema) ? (await import('../../cel/schema-rules.ts')).ruleValidator(schema) : undefined,
  );

  async function finish(
    object: Unstructured,
    old: Unstructured | undefined,
    at: Check,
    context: Warner,
  ): Promise<void> {
    const repeats = new Check();
    validateListTypes(schema, object, repeats);
    // An object that already had repeats may keep any.
    const before = new Check();
    if (old && repeats.causes.length) validateListTypes(schema, old, before);
    if (!before.causes.length) for (const cause of repeats.causes) at.causes.push(cause);

    const validateRules = await rules();
    if (validateRules && at.causes.some(({ reason = '' }) => BLOCKING.includes(reason))) at.invalid(null, NOT_CHECKED);
    else validateRules?.(object, old, at, context.warn);
  }

  return {
    whole(object, old, at, context) {
      if (old) validateCommonMetadataUpdate(object.metadata, old.metadata, at);
      else validateCommonMetadata(object.metadata, at, dnsSubdomain, namespaced);
      validateValue(schema, object, old, at);
      if (scale) for (const part of ['spec', 'status'] as const) validateScaleFields(scale, object, part, at);
      if (embeds()) validateEmbedded(schema, object, at);
      return finish(object, old, at, context);
    },
    status(object, old, at, context) {
      validateCommonMetadataUpdate(object.metadata, old.metadata, at);
      const statusSchema = schema.properties?.status;
      if (statusSchema && object.status !== undefined)
        validateValue(statusSchema, object.status, old.status, at.field('status'));
      if (scale) validateScaleFields(scale, object, 'status', at);
      return finish(object, old, at, context);
    },
  };
}

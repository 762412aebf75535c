import { hasRules, type Schema } from '../../api/crd-schema.ts';
import type { CustomResourceSubresourceScale } from '../../api/generated/apiextensions-v1.ts';
import type { Unstructured } from '../../api/object.ts';
import { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateCommonMetadataUpdate } from '../../api/validation/metadata.ts';
import { lazy } from '../../base/lazy.ts';
import type { TaskContext } from '../../registry/tasks/task.ts';
import { validateEmbedded } from './embedded.ts';
import { validateListTypes } from './list-types.ts';
import { validateScaleFields } from './scale.ts';
import { rules, values } from './tasks.ts';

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

export interface Validators {
  whole(object: Unstructured, old: Unstructured | undefined, at: Check, context: TaskContext): Promise<void>;
  status(object: Unstructured, old: Unstructured, at: Check, context: TaskContext): Promise<void>;
}

/** Whatever a schema does not use is found out once and skipped, and its rules are compiled on first use. */
export function validatorsFor(
  schema: Schema,
  namespaced: boolean,
  scale: CustomResourceSubresourceScale | undefined,
): Validators {
  const ruled = lazy(() => hasRules(schema));

  async function finish(
    object: Unstructured,
    old: Unstructured | undefined,
    at: Check,
    context: TaskContext,
  ): Promise<void> {
    const repeats = new Check();
    validateListTypes(schema, object, repeats);
    // An object that already had repeats may keep any.
    const before = new Check();
    if (old && repeats.causes.length) validateListTypes(schema, old, before);
    if (!before.causes.length) for (const cause of repeats.causes) at.causes.push(cause);

    if (!ruled()) return;
    if (at.causes.some(({ reason = '' }) => BLOCKING.includes(reason))) at.invalid(null, NOT_CHECKED);
    else await rules.validate({ schema, value: object, old }, at, context);
  }

  return {
    async whole(object, old, at, context) {
      if (old) validateCommonMetadataUpdate(object.metadata, old.metadata, at);
      else validateCommonMetadata(object.metadata, at, dnsSubdomain, namespaced);
      await values.validate({ schema, value: object, old }, at, context);
      if (scale) for (const part of ['spec', 'status'] as const) validateScaleFields(scale, object, part, at);
      validateEmbedded(schema, object, at);
      return finish(object, old, at, context);
    },
    async status(object, old, at, context) {
      validateCommonMetadataUpdate(object.metadata, old.metadata, at);
      const statusSchema = schema.properties?.status;
      if (statusSchema && object.status !== undefined)
        await values.validate(
          { schema: statusSchema, value: object.status, old: old.status ?? null },
          at.field('status'),
          context,
        );
      if (scale) validateScaleFields(scale, object, 'status', at);
      return finish(object, old, at, context);
    },
  };
}

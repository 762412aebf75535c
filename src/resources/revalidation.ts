import type { KubeObject } from '../api/object.ts';
import type { Check } from '../api/validation/check.ts';
import { validateMetadataUpdate } from '../api/validation/metadata.ts';
import type { Resource } from '../registry/resource.ts';

/** For kinds whose update upstream checks twice as it does a create, so that each cause is listed twice. */
export function validatedTwice<T extends KubeObject>(
  validate: (object: T, at: Check) => void,
  validateChange?: (object: T, old: T, at: Check) => void,
): Pick<Resource<T>, 'validate' | 'validateUpdate'> {
  return {
    validate,
    validateUpdate(object, old, at) {
      validate(object, at);
      validate(object, at);
      validateMetadataUpdate(object.metadata, old.metadata, at);
      validateChange?.(object, old, at);
    },
  };
}

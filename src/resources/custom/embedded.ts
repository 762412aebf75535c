import { anywhere, type Schema } from '../../api/crd-schema.ts';
import type { KubeObject } from '../../api/object.ts';
import { Check } from '../../api/validation/check.ts';
import { dns1035Label, pathSegment } from '../../api/validation/formats.ts';
import { validateCommonMetadata } from '../../api/validation/metadata.ts';
import { isObject } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { DecodeError } from '../../codec/decode-error.ts';
import { walk } from './list-types.ts';

export const kindProblem = (kind: string): string | undefined => {
  const problems = dns1035Label(kind.toLowerCase());
  return problems.length ? `may have mixed case, but should otherwise match: ${problems.join(',')}` : undefined;
};

function validateResource({ apiVersion, kind, metadata }: Partial<KubeObject>, at: Check): void {
  const typeMeta = Object.entries({ apiVersion, kind });
  for (const [field, value] of typeMeta) if (value === undefined) at.field(field).required();
  for (const [field, value] of typeMeta) {
    if (value === undefined) continue;
    const malformed =
      field === 'kind'
        ? kindProblem(String(value))
        : String(value).split('/').length > 2 && `unexpected GroupVersion string: ${value}`;
    const problem = typeof value !== 'string' ? 'must be a string' : value ? malformed : 'must not be empty';
    if (problem) at.field(field).invalid(value, problem);
  }
  // An embedded object needs no name.
  if (isObject(metadata))
    validateCommonMetadata(
      { ...metadata, name: String(metadata.name || 'unnamed') },
      at,
      pathSegment,
      Boolean(metadata.namespace),
    );
}

const embeds = perObject((root: Schema) => anywhere(root, (node) => node['x-kubernetes-embedded-resource']));

/** An embedded resource's apiVersion and kind are strings. A request's others are refused, and stored ones dropped. */
export function coerceEmbedded(root: Schema, draft: unknown, otherwise: 'refuse' | 'drop'): void {
  if (!embeds(root)) return;
  const top = new Check();
  walk(root, draft, top, (schema, value, at) => {
    if (!schema['x-kubernetes-embedded-resource'] || !isObject(value)) return;
    if (value.metadata === null) value.metadata = {};
    for (const field of ['apiVersion', 'kind']) {
      if (value[field] === undefined || typeof value[field] === 'string') continue;
      at.field(field).invalid(value[field], 'must be a string');
      delete value[field];
    }
  });
  const [first] = top.causes;
  if (first && otherwise === 'refuse') throw new DecodeError(`${first.field}: ${first.message}`);
}

/** Checks the type and metadata of every `x-kubernetes-embedded-resource` below the root. */
export function validateEmbedded(root: Schema, object: unknown, top: Check): void {
  if (!embeds(root)) return;
  walk(root, object, top, (schema, value, at) => {
    if (schema['x-kubernetes-embedded-resource'] && !Array.isArray(value)) validateResource(value, at);
  });
}

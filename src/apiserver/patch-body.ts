import { badRequest } from '../api/status.ts';
import { isObject, own } from '../base/json.ts';
import { DecodeError } from '../codec/decode-error.ts';
import { parseJson } from '../codec/json.ts';
import type { Document } from '../codec/json-parser.ts';
import { Mismatch } from '../codec/scalars.ts';
import { apply, type PatchType, patch } from '../registry/patch.ts';
import type { ApiRequest } from '../registry/request.ts';
import type { Resource } from '../registry/resource.ts';
import type { Written } from '../registry/update.ts';
import type { Trail } from './audit/trail.ts';
import { parseYamlBody } from './decode-body.ts';
import { mediaTypeOf, unsupportedMediaType } from './negotiation.ts';

const PATCH_TYPES: Record<string, PatchType | 'apply'> = {
  'application/json-patch+json': 'json',
  'application/merge-patch+json': 'merge',
  'application/strategic-merge-patch+json': 'strategic',
  'application/apply-patch+yaml': 'apply',
};

/** Strategic merge needs the tags that only built-in kinds have. */
export const patchMediaTypes = ({ custom }: Resource): string[] =>
  Object.keys(PATCH_TYPES).filter((name) => !custom || PATCH_TYPES[name] !== 'strategic');

export function patchTypeOf(contentType: string | undefined, resource: Resource): PatchType | 'apply' {
  const type = own(PATCH_TYPES, mediaTypeOf(contentType ?? ''));
  if (!type || (resource.custom && type === 'strategic'))
    throw unsupportedMediaType(patchMediaTypes(resource).join(', '));
  return type;
}

function parse(read: () => Document, prefix: string): Document {
  try {
    return read();
  } catch (error) {
    throw error instanceof DecodeError ? badRequest(`${prefix}${error.message}`) : error;
  }
}

function applyBody(request: ApiRequest, { value, repeatedKeys = [] }: Document, force: boolean): Promise<Written> {
  const configuration = value ?? {};
  if (!isObject(configuration)) {
    const why = new Mismatch(value, 'map[string]interface {}').explain();
    throw badRequest(`error decoding YAML: error unmarshaling JSON: while decoding JSON: ${why}`);
  }
  if (repeatedKeys.length && request.fieldValidation === 'Strict') {
    throw badRequest(
      `error strict decoding YAML: error converting YAML to JSON: yaml: unmarshal errors:\n  ${repeatedKeys.join('\n  ')}`,
    );
  }
  if (request.fieldValidation === 'Warn') for (const repeated of repeatedKeys) request.warn(repeated);
  return apply(request, configuration, force);
}

/** Parses a PATCH's body and carries it out. */
export function patchWithBody(
  request: ApiRequest,
  type: PatchType | 'apply',
  body: Buffer,
  force: boolean,
  trail: Trail | undefined,
): Promise<Written> {
  const checked = type !== 'strategic' && request.fieldValidation !== 'Ignore';
  const document =
    type === 'apply'
      ? parse(() => parseYamlBody(body), 'error decoding YAML: error converting YAML to JSON: ')
      : parse(() => parseJson(body.toString()), checked ? 'error decoding patch: ' : '');
  trail?.request(document.value, false);
  return type === 'apply' ? applyBody(request, document, force) : patch(request, type, document);
}

import { goJson } from '../api/go-format.ts';
import type { KubeObject } from '../api/object.ts';
import { notRegistered } from '../api/schema.ts';
import { badRequest, conflict, invalid, StatusError, unclassified } from '../api/status.ts';
import { Check } from '../api/validation/check.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { DecodeError, MAX_DEPTH } from '../codec/decode-error.ts';
import type { Document } from '../codec/json-parser.ts';
import { normalizeDraft } from '../codec/normalize.ts';
import { strictProblems } from '../codec/strict.ts';
import { applyConfiguration } from '../merge/field-manager.ts';
import { applyJsonPatch } from '../merge/json-patch.ts';
import { applyMergePatch } from '../merge/merge-patch.ts';
import { applyStrategicPatch } from '../merge/strategic-patch.ts';
import {
  type BodyType,
  bodyTypeOf,
  draftOf,
  placeInNamespace,
  requireName,
  withDefaults,
  zeroObject,
} from './endpoint.ts';
import { recordOwnership, writerOf } from './ownership.ts';
import type { ApiRequest } from './request.ts';
import { type Written, write } from './update.ts';

export type PatchType = 'json' | 'merge' | 'strategic';

function invalidResult(patched: unknown, why: string): StatusError {
  const at = new Check();
  at.field('patch').invalid(goJson(patched), why);
  return invalid({ group: '', kind: '' }, '', at.causes);
}

/** The patched object is held to the same rules as a body. */
function decodeResult(request: ApiRequest, type: BodyType, patched: unknown, duplicates: string[]): KubeObject {
  let problems = duplicates;
  let draft: KubeObject;
  try {
    draft = normalizeDraft(type.shape, patched, () => {
      problems = [...duplicates, ...strictProblems({ value: patched }, type.shape)];
    });
  } catch (error) {
    throw error instanceof DecodeError ? invalidResult(patched, error.message) : error;
  }
  if (problems.length && request.fieldValidation === 'Strict')
    throw invalidResult(patched, `strict decoding error: ${problems.join(', ')}`);
  if (request.fieldValidation === 'Warn') for (const problem of problems) request.warn(problem);
  if (draft.kind === type.kind && draft.apiVersion === type.apiVersion) return draft;
  if (draft.kind && draft.apiVersion && request.resource === type) {
    throw invalidResult(patched, notRegistered(draft.kind, draft.apiVersion));
  }
  return draftOf(type, draft);
}

/** A JSON patch can attach one deep value to the end of another. */
function withinDepthLimit(patched: unknown): unknown {
  const fits = (value: unknown, room: number): boolean =>
    typeof value !== 'object' ||
    value === null ||
    (room > 0 && Object.values(value).every((inner) => fits(inner, room - 1)));
  // The object's managedFields are a few levels deeper than the object.
  if (!fits(patched, MAX_DEPTH + 8)) throw badRequest(`the patched object nests more than ${MAX_DEPTH} levels deep`);
  return patched;
}

function patchObject(type: PatchType, live: KubeObject, patch: unknown, { shape }: BodyType): unknown {
  if (type === 'json') return withinDepthLimit(applyJsonPatch(live, patch));
  if (type === 'merge') return applyMergePatch(live, patch);
  if (patch !== null && !isObject(patch)) {
    const found = Array.isArray(patch) ? 'array' : typeof patch === 'boolean' ? 'bool' : typeof patch;
    throw badRequest(`json: cannot unmarshal ${found} into Go value of type map[string]interface {}`);
  }
  return applyStrategicPatch(live as unknown as JsonObject, patch ?? {}, shape);
}

function place(request: ApiRequest, draft: KubeObject): KubeObject {
  placeInNamespace(draft, request.resource, request.namespace);
  requireName(draft, request.name);
  return draft;
}

export function patch(request: ApiRequest, type: PatchType, document: Document): Promise<Written> {
  const bodyType = bodyTypeOf(request);
  if (type === 'strategic' && request.resource.custom)
    throw new StatusError(415, 'UnsupportedMediaType', 'custom resources take no strategic merge patch');
  const duplicates = document.duplicates
    ? strictProblems(document).map((each) => (type === 'json' ? `json patch ${each}` : each))
    : [];
  return write(request, {
    mayCreate: false,
    async draftFrom(live) {
      const patched = patchObject(type, live as KubeObject, document.value, bodyType);
      const draft = withDefaults(bodyType, decodeResult(request, bodyType, patched, duplicates));
      await recordOwnership(request, live, draft);
      return place(request, draft);
    },
  });
}

/** Server-side apply. Ownership is worked out before defaulting, so an applier owns no defaults. */
export function apply(request: ApiRequest, configuration: JsonObject, force: boolean): Promise<Written> {
  const type = bodyTypeOf(request);
  return write(request, {
    mayCreate: true,
    async draftFrom(live) {
      const merged = await applyConfiguration(live ?? zeroObject(type), configuration, writerOf(request), force);
      const draft = withDefaults(type, decodeApplied(type, merged, configuration));
      if (!live && draft.metadata.uid) {
        const why = `uid mismatch: the provided object specified UID ${draft.metadata.uid}, and no existing object was found`;
        throw conflict(request.resource, request.name, why);
      }
      return place(request, draft);
    },
  });
}

/** An applied object is converted field by field, not decoded from JSON, and the complaints differ. */
const asConversionFailure = (message: string): string =>
  message
    .replace(/^illegal base64/, 'error decoding from json: $&')
    .replace(
      /^json: cannot unmarshal number \S+ into Go struct field \S+ of type (int\d+)$/,
      'cannot convert float64 to $1',
    )
    .replace(/ Go struct field \S+ /, ' Go value ');

function decodeApplied(type: BodyType, merged: KubeObject, { metadata }: Partial<KubeObject>): KubeObject {
  try {
    return draftOf(type, merged);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const subject = `${metadata?.namespace ?? ''}/${metadata?.name ?? ''}; ${type.apiVersion.includes('/') ? '' : '/'}${type.apiVersion}, Kind=${type.kind}`;
    throw unclassified(
      `failed to convert new object (${subject}) to proper version: unable to convert unstructured object to ${subject.split('; ')[1]}: ${asConversionFailure(error.message)}`,
    );
  }
}

import { goJson } from '../api/go-format.ts';
import type { KubeObject } from '../api/object.ts';
import { notRegistered } from '../api/schema.ts';
import { badRequest, conflict, invalid, StatusError, unclassified } from '../api/status.ts';
import { Check } from '../api/validation/check.ts';
import { deepEqual, isObject, type JsonObject } from '../base/json.ts';
import { DecodeError, MAX_DEPTH } from '../codec/decode-error.ts';
import { fromUnstructured } from '../codec/from-unstructured.ts';
import type { Document } from '../codec/json-parser.ts';
import { normalizeDraft } from '../codec/normalize.ts';
import { strictProblems } from '../codec/strict.ts';
import { applyConfiguration } from '../merge/field-manager.ts';
import { goValue } from '../merge/go-value.ts';
import { applyJsonPatch } from '../merge/json-patch.ts';
import { applyMergePatch } from '../merge/merge-patch.ts';
import { applyStrategicPatch } from '../merge/strategic-patch.ts';
import { storedSpecOf, withDefaults } from './draft.ts';
import { type BodyType, bodyTypeOf, draftOf, placeInNamespace, requireName, withType, zeroObject } from './endpoint.ts';
import { recordOwnership, writerOf } from './ownership.ts';
import { noteRawMetadata } from './raw-metadata.ts';
import type { ApiRequest } from './request.ts';
import { type Written, write } from './update.ts';

export type PatchType = 'json' | 'merge' | 'strategic';

function invalidResult(shown: string, why: string): StatusError {
  const at = new Check();
  at.field('patch').invalid(shown, why);
  return invalid({ group: '', kind: '' }, '', at.causes);
}

/** The patched object is held to the same rules as a body. That of a `strategic` patch is converted, not decoded. */
function decodeResult(
  request: ApiRequest,
  type: BodyType,
  patched: unknown,
  duplicates: string[],
  strategic?: Document,
): KubeObject {
  const refusal = (why: string): StatusError =>
    invalidResult(strategic ? goValue(strategic.value) : goJson(patched), why);
  let problems = duplicates;
  let draft: KubeObject;
  try {
    const onDropped = (): void => {
      const unknown = strictProblems({ value: patched }, type.shape, Boolean(strategic));
      problems = [...duplicates, ...(strategic ? unknown.sort() : unknown)];
    };
    const keep = storedSpecOf(type, patched);
    draft = (strategic ? fromUnstructured : normalizeDraft)(type.shape, patched, { onDropped, keep });
    type.custom?.coerce(draft);
  } catch (error) {
    throw error instanceof DecodeError ? refusal(error.message) : error;
  }
  if (problems.length && request.fieldValidation === 'Strict')
    throw refusal(`strict decoding error: ${problems.join(', ')}`);
  if (request.fieldValidation === 'Warn') for (const problem of problems) request.warn(problem);
  if (draft.kind === type.kind && draft.apiVersion === type.apiVersion) return draft;
  if (draft.kind && draft.apiVersion && request.resource === type)
    throw refusal(notRegistered(draft.kind, draft.apiVersion));
  return draftOf(type, draft);
}

/** A JSON patch can attach one deep value to the end of another. */
export function withinDepthLimit(patched: unknown): unknown {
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
      const draft = withDefaults(
        bodyType,
        decodeResult(request, bodyType, patched, duplicates, type === 'strategic' ? document : undefined),
        live,
      );
      await recordOwnership(request, live, draft);
      return place(request, draft);
    },
  });
}

const withoutManagers = (object: KubeObject): KubeObject => ({
  ...object,
  metadata: { ...object.metadata, managedFields: undefined },
});

function scaleNotConverted(what: string, { metadata }: Partial<KubeObject>): StatusError {
  const subject = `${metadata?.namespace ?? ''}/${metadata?.name ?? ''}; autoscaling/v1, Kind=Scale`;
  return unclassified(
    `${what} (${subject}) to proper version: request to convert CR to an invalid group/version: autoscaling/v1`,
  );
}

/** Server-side apply. Ownership is worked out before defaulting, so an applier owns no defaults. */
export function apply(request: ApiRequest, configuration: JsonObject, force: boolean): Promise<Written> {
  const type = bodyTypeOf(request);
  return write(request, {
    mayCreate: true,
    async draftFrom(live) {
      // Upstream tries to convert a custom resource's scale as if it were the resource.
      const isCustomScale = request.resource.custom && !type.custom;
      if (isCustomScale && !live?.metadata.managedFields)
        throw scaleNotConverted('failed to create manager for existing fields: failed to convert live object', {});
      const merged = await applyConfiguration(live ?? zeroObject(type), configuration, writerOf(request), force);
      // What changes nothing is neither converted nor defaulted, which shows only in a custom resource.
      const isIdle = request.resource.custom && live && deepEqual(withoutManagers(merged), withoutManagers(live));
      if (isCustomScale && !isIdle) throw scaleNotConverted('failed to convert new object', configuration);
      const decoded = decodeApplied(type, merged, configuration);
      const draft = isIdle ? decoded : withDefaults(type, decoded, live);
      if (type.custom) noteRawMetadata(draft, merged);
      if (!live && draft.metadata.uid) {
        const why = `uid mismatch: the provided object specified uid ${draft.metadata.uid}, and no existing object was found`;
        throw conflict(request.resource, request.name, why);
      }
      return place(request, draft);
    },
  });
}

/** An applied object is converted field by field, not decoded from JSON, and the complaints differ. */
function decodeApplied(type: BodyType, merged: KubeObject, { metadata }: Partial<KubeObject>): KubeObject {
  try {
    return type.custom
      ? draftOf(type, merged)
      : fromUnstructured(type.shape, withType(merged, type), { keep: storedSpecOf(type, merged) });
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const subject = `${metadata?.namespace ?? ''}/${metadata?.name ?? ''}; ${type.apiVersion.includes('/') ? '' : '/'}${type.apiVersion}, Kind=${type.kind}`;
    throw unclassified(
      `failed to convert new object (${subject}) to proper version: unable to convert unstructured object to ${subject.split('; ')[1]}: ${error.message}`,
    );
  }
}

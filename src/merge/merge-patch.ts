import { badRequest } from '../api/status.ts';
import { isObject, type JsonObject, own, setOwn } from '../base/json.ts';
import { undecodablePatch } from './patch-errors.ts';

/** Drops every key whose value is null, inside lists too. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  const result: JsonObject = {};
  for (const key in value) if (value[key] !== null) setOwn(result, key, withoutNulls(value[key]));
  return result;
}

function merge(target: unknown, patch: unknown): unknown {
  if (!isObject(target)) return withoutNulls(patch);
  if (!isObject(patch)) return patch;
  const result = { ...target };
  for (const key in patch) {
    if (patch[key] === null) delete result[key];
    else setOwn(result, key, merge(own(target, key), patch[key]));
  }
  return result;
}

/** RFC 7386, except that upstream also drops null fields from the items of a list. */
export function applyMergePatch(object: unknown, patch: unknown): unknown {
  if (patch === null) throw badRequest('Invalid JSON Patch');
  if (!isObject(patch)) throw undecodablePatch(patch, 'value of type map[string]interface {}');
  return merge(object, patch);
}

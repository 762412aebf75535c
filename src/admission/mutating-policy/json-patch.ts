// A policy's JSON patch. Unlike a client's, it is told what went wrong, and a failed test only calls it off.
import { goJson, quote } from '../../api/go-format.ts';
import type { KubeObject } from '../../api/object.ts';
import { notRegistered } from '../../api/schema.ts';
import { hasReason, internalError } from '../../api/status.ts';
import { own } from '../../base/json.ts';
import { DecodeError } from '../../codec/decode-error.ts';
import { strictProblems } from '../../codec/strict.ts';
import { applyJsonPatch } from '../../merge/json-patch.ts';
import { type BodyType, draftOf } from '../../registry/endpoint.ts';
import { withinDepthLimit } from '../../registry/patch.ts';
import { noteRawMetadata } from '../../registry/raw-metadata.ts';
import type { Operation } from './evaluate.ts';
import { MutationFailure } from './failure.ts';

const OPERATIONS = ['add', 'remove', 'replace', 'move', 'copy', 'test'];

/** Undefined if an operation does not apply. */
function attempt(object: unknown, operations: Operation[]): unknown {
  try {
    return applyJsonPatch(object, operations);
  } catch (error) {
    if (hasReason(error, 'Invalid')) return undefined;
    throw error;
  }
}

/** The last step of a pointer and the list or map that it is taken in, if there is one. */
function locate(document: unknown, pointer: string): { parent: object; key: string } | undefined {
  const [, ...steps] = pointer.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  const key = steps.pop();
  const parent = steps.reduce(
    (node, step) => (Array.isArray(node) ? node.at(Number(step)) : own(node as Record<string, unknown>, step)),
    document,
  );
  return key !== undefined && parent && typeof parent === 'object' ? { parent, key } : undefined;
}

/** Why there is nothing under `key`. */
function absence({ parent, key }: { parent: object; key: string }): string | undefined {
  if (!Array.isArray(parent))
    return Object.hasOwn(parent, key) ? undefined : `Unable to remove nonexistent key: ${key}: missing value`;
  if (!/^[+-]?\d+$/.test(key)) return `strconv.Atoi: parsing ${quote(key)}: invalid syntax`;
  const isThere = Number(key) < parent.length && Number(key) >= -parent.length;
  return isThere ? undefined : `Unable to access invalid index: ${Number(key)}: invalid index referenced`;
}

/** Why an operation did not apply, or nothing if it is a test that found another value. */
function explain(document: unknown, { op, path, from }: Operation): string | undefined {
  const missing = (what: string): string => `${op} operation does not apply: ${what}: missing value`;
  if (!OPERATIONS.includes(op)) return `Unexpected kind: ${op}`;
  const target = locate(document, path);
  if (op === 'move' || op === 'copy') {
    if (!from) return `${op} operation failed to decode from: operation, missing from field: missing value`;
    const source = locate(document, from);
    if (!source) return missing(`doc is missing from path: ${from}`);
    const why = (op === 'move' || Array.isArray(source.parent)) && absence(source);
    if (why) return `error in ${op} for ${op === 'move' ? `path: '${source.key}'` : `from: '${from}'`}: ${why}`;
    if (!target) return missing(`doc is missing destination path: ${path}`);
  }
  if (op === 'replace') return missing(`doc is missing ${target ? 'key' : 'path'}: ${path}`);
  if (op === 'test' && (!path || (target && !(Array.isArray(target.parent) && absence(target))))) return undefined;
  if (!target) return missing(op === 'test' ? `is missing path: ${path}` : `doc is missing path: ${quote(path)}`);
  const why = absence(target) ?? 'the patch copies too much';
  const isBadIndex = op === 'add' && why.startsWith('strconv');
  return `error in ${op} for path: '${path}': ${isBadIndex ? `value was not a proper array index: '${target.key}': ` : ''}${why}`;
}

/** The patched document, or `object` itself if a test failed. */
function patched(object: KubeObject, operations: Operation[]): unknown {
  const whole = attempt(object, operations);
  if (whole !== undefined) return withinDepthLimit(whole);
  // The first `fitting` operations apply, and the first `failing` do not.
  let fitting = 0;
  for (let failing = operations.length; failing - fitting > 1; ) {
    const middle = (fitting + failing) >> 1;
    if (attempt(object, operations.slice(0, middle)) === undefined) failing = middle;
    else fitting = middle;
  }
  const why = explain(attempt(object, operations.slice(0, fitting)), operations[fitting] as Operation);
  if (why) throw new MutationFailure(`JSON Patch: ${why}`);
  return object;
}

/** A new draft, without defaults. A result that is not of the kind is an error whatever the failure policy. */
export function applyOperations(type: BodyType, object: KubeObject, operations: Operation[]): KubeObject {
  const result = patched(object, operations) as KubeObject;
  const { kind = '', apiVersion = type.apiVersion } = result;
  if (type.custom && !kind) throw internalError(`Object 'Kind' is missing in '${goJson(result)}'`);
  if (!type.custom && kind && (kind !== type.kind || apiVersion !== type.apiVersion))
    throw internalError(notRegistered(kind, apiVersion));
  let draft: KubeObject;
  try {
    draft = draftOf(type, result);
  } catch (error) {
    throw error instanceof DecodeError ? internalError(error.message) : error;
  }
  if (type.custom) noteRawMetadata(draft, result);
  const unknown = type.custom ? [] : strictProblems({ value: result }, type.shape);
  if (unknown.length) throw internalError(`strict decoding error: ${unknown.join(', ')}`);
  return draft;
}

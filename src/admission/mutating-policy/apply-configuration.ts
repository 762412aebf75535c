// An ApplyConfiguration is merged as server-side apply would, but owns nothing and may replace nothing whole.
import type { KubeObject } from '../../api/object.ts';
import type { Shape } from '../../api/shape.ts';
import { isObject, type JsonObject } from '../../base/json.ts';
import type { Unusable } from '../../cel/patch-values.ts';
import { DecodeError } from '../../codec/decode-error.ts';
import { fromUnstructured } from '../../codec/from-unstructured.ts';
import { checkConfiguration } from '../../merge/check-configuration.ts';
import { mergeValues } from '../../merge/merge-values.ts';
import { type BodyType, draftOf } from '../../registry/endpoint.ts';
import { noteRawMetadata } from '../../registry/raw-metadata.ts';
import { MutationFailure } from './failure.ts';

/** Kinds that only subresources take, for which upstream has no schema to merge by. */
const UNMERGEABLE = /^(?:Scale|Eviction|TokenRequest|\w+Options)$/;

const ADVICE: Record<string, string> = {
  map: 'a map inside a list or map must be written as an Object',
  null_type: 'null cannot be applied: remove a field with a JSONPatch',
};

/** Upstream looks only along declared fields, so not into the values of a map. */
function atomicPaths(value: unknown, shape: Shape, path: string): string[] {
  if (shape.type === 'list' && Array.isArray(value)) {
    const inner = value.flatMap((item, index) => atomicPaths(item, shape.items, `${path}[${index}]`));
    return shape.listType === 'atomic' ? [path, ...inner] : inner;
  }
  if (!isObject(value) || (shape.type !== 'struct' && shape.type !== 'map')) return [];
  const inner = Object.entries(value).flatMap(([name, member]) => {
    const field = shape.type === 'struct' && shape.byName.get(name);
    return field ? atomicPaths(member, field.shape, `${path}.${name}`) : [];
  });
  return shape.atomic ? [path, ...inner] : inner;
}

function refuse(problem: string | undefined, what: string): void {
  if (problem) throw new MutationFailure(`error applying patch: ${what}: ${problem}`);
}

/** A new draft, without defaults. */
export function applyConfiguration(
  type: BodyType,
  object: KubeObject,
  configuration: JsonObject,
  unusable: Unusable | undefined,
): KubeObject {
  const { apiVersion, kind, custom } = type;
  const shape = custom?.mergeShape ?? type.shape;
  const name = `${apiVersion.includes('/') ? '' : '/'}${apiVersion}, Kind=${kind}`;
  const typed = { ...configuration, apiVersion, kind };
  const untyped = !custom && UNMERGEABLE.test(kind) ? `no corresponding type for ${name}` : undefined;
  const unfit = unusable && `${unusable.path}: ${ADVICE[unusable.type] ?? `a ${unusable.type} cannot be applied`}`;
  refuse(untyped ?? unfit ?? checkConfiguration(typed, shape), 'failed to convert patch object to typed object');
  refuse(
    atomicPaths(typed, shape, '').join(', '),
    'invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs',
  );
  refuse(checkConfiguration(object, shape), 'failed to convert original object to typed object');
  const merged = mergeValues(object, typed, shape) as KubeObject;
  try {
    const draft = custom ? draftOf(type, merged) : fromUnstructured<KubeObject>(shape, merged);
    if (custom) noteRawMetadata(draft, merged);
    return draft;
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    throw new MutationFailure(`unable to convert unstructured object to ${name}: ${error.message}`);
  }
}

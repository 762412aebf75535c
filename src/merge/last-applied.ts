// Lets kubectl move an object between client-side and server-side apply.
import { byteLength, goJson } from '../api/go-format.ts';
import type { KubeObject } from '../api/object.ts';
import type { StructShape } from '../api/shape.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { checkConfiguration } from './check-configuration.ts';
import { compareValues } from './compare-values.ts';
import { difference, type FieldSet } from './field-set.ts';
import { fieldsOf } from './structure.ts';
import { setOfValue } from './value-paths.ts';

const ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';
const MAX_ANNOTATION_BYTES = 256 * 1024;

function lastApplied(live: KubeObject): JsonObject {
  const text = live.metadata.annotations?.[ANNOTATION];
  try {
    return fieldsOf(text && JSON.parse(text));
  } catch {
    return {};
  }
}

/** The fields that client-side apply set and nobody has changed since, which kubectl may take without force. */
export function appliedClientSide(live: KubeObject, apiVersion: string, shape: StructShape): FieldSet | undefined {
  const config = lastApplied(live);
  if (config.apiVersion !== apiVersion || !config.kind || checkConfiguration(config, shape)) return undefined;
  // Upstream gives up on an object that has list items with the same key.
  if (checkConfiguration({ ...live }, shape)) return undefined;
  const { changed, removed } = compareValues(config, live, shape) ?? {};
  return difference(difference(setOfValue(config, shape), changed), removed);
}

function sortedJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(',')}]`;
  if (!isObject(value)) return goJson(value);
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${goJson(name)}:${sortedJson(value[name])}`).join(',')}}`;
}

function withoutAnnotation(annotations: JsonObject): JsonObject {
  const { [ANNOTATION]: _, ...others } = annotations;
  return others;
}

/** Keeps the annotation current where there is one, and drops it once it no longer fits. */
export function refreshLastApplied(object: KubeObject, config: JsonObject): KubeObject {
  if (!object.metadata?.annotations?.[ANNOTATION]) return object;
  const { annotations: sent, ...metadata } = fieldsOf(config.metadata);
  if (isObject(sent))
    metadata.annotations = Object.fromEntries(
      Object.entries(withoutAnnotation(sent)).map(([key, text]) => [key, text ?? '']),
    );
  const refreshed = { ...object.metadata.annotations, [ANNOTATION]: `${sortedJson({ ...config, metadata })}\n` };
  const size = Object.entries(refreshed).reduce((sum, [key, value]) => sum + byteLength(key + (value ?? '')), 0);
  const annotations = size > MAX_ANNOTATION_BYTES ? withoutAnnotation(refreshed) : refreshed;
  return { ...object, metadata: { ...object.metadata, annotations: annotations as Record<string, string> } };
}

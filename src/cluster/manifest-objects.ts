// The objects in the text of a manifest, as `kubectl apply` finds them.
import { isList, itemsOfList } from '../api/list.ts';
import type { Unstructured } from '../api/object.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { DecodeError } from '../codec/decode-error.ts';
import { parseManifestStream, type StreamDocument } from '../codec/manifest-stream.ts';
import { objectFault, type Source, syntaxFault } from './manifest-faults.ts';

export interface Manifest {
  object: Unstructured & { apiVersion: string; kind: string };
  /** A problem with it, after its file and line. */
  locate(problem: string): string;
}

export type Warn = (text: string) => void;

function typed(value: unknown, locate: Manifest['locate']): JsonObject & { apiVersion: string; kind: string } {
  if (!isObject(value)) throw new Error(locate('a manifest must be an object with apiVersion and kind'));
  const { apiVersion, kind } = value;
  if (typeof apiVersion !== 'string' || !apiVersion) throw new Error(locate('apiVersion is not set'));
  if (typeof kind !== 'string' || !kind) throw new Error(locate('kind is not set'));
  return { ...value, apiVersion, kind };
}

function manifestOf(value: unknown, locate: Manifest['locate']): Manifest {
  const object = typed(value, locate);
  const { name, generateName, namespace }: JsonObject = isObject(object.metadata) ? object.metadata : {};
  if (object.apiVersion.startsWith('kustomize.config.k8s.io/'))
    throw new Error(locate('only kustomize reads this file: give its folder to -k (kustomizations in the library)'));
  if (object.kind.endsWith('List') && object.items) throw new Error(locate('a list may not hold another list'));
  if (!name && !generateName) throw new Error(locate('metadata.name is not set'));
  if (typeof (name || generateName) !== 'string' || typeof (namespace ?? '') !== 'string')
    throw new Error(locate('a name or namespace must be a string; put it in quotes'));
  return { object: object as unknown as Manifest['object'], locate };
}

function unwrapped(value: unknown, locate: Manifest['locate']): Manifest[] {
  if (value === null) return [];
  const object = typed(value, locate);
  if (object.kind !== 'List' && !isList(object)) return [manifestOf(value, locate)];
  if (!Array.isArray(object.items)) throw new Error(locate('items must be a list'));
  return itemsOfList(object).map((item) => manifestOf(item, locate));
}

function documentsIn(source: Source): StreamDocument[] {
  try {
    return parseManifestStream(source.text);
  } catch (error) {
    throw error instanceof DecodeError ? new Error(syntaxFault(source, error.line ?? 1, error.message)) : error;
  }
}

/** `warn` hears of what kubectl takes in silence, though it is hardly what was meant. */
export function manifestsIn(source: Source, warn?: Warn): Manifest[] {
  const { label, text } = source;
  const documents = documentsIn(source);
  const replaced = text.indexOf('\ufffd');
  if (replaced >= 0)
    warn?.(`${label}:${text.slice(0, replaced).split('\n').length}: what is not UTF-8 here is read as U+FFFD`);
  return documents.flatMap(({ value, line, unread }, index) => {
    if (unread) warn?.(`${label}:${unread}: the document has ended, so this is ignored up to the next ---`);
    const end = documents[index + 1]?.line ?? Number.POSITIVE_INFINITY;
    return unwrapped(value, (problem) => objectFault(source, line, end, problem));
  });
}

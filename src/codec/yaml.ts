import { DUMP_SCHEMA, defineScalarTag, dump, floatCoreTag, NOT_RESOLVED } from 'js-yaml';
import { lazy } from '../base/lazy.ts';
import { DecodeError } from './decode-error.ts';
import type { Document } from './json-parser.ts';
import { Cursor } from './yaml-cursor.ts';
import { readDocument } from './yaml-parser.ts';
import { resolvePlain } from './yaml-scalars.ts';
import { documentOf } from './yaml-values.ts';

export interface YamlDocument extends Document {
  /** Where its content begins. */
  line: number;
}

const CONTROL_CHARACTER = /[^\t\n\r -~\x85\xa0-\ufffd]/;

function open(source: string): Cursor {
  const control = source.search(CONTROL_CHARACTER);
  if (control >= 0)
    throw new DecodeError('yaml: control characters are not allowed', source.slice(0, control).split('\n').length);
  const cursor = new Cursor(source);
  cursor.skip();
  return cursor;
}

/** Whether another document, or something that is no YAML, follows the one that was just read. */
function continues(cursor: Cursor): boolean {
  for (; cursor.seesMarker('...'); cursor.skip()) cursor.at += 3;
  return cursor.char !== undefined;
}

/** As upstream reads a body: it never looks past the first document. `unread` is the line of whatever follows that. */
export function parseFirstYaml(source: string): YamlDocument & { unread?: number } {
  const cursor = open(source);
  const document = documentOf(readDocument(cursor));
  return continues(cursor) ? { ...document, unread: cursor.line } : document;
}

/** Every document of a YAML stream. */
export function parseYaml(source: string): YamlDocument[] {
  const cursor = open(source);
  const documents: YamlDocument[] = [];
  for (let more = cursor.char !== undefined; more; more = continues(cursor)) {
    if (documents.length && !cursor.atDocumentEnd) cursor.misplaced('did not find expected <document start>');
    documents.push(documentOf(readDocument(cursor)));
  }
  return documents;
}

/** Escapes that YAML lacks, characters that it refuses or folds, a colon on another line, a tab at the end, a float. */
const NOT_THE_SAME_IN_YAML = /\\(?:\/|u[dD])|[\x7f-\x9f\u2028\u2029\ufffe\uffff]|\s:|\t[ \r\n]*$|[:,[]\s*-?[\d.]+[eE]/;
/** An escape takes up to six characters, so no shorter key can be too long for YAML. */
const SHORT_KEY = 170;

function hasLongKey(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value)) return value.some(hasLongKey);
  for (const key in value) if (key.length > SHORT_KEY || hasLongKey(value[key as keyof typeof value])) return true;
  return false;
}

/** Whether JSON text with this value is sure to have the same value as YAML. */
export const readsAsJson = (text: string, value: unknown): boolean =>
  !NOT_THE_SAME_IN_YAML.test(text) && !hasLongKey(value);

const outputSchema = lazy(() =>
  DUMP_SCHEMA.withTags(
    // The library's own test for floats also takes a lone dot, which is a key in every managedFields entry.
    floatCoreTag,
    // Claims every string that kubectl would read as something else, so that it is quoted.
    defineScalarTag('tag:yaml.org,2002:int', {
      implicit: true,
      resolve: (text) =>
        /^[-+]?\d[\d_]*(:[0-5]?\d)+$/.test(text) || /^(number|bigint)$/.test(typeof resolvePlain(text))
          ? 0
          : NOT_RESOLVED,
      identify: (value) => typeof value === 'bigint' || Number.isInteger(value),
      represent: (value) => String(value),
    }),
  ),
);

export function formatYaml(value: unknown): string {
  const layout = { sortKeys: true, seqNoIndent: true, quoteStyle: 'double', lineWidth: -1 } as const;
  return dump(value, { ...layout, schema: outputSchema(), noRefs: true, skipInvalid: true });
}

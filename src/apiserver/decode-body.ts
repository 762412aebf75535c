import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import { quote } from '../api/go-format.ts';
import { type KubeObject, splitApiVersion } from '../api/object.ts';
import { kindShape, notRegistered, structShape } from '../api/schema.ts';
import { badRequest, invalid, type StatusError, unclassified } from '../api/status.ts';
import { Check } from '../api/validation/check.ts';
import { messageOf } from '../base/log.ts';
import { DecodeError } from '../codec/decode-error.ts';
import { parseJson } from '../codec/json.ts';
import { type Document, isPlainObject } from '../codec/json-parser.ts';
import { normalize, normalizeDraft } from '../codec/normalize.ts';
import { decodeMessage, unwrapMessage } from '../codec/protobuf/decode.ts';
import { Mismatch } from '../codec/scalars.ts';
import { strictProblems } from '../codec/strict.ts';
import { decodeText } from '../codec/text.ts';
import { parseFirstYaml, readsAsJson } from '../codec/yaml.ts';
import { storedSpecOf } from '../registry/draft.ts';
import { type BodyType, withType } from '../registry/endpoint.ts';
import type { ApiRequest } from '../registry/request.ts';

export type Format = 'json' | 'yaml' | 'protobuf';

type Strictness = Pick<ApiRequest, 'fieldValidation' | 'warn'>;
interface TypeMeta {
  apiVersion: string;
  kind: string;
}

const TYPE_META =
  'struct { APIVersion string "json:\\"apiVersion,omitempty\\""; Kind string "json:\\"kind,omitempty\\"" }';
const unreadable = (why: string): DecodeError => new DecodeError(`couldn't get version/kind; json parse error: ${why}`);

/** The first document of a YAML body. JSON, which most such bodies are, takes the faster parser. */
export function parseYamlBody(body: Buffer): Document {
  let text: string;
  try {
    text = decodeText(body, { fatal: true });
  } catch {
    throw new DecodeError('yaml: invalid leading UTF-8 octet');
  }
  try {
    const document = text.startsWith('{') ? parseJson(text) : undefined;
    if (document && !document.duplicates && readsAsJson(text, document.value)) return document;
  } catch {
    // It may still be YAML's flow style.
  }
  return parseFirstYaml(text);
}

function typeMetaOf(value: unknown, expected: TypeMeta): TypeMeta {
  if (value === null) return expected;
  if (!isPlainObject(value)) throw unreadable(new Mismatch(value, TYPE_META).explain());
  const read = (field: keyof TypeMeta): string => {
    const given = value[field] ?? '';
    if (typeof given === 'string') return given || expected[field];
    throw unreadable(new Mismatch(given, 'string').explain().replace('Go value', `Go struct field .${field}`));
  };
  const found = { apiVersion: read('apiVersion'), kind: read('kind') };
  if (found.apiVersion.split('/').length > 2)
    throw new DecodeError(`unexpected GroupVersion string: ${found.apiVersion}`);
  return found;
}

function cannotHandle(found: TypeMeta, type: BodyType, why: string): StatusError {
  if (type.decodeFailure) return badRequest(type.decodeFailure);
  const { version } = splitApiVersion(found.apiVersion);
  return badRequest(`${found.kind} in version ${quote(version)} cannot be handled as a ${type.kind}: ${why}`);
}

const wrongVersion = (found: TypeMeta, type: BodyType): StatusError =>
  badRequest(
    `the API version in the data (${found.apiVersion}) does not match the expected API version (${type.apiVersion})`,
  );

function checkCustomType(found: TypeMeta, type: BodyType, value: unknown): void {
  if (found.apiVersion !== type.apiVersion) throw wrongVersion(found, type);
  const at = new Check();
  if (found.kind !== type.kind) at.field('kind').invalid(found.kind, `must be ${type.kind}`);
  const subject = { group: splitApiVersion(type.apiVersion).group, kind: found.kind };
  if (at.causes.length) throw invalid(subject, String((value as Partial<KubeObject>).metadata?.name ?? ''), at.causes);
}

function checkType(found: TypeMeta, type: BodyType, value: unknown): void {
  if (type.shape.unstructured) {
    checkCustomType(found, type, value);
    return;
  }
  const { kind, apiVersion } = found;
  const olderEviction = kind === 'Eviction' && apiVersion === 'policy/v1beta1';
  if (kind === type.kind && (apiVersion === type.apiVersion || olderEviction)) return;
  if (!kindShape(apiVersion, kind)) throw cannotHandle(found, type, notRegistered(kind, apiVersion));
  // Kinds that moved between groups still convert, and are refused only afterwards.
  if (kind === type.kind) throw wrongVersion(found, type);
  const from = `${splitApiVersion(apiVersion).version}.${kind}`;
  const to = `${type.shape.id.split('.')[0]}.${type.kind}`;
  throw cannotHandle(found, type, `converting (${from}) to (${to}): unknown conversion`);
}

/** With `reuse` the draft is made of the document's own parts, which nothing else may hold. */
function toDraft(
  document: Document,
  found: TypeMeta,
  type: BodyType,
  { fieldValidation, warn }: Strictness,
  reuse = false,
): KubeObject {
  let suspect = Boolean(document.duplicates);
  let draft: KubeObject;
  try {
    draft = normalizeDraft(type.shape, withType(document.value as object | null, type), {
      reuse,
      keep: storedSpecOf(type, document.value),
      onDropped() {
        suspect = true;
      },
    });
    type.custom?.coerce(draft);
  } catch (error) {
    throw error instanceof DecodeError ? cannotHandle(found, type, error.message) : error;
  }
  if (fieldValidation === 'Ignore') return draft;
  const repeated = document.repeatedKeys ?? [];
  const problems = suspect ? strictProblems(document, type.shape) : [];
  if (fieldValidation === 'Strict' && repeated.length + problems.length) {
    const all = [...(repeated.length ? [`yaml: unmarshal errors:\n  ${repeated.join('\n  ')}`] : []), ...problems];
    throw cannotHandle(found, type, `strict decoding error: ${all.join(', ')}`);
  }
  for (const problem of [...repeated, ...problems]) warn(problem);
  return draft;
}

/** A draft from a value that needs no parsing. */
export function decodeValue(value: unknown, type: BodyType, strictness: Strictness): KubeObject {
  let found: TypeMeta;
  try {
    found = typeMetaOf(value, type);
  } catch (error) {
    throw badRequest(`the object provided is unrecognized (must be of type ${type.kind}): ${messageOf(error)}`);
  }
  checkType(found, type, value);
  return toDraft({ value }, found, type, strictness);
}

function parseText(body: Buffer, format: Format): Document {
  if (format === 'yaml') return parseYamlBody(body);
  try {
    return parseJson(body.toString(), true);
  } catch (error) {
    throw error instanceof DecodeError ? unreadable(error.message) : error;
  }
}

function summarize(body: Buffer): string {
  const start = body.toString(body[0] === 0x7b ? 'utf8' : 'hex', 0, 30);
  return body.length ? `${start}${body.length > 30 ? ' ...' : ''}` : '<empty>';
}

/** A draft from a request's body. Throws BadRequest. */
export function decodeBody(body: Buffer, format: Format, type: BodyType, strictness: Strictness): KubeObject {
  let found: TypeMeta | undefined;
  try {
    const envelope = format === 'protobuf' ? unwrapMessage(body) : undefined;
    const parsed = envelope ? { value: envelope } : parseText(body, format);
    found = typeMetaOf(parsed.value, type.shape.unstructured ? { apiVersion: '', kind: '' } : type);
    if (!found.kind && strictness.fieldValidation === 'Ignore')
      throw cannotHandle(type, type, `Object 'Kind' is missing in '${body}'`);
    if (!found.kind)
      throw badRequest(
        `the object provided is unrecognized (must be of type ${type.kind}): Object 'Kind' is missing in '${body}' (${summarize(body)})`,
      );
    checkType(found, type, parsed.value);
    // YAML's aliases put one value in several places, and a custom resource is coerced before the document is checked.
    if (!envelope) return toDraft(parsed, found, type, strictness, format === 'json' && !type.custom);
    const value = decodeMessage(type.shape, envelope.bare, { kind: type.kind, apiVersion: type.apiVersion });
    return toDraft({ value }, found, type, strictness, true);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    if (found) throw cannotHandle(found, type, error.message);
    throw badRequest(
      `the object provided is unrecognized (must be of type ${type.kind}): ${error.message} (${summarize(body)})`,
    );
  }
}

/** Upstream reads these apart from other bodies, and does not classify what goes wrong. */
export function decodeDeleteOptions(body: Buffer, format: Format): DeleteOptions {
  const shape = structShape('meta.v1.DeleteOptions');
  try {
    const envelope = format === 'protobuf' ? unwrapMessage(body) : undefined;
    const value = envelope ?? parseText(body, format).value;
    const { kind, apiVersion } = typeMetaOf(value, { apiVersion: 'meta.k8s.io/v1', kind: 'DeleteOptions' });
    if (kind !== 'DeleteOptions')
      throw new DecodeError(notRegistered(kind, apiVersion, 'pkg/apis/meta/internalversion/scheme/register.go:27'));
    return normalize(shape, envelope ? decodeMessage(shape, envelope.bare) : value);
  } catch (error) {
    throw error instanceof DecodeError ? unclassified(error.message) : error;
  }
}

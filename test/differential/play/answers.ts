// Answers with what upstream leaves to chance taken out.
import { kindShape } from '../../../src/api/schema.ts';
import { stringify } from '../../../src/base/json.ts';
import { normalize } from '../../../src/codec/normalize.ts';
import { decodeMessage, unwrapMessage } from '../../../src/codec/protobuf/decode.ts';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

/** The body as JSON would have it. */
export function bodyOf({ headers, body, bytes }) {
  if (headers['content-type'] !== PROTOBUF) return body;
  const { apiVersion, kind, bare } = unwrapMessage(bytes);
  const shape = kindShape(apiVersion, kind);
  return JSON.parse(stringify(normalize(shape, decodeMessage(shape, bare, { apiVersion, kind }))));
}

/** A uid must have no say in an order. */
const textOf = (value) => JSON.stringify(value).replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, '');
const byText = (a, b) => (textOf(a) < textOf(b) ? -1 : 1);

/** Upstream walks its maps in random order, and reports their problems as it meets them. */
function inFixedOrder(status) {
  const causes = status.details?.causes;
  if (causes?.length > 1) {
    const opening = status.message.slice(0, status.message.search(/[:[]/));
    return { ...status, message: opening, details: { ...status.details, causes: causes.toSorted(byText) } };
  }
  const message = status.message
    // Of several unknown fields it names one.
    ?.replace(
      /^(failed to create typed \w+ object \(.*?\)|failed to convert new object): .*field not declared in schema.*/s,
      '$1: field not declared',
    )
    .replace(/(ResourceVersion in [a-z ]+(?:\(|: ))\d+/g, '$1…')
    // A body without a kind is quoted, with the version in it.
    .replace(/(Object 'Kind' is missing in '.*')(?: \(.*\))?$/s, (_, quoted) =>
      quoted.replace(/(resourceVersion":")\d+/g, '$1…'),
    )
    // A refused patch quotes the whole object, with its version and its managers in the order of their times.
    .replace(/patch: Invalid value: ".*": /s, 'patch: Invalid value: …: ');
  const details = causes?.[0]?.field === 'patch' ? undefined : status.details;
  return { ...status, details, message: message?.includes('\n') ? message.split('\n').sort().join('\n') : message };
}

export function comparable(answer) {
  const body = bodyOf(answer);
  if (body?.kind === 'TokenRequest') body.status.token &&= '<token>';
  // Upstream lists the rules in the order in which it finds their bindings in a map.
  if (body?.kind === 'SelfSubjectRulesReview')
    for (const rules of ['resourceRules', 'nonResourceRules']) body.status[rules]?.sort(byText);
  return {
    status: answer.status,
    type: answer.headers['content-type'],
    warnings: answer.warnings.length ? answer.warnings.toSorted() : undefined,
    body: body?.kind === 'Status' ? inFixedOrder(body) : body,
  };
}

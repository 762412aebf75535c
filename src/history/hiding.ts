// Keeps Secrets' values out of what is shown and saved, wherever an operator has copied them to.
import type { Secret } from '../api/generated/core-v1.ts';
import type { KubeObject, Status } from '../api/object.ts';
import { isObject } from '../base/json.ts';
import type { Redactor } from '../diagnose/secrets/redactor.ts';

export const HIDDEN = '[hidden]';
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Fields that refer to objects. A user name such as `postgres` is often both a Secret's value and part of these. */
const REFERENCES = /^(apiVersion|kind|uid|name|namespace|key|image|labels|selector|matchLabels|.*Name)$/;

/** A copy with secret values hidden, and texts cut at `maxLength`. `field` is the one that holds `value`. */
export function redacted(value: unknown, redactor: Redactor, field = '', maxLength = Infinity): unknown {
  if (typeof value === 'string') {
    const text = value.slice(0, maxLength);
    const isCut = text.length < value.length;
    return `${REFERENCES.test(field) ? text : redactor.redact(text, isCut)}${isCut ? '...' : ''}`;
  }
  if (Array.isArray(value)) return value.map((item) => redacted(item, redactor, field, maxLength));
  if (!isObject(value)) return value;
  const inner = (key: string): string => (/^(labels|selector|matchLabels)$/.test(field) ? field : key);
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key, redacted(each, redactor, inner(key), maxLength)]),
  );
}

/** For a dump. A Secret keeps its keys, so that references to them can still be followed. */
export function withoutSecrets(object: KubeObject, redactor: Redactor): unknown {
  const { managedFields: _, annotations, ...metadata } = object.metadata;
  const isSecret = object.kind === 'Secret';
  const kept = Object.entries(annotations ?? {}).filter(
    ([key, value]) => key !== LAST_APPLIED && !(isSecret && /[{\n]/.test(value)),
  );
  const { data } = object as Secret;
  const emptied = isSecret && data && { data: Object.fromEntries(Object.keys(data).map((key) => [key, ''])) };
  const shown = { ...metadata, annotations: kept.length ? Object.fromEntries(kept) : undefined };
  return redacted({ ...object, metadata: shown, ...emptied }, redactor);
}

/** What may be kept of why a write to a Secret was refused. Its values are not stored, so nothing could hide them later. */
export function secretRefusal({ code, message = '', details }: Status): string {
  if (
    code === 404 ||
    code === 409 ||
    / (cannot \w+ resource|exceeded quota|because it is being terminated)/.test(message)
  )
    return message;
  const judge =
    /^(admission webhook "[^"]*" denied the request|.*?ValidatingAdmissionPolicy '[^']*'|.*?failed calling webhook "[^"]*")/;
  const fields = details?.causes?.flatMap(({ field, reason }) =>
    field && /^[\w.[\]/-]+$/.test(field) ? `${field}: ${reason}` : [],
  );
  return `${judge.exec(message)?.[0] ?? (fields?.join(', ') || 'refused')} (the rest is not kept, since it may quote the Secret)`;
}

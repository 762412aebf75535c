import type { ManagedFieldsEntry } from '../../api/generated/meta-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { KubeObject } from '../../api/object.ts';
import { internalError } from '../../api/status.ts';
import { formatTime } from '../../api/time.ts';
import { clone, deepEqual } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { parseJson } from '../../codec/json.ts';
import { applyJsonPatch } from '../../merge/json-patch.ts';
import type { AdmissionRequest } from '../../registry/admission.ts';
import { asConnectObject } from '../../registry/admit.ts';
import { withDefaults } from '../../registry/draft.ts';
import { admittedTypeOf, draftOf } from '../../registry/endpoint.ts';
import { noteRawMetadata } from '../../registry/raw-metadata.ts';
import type { Resource } from '../../registry/resource.ts';
import { convertOne } from '../../registry/stored.ts';
import { unpruned } from '../review.ts';
import type { Invocation } from './call.ts';

interface Operation {
  op?: string;
  path?: string;
}

/** A patch is refused with no reason given, so this finds the operation at fault for the webhook's author. */
function explain(object: unknown, operations: Operation[]): string {
  let current = object;
  for (const operation of operations) {
    try {
      current = applyJsonPatch(current, [operation]);
    } catch {
      const { op, path = '' } = operation ?? {};
      return `${op} operation does not apply: doc is missing path: ${op === 'replace' ? path : quote(String(path))}: missing value`;
    }
  }
  return 'the patch is too large';
}

/** Upstream holds a manager's new time to the nanosecond. The first patch rounds it, which counts as a change. */
function losesPrecision({ object, oldObject, context, mutateAgain }: AdmissionRequest): boolean {
  const now = formatTime(context.now);
  const isNew = (entry: ManagedFieldsEntry): boolean =>
    entry.time === now && !oldObject?.metadata.managedFields?.some((old) => deepEqual(old, entry));
  return !mutateAgain && Boolean(object?.metadata.managedFields?.some(isNew));
}

/** Applies a webhook's patch to the request's object. Returns whether that changed anything. */
export async function applyWebhookPatch(
  request: AdmissionRequest,
  { webhook, matched, inputs }: Invocation,
  encoded: string,
): Promise<boolean> {
  const before = inputs.json.object;
  const type = admittedTypeOf({ resource: matched, subresource: request.subresource });
  let draft: KubeObject;
  let patched: unknown;
  try {
    const operations = parseJson(Buffer.from(encoded, 'base64').toString()).value ?? [];
    if (!Array.isArray(operations))
      throw new Error(`admission webhook ${quote(webhook.name)} returned a patch that is not a list`);
    if (!operations.length) return false;
    if (!before)
      throw new Error(
        `admission webhook ${quote(webhook.name)} attempted to modify the object, which is not supported for this operation`,
      );
    try {
      patched = applyJsonPatch(before, operations);
    } catch {
      throw new Error(explain(before, operations.slice(0, 1000)));
    }
    draft = draftOf(type, patched as object);
    if (type.custom) noteRawMetadata(draft, patched as KubeObject);
  } catch (error) {
    throw internalError(messageOf(error));
  }
  if (request.operation === 'CONNECT') {
    request.object = asConnectObject(draft);
    return !deepEqual(draft, before);
  }
  const changed = type.custom ? !deepEqual(patched, before) : !deepEqual(draft, before) || losesPrecision(request);
  const defaulted = withDefaults(type, draft);
  const converted =
    type === matched ? await convertOne(request.resource, defaulted, request.resource.apiVersion) : defaulted;
  request.object = draftOf(admittedTypeOf(request), converted);
  if (request.resource.custom) {
    const whole = clone(patched as KubeObject);
    type.defaults?.(whole);
    unpruned.set(request.object, whole);
  }
  return changed;
}

/** Webhooks that are called one after another in one version, between which upstream neither converts nor prunes. */
export interface Run {
  matched: Resource;
  earlier: KubeObject | undefined;
}

export async function endRun(request: AdmissionRequest, { matched, earlier }: Run): Promise<void> {
  const { object, resource } = request;
  if (!object || !earlier || object === earlier) return;
  unpruned.delete(object);
  if (!matched.afterWebhooks || admittedTypeOf(request) !== resource) return;
  const result = matched.afterWebhooks(object, earlier);
  request.object = draftOf(resource, await convertOne(resource, result, resource.apiVersion));
}

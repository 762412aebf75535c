import { randomUUID } from 'node:crypto';
import type { AdmissionResponse, AdmissionReview } from '../../api/generated/admission-v1.ts';
import type { MutatingWebhook } from '../../api/generated/admissionregistration-v1.ts';
import { quote } from '../../api/go-format.ts';
import { structShape } from '../../api/schema.ts';
import { forbidden, internalError, StatusError } from '../../api/status.ts';
import { type Log, messageOf } from '../../base/log.ts';
import type { Inputs } from '../../cel/admission.ts';
import { normalize } from '../../codec/normalize.ts';
import type { AdmissionRequest } from '../../registry/admission.ts';
import type { Resource } from '../../registry/resource.ts';
import { perform } from '../../registry/tasks/task.ts';
import type { WebhookCaller } from '../../registry/webhook-caller.ts';
import { matchedResource } from '../matching.ts';
import { inputsOf } from '../review.ts';
import { matchConditions } from './conditions.ts';

/** A validating webhook has the same fields, less one. */
export type Webhook = MutatingWebhook;

export interface WebhookParts {
  caller: WebhookCaller;
  log: Log;
}

/** A webhook that applies to a request, with the request in the version that it asked for. */
export interface Invocation {
  webhook: Webhook;
  matched: Resource;
  inputs: Inputs;
}

export async function invocationOf(
  webhook: Webhook,
  request: AdmissionRequest,
  mutating: boolean,
): Promise<Invocation | undefined> {
  const { rules, matchPolicy, namespaceSelector, objectSelector } = webhook;
  const matched =
    rules && (await matchedResource({ resourceRules: rules, matchPolicy, namespaceSelector, objectSelector }, request));
  if (!matched) return undefined;
  const inputs = await inputsOf(request, matched, mutating);
  const { authorize, ...facts } = inputs;
  const applies =
    !webhook.matchConditions ||
    (await perform(matchConditions, [webhook.matchConditions, facts], request.context, authorize));
  if (typeof applies === 'string' && webhook.failurePolicy !== 'Ignore')
    throw forbidden(request.resource, request.name, applies);
  return applies === true ? { webhook, matched, inputs } : undefined;
}

/** Throws if the answer is not one to this request. Only v1 has strict rules. */
function responseIn(
  review: AdmissionReview,
  sent: { apiVersion: string; uid: string },
  mutating: boolean,
): AdmissionResponse {
  const { apiVersion = '', kind = '', response } = review;
  if (!response) throw new Error('webhook response was absent');
  if (sent.apiVersion.endsWith('beta1')) return { ...response, patch: mutating ? response.patch : undefined };
  if (response.uid !== sent.uid)
    throw new Error(`expected response.uid=${quote(sent.uid)}, got ${quote(response.uid)}`);
  if (apiVersion !== sent.apiVersion || kind !== 'AdmissionReview') {
    throw new Error(
      `expected webhook response of ${sent.apiVersion}, Kind=AdmissionReview, got ${apiVersion.includes('/') ? '' : '/'}${apiVersion}, Kind=${kind}`,
    );
  }
  const { patch, patchType } = response;
  if (!mutating && (patch || patchType !== undefined))
    throw new Error(`validating webhook may not return response.${patch ? 'patch' : 'patchType'}`);
  if (patch && patchType === undefined) throw new Error('webhook returned response.patch but not response.patchType');
  if (!patch && patchType !== undefined) throw new Error('webhook returned response.patchType but not response.patch');
  if (patch && patchType !== 'JSONPatch') throw new Error(`unsupported patch type ${quote(patchType ?? '')}`);
  return response;
}

async function ask(
  { caller }: WebhookParts,
  { webhook, inputs: { json } }: Invocation,
  mutating: boolean,
): Promise<AdmissionResponse> {
  const version = webhook.admissionReviewVersions?.find((each) => each === 'v1' || each === 'v1beta1');
  const sent = { apiVersion: `admission.k8s.io/${version}`, uid: randomUUID() };
  const request = {
    uid: sent.uid,
    ...(json.request as object),
    object: json.object ?? null,
    oldObject: json.oldObject ?? null,
  };
  let review: AdmissionReview;
  try {
    const answer = await caller.post(
      webhook.clientConfig,
      { kind: 'AdmissionReview', apiVersion: sent.apiVersion, request },
      webhook.timeoutSeconds ?? 10,
    );
    review = normalize(structShape('admission.v1.AdmissionReview'), answer);
  } catch (error) {
    throw new Error(`failed to call webhook: ${messageOf(error)}`);
  }
  try {
    return responseIn(review, sent, mutating);
  } catch (error) {
    throw new Error(`received invalid webhook response: ${messageOf(error)}`);
  }
}

function denial(name: string, { status }: AdmissionResponse): StatusError {
  const { code = 0, reason = '', message, details } = status ?? {};
  const why = message || reason ? `: ${message || reason}` : ' without explanation';
  return new StatusError(
    code >= 400 && code < 600 ? code : 400,
    reason,
    `admission webhook ${quote(name)} denied the request${why}`,
    details,
  );
}

/** Resolves to the webhook's consent, or to undefined if it failed and may be ignored. Throws for a refusal. */
export async function callWebhook(
  parts: WebhookParts,
  invocation: Invocation,
  request: AdmissionRequest,
  mutating: boolean,
): Promise<AdmissionResponse | undefined> {
  const { name, failurePolicy } = invocation.webhook;
  let response: AdmissionResponse;
  try {
    response = await ask(parts, invocation, mutating);
  } catch (error) {
    const failure = `failed calling webhook ${quote(name)}: ${messageOf(error)}`;
    parts.log.warning(
      `Failed calling webhook, failing ${failurePolicy === 'Ignore' ? 'open' : 'closed'} ${name}: ${failure}`,
    );
    if (failurePolicy === 'Ignore') return undefined;
    throw internalError(failure);
  }
  for (const [key, value] of Object.entries(response.auditAnnotations ?? {}))
    request.context.annotate(`${name}/${key}`, value);
  for (const warning of response.warnings ?? []) if (warning) request.context.warn(warning);
  if (!response.allowed) throw denial(name, response);
  return response;
}

// A request as policies and webhooks are shown it.
import { type KubeObject, splitApiVersion } from '../api/object.ts';
import { structShape } from '../api/schema.ts';
import { withSentEmpties } from '../api/sent-empty.ts';
import { hasReason, internalError } from '../api/status.ts';
import type { Inputs } from '../cel/admission.ts';
import { normalizeDraft } from '../codec/normalize.ts';
import type { AdmissionRequest } from '../registry/admission.ts';
import { admittedTypeOf, draftOf } from '../registry/endpoint.ts';
import { withRawMetadata } from '../registry/raw-metadata.ts';
import type { Resource } from '../registry/resource.ts';
import { convertOne } from '../registry/stored.ts';
import { isNamespaces } from './matching.ts';
import { asSent, storedAs, withUntouched } from './other-version.ts';

const OPTIONS = { CREATE: 'CreateOptions', UPDATE: 'UpdateOptions', DELETE: 'DeleteOptions', CONNECT: undefined };

/** A custom resource as the last webhook left it, which the next in the same version sees with its unknown fields. */
export const unpruned = new WeakMap<KubeObject, KubeObject>();

function identify(resource: Resource, subresource: string): { kind: object; resource: object } {
  const { apiVersion, kind } = admittedTypeOf({ resource, subresource });
  const { group, version, plural } = resource;
  return { kind: { ...splitApiVersion(apiVersion), kind }, resource: { group, version, resource: plural } };
}

/** The `request` of an AdmissionReview, without its uid and with null objects. `matched` is the resource that a rule named. */
function describeRequest(
  request: AdmissionRequest,
  matched: Resource,
): Record<string, unknown> & { namespace?: string } {
  const { operation, resource, subresource, name, context } = request;
  const { name: username, uid, groups, extra } = context.user;
  const original = identify(resource, subresource);
  const kind = OPTIONS[operation];
  const options = { ...request.options, kind, apiVersion: 'meta.k8s.io/v1' };
  return {
    ...identify(matched, subresource),
    subResource: subresource || undefined,
    requestKind: original.kind,
    requestResource: original.resource,
    requestSubResource: subresource || undefined,
    name: name || undefined,
    namespace: (isNamespaces(resource) ? name : context.namespace) || undefined,
    operation,
    userInfo: { username, uid: uid || undefined, groups, extra },
    object: null,
    oldObject: null,
    dryRun: context.dryRun,
    options: kind ? normalizeDraft(structShape(`meta.v1.${kind}`), options) : null,
  };
}

/** Decoding gives a custom resource the creation time of its release's ObjectMeta, which only a create then clears. */
const withNullTime = (object: KubeObject, { operation, context }: AdmissionRequest): KubeObject =>
  operation === 'UPDATE' && !object.metadata.creationTimestamp && !context.release.has.omitsZeroTimes
    ? { ...object, metadata: { ...object.metadata, creationTimestamp: null as never } }
    : object;

/** What expressions see of a request that matched as `matched`. */
export async function inputsOf(request: AdmissionRequest, matched: Resource, mutating = false): Promise<Inputs> {
  const { resource, subresource, name, context } = request;
  const type = admittedTypeOf(request);
  const present = async (object: KubeObject | undefined): Promise<KubeObject | undefined> => {
    const whole = object && unpruned.get(object);
    if (whole && (type !== resource || whole.apiVersion === matched.apiVersion)) return whole;
    const draft = object && draftOf(type, object);
    const normalized = draft && (type.custom ? withNullTime(withRawMetadata(draft), request) : withSentEmpties(draft));
    if (!draft || !normalized || type !== resource) return normalized;
    return convertOne(
      resource,
      matched === resource ? normalized : asSent(normalized, draft, resource),
      matched.apiVersion,
    ).catch((error) => {
      throw hasReason(error, '') ? internalError(error.message) : error;
    });
  };
  const stored = await storedAs(matched, request);
  const object = await present(request.object);
  const oldObject = stored ?? (await present(request.oldObject));
  const described = describeRequest(request, matched);
  const { group, version, plural } = resource;
  return {
    json: {
      object: stored && object && !mutating ? withUntouched(object, stored, request) : object,
      oldObject,
      request: described,
    },
    user: context.user,
    authorize: (user, action) => context.authorizer.authorize(user, action),
    subject: { group, version, plural, subresource, namespace: described.namespace ?? '', name },
  };
}

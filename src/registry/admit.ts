import type { KubeObject, Unstructured } from '../api/object.ts';
import { internalError } from '../api/status.ts';
import { deepEqual } from '../base/json.ts';
import { managedFieldsProblem } from '../merge/field-manager.ts';
import type { AdmissionRequest, AdmissionTarget } from './admission.ts';
import { mayShareSpec, unshareSpec } from './draft.ts';
import { dropRepeatedOwners } from './owner-references.ts';
import type { ApiRequest } from './request.ts';

type Operation = AdmissionTarget['operation'];

function admissionRequest(
  request: ApiRequest,
  operation: Operation,
  object?: KubeObject,
  oldObject?: KubeObject,
): AdmissionRequest {
  const { resource, subresource } = request;
  return {
    operation,
    resource,
    subresource,
    name: request.name || (object?.metadata.name ?? ''),
    object,
    oldObject,
    context: request,
    options: request.query,
    registry: request.registry,
  };
}

/** Runs every step's `mutate`, and returns the draft as they left it. */
export async function mutate<T extends KubeObject | undefined>(
  request: ApiRequest,
  operation: Operation,
  draft: T,
  old?: KubeObject,
): Promise<T> {
  const admission = admissionRequest(request, operation, draft, old);
  const keepsSpec = (draft as Unstructured | undefined)?.spec === (old as Unstructured | undefined)?.spec;
  if (draft && !(keepsSpec && mayShareSpec(request.subresource))) unshareSpec(draft);
  const managedFields = draft?.metadata.managedFields;
  for (let round = 1; round <= (admission.mutateAgain ? 2 : 1); round++) {
    for (const step of stepsFor(request)) {
      const waiting = step.mutate && step.handles(admission) && step.mutate(admission);
      if (waiting) await waiting;
    }
  }

  const metadata = admission.object?.metadata;
  const problem = metadata?.managedFields !== managedFields && managedFieldsProblem(metadata?.managedFields);
  if (metadata && problem) {
    metadata.managedFields = managedFields;
    request.warn(
      `.metadata.managedFields was in an invalid state after admission; this could be caused by an outdated mutating admission controller; please fix your requests: ${problem}`,
    );
  }
  if (admission.object) dropRepeatedOwners(request, admission.object, true);
  return admission.object as T;
}

/** A built-in kind that is not served holds only the server's own records, of which upstream's plugins would see nothing. */
const stepsFor = ({ resource, registry }: ApiRequest): ApiRequest['registry']['admission'] =>
  resource.served || resource.custom || resource.standsIn ? registry.admission : [];

/** Runs every step's `validate`. */
export async function approve(
  request: ApiRequest,
  operation: Operation,
  object?: KubeObject,
  old?: KubeObject,
): Promise<void> {
  const admission = admissionRequest(request, operation, object, old);
  for (const step of stepsFor(request)) {
    const waiting = step.validate && step.handles(admission) && step.validate(admission);
    if (waiting) await waiting;
  }
}

/** A stream's options stand where an object would, although they have no metadata. */
export const asConnectObject = (options: object): KubeObject =>
  Object.defineProperty(options, 'metadata', { value: {} }) as KubeObject;

/** Admits a stream, and returns its options as webhooks left them. */
export async function admitConnect<T extends object>(request: ApiRequest, options: T): Promise<Partial<T>> {
  const object = await mutate(request, 'CONNECT', asConnectObject(options));
  await approve(request, 'CONNECT', object);
  return object as object;
}

/** For a stream that goes by its URL whatever its options become. */
export async function admitConnectUnchanged(request: ApiRequest, options: Record<string, unknown>): Promise<void> {
  const admitted = await admitConnect(request, { ...options });
  for (const [field, value] of Object.entries(options))
    if (!deepEqual(admitted[field], value))
      throw internalError(
        `a webhook changed the ${field} of a ${request.subresource} request, which Coracle does not support`,
      );
}

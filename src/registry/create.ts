import { generateName, type KubeObject, type Status } from '../api/object.ts';
import { showEmpties } from '../api/sent-empty.ts';
import { alreadyExists, invalid, StatusError, unclassified } from '../api/status.ts';
import { formatTime } from '../api/time.ts';
import { Check } from '../api/validation/check.ts';
import { pathSegment } from '../api/validation/formats.ts';
import { validateCommonMetadata } from '../api/validation/metadata.ts';
import { approve, mutate } from './admit.ts';
import { renormalized, withDefaults } from './draft.ts';
import { bodyTypeOf, draftOf, placeInNamespace, storedKind, subresourceOf } from './endpoint.ts';
import { dropDisabledFields } from './gates/disabled-fields.ts';
import { dropRepeatedOwners } from './owner-references.ts';
import { recordOwnership } from './ownership.ts';
import { parentOf } from './parent.ts';
import { streamFor } from './random-stream.ts';
import type { ApiRequest } from './request.ts';
import { reserving } from './reservation.ts';
import type { Parent } from './resource.ts';
import { loadExisting, save, serve } from './stored.ts';

const NAME_ATTEMPTS = 8;

function clearSystemMetadata({ metadata }: KubeObject): void {
  for (const field of [
    'uid',
    'creationTimestamp',
    'deletionTimestamp',
    'deletionGracePeriodSeconds',
    'selfLink',
  ] as const) {
    if (metadata[field] !== undefined) metadata[field] = undefined;
  }
}

/** The steps of a create that follow mutating admission. Resolves to undefined if the name is taken. */
export function insert(request: ApiRequest, draft: KubeObject): Promise<KubeObject | undefined> {
  const { resource } = request;
  placeInNamespace(draft, resource, request.namespace);
  draft.metadata.uid = streamFor(request, `${resource.collection} uid`, draft.metadata.name).uuid();
  draft.metadata.creationTimestamp = formatTime(request.now);
  return reserving(request, draft, undefined, async () => {
    dropDisabledFields(request.release, resource.shape, draft);
    resource.prepareCreate?.(draft, request);
    const object = renormalized(resource, draft);
    const at = Check.under({ release: request.release });
    await resource.validate(object, at, request);
    if (!at.causes.length) validateCommonMetadata(object.metadata, at, pathSegment, resource.namespaced);
    if (at.causes.length)
      throw invalid(storedKind(resource), object.metadata.name ?? '', showEmpties(at.causes, object));
    for (const warning of resource.warnings?.(object, undefined, request.release) ?? []) request.warn(warning);
    await approve(request, 'CREATE', object);

    // An update that creates, and a dry run, are not held to this.
    if (!request.name && !request.dryRun && Number(object.metadata.resourceVersion)) {
      throw unclassified('resourceVersion should not be set on objects to be created');
    }
    const stored = await save(request, object, undefined);
    return { result: stored && (await serve(resource, stored)), changed: stored !== undefined };
  });
}

async function nameTaken(request: ApiRequest, name: string, generated: boolean): Promise<StatusError> {
  const { resource } = request;
  const subject = generated ? { group: storedKind(resource).group, plural: resource.plural } : resource;
  const { status, message } = alreadyExists(subject, name);
  const existing = await loadExisting({ ...request, name }).catch(() => undefined);
  const prefix = existing?.object.metadata.deletionTimestamp ? 'object is being deleted: ' : '';
  if (!generated) return new StatusError(409, 'AlreadyExists', `${prefix}${message}`, status.details);
  const advice = 'the server was not able to generate a unique name for the object';
  return new StatusError(409, 'AlreadyExists', `${prefix}${message}, ${advice}`, {
    ...status.details,
    retryAfterSeconds: 1,
  });
}

async function store(request: ApiRequest, admitted: KubeObject): Promise<KubeObject> {
  const prefix = admitted.metadata.name ? undefined : admitted.metadata.generateName;
  for (let attempt = 1; ; attempt++) {
    const draft = prefix ? draftOf(request.resource, admitted) : admitted;
    if (prefix)
      draft.metadata.name = generateName(prefix, streamFor(request, `${request.resource.collection} name`, prefix));
    const created = await insert(request, draft);
    if (created) return created;
    if (!prefix || attempt === NAME_ATTEMPTS)
      throw await nameTaken(request, draft.metadata.name ?? '', Boolean(admitted.metadata.generateName));
  }
}

/** A POST, to a collection or to an action. `body` is a draft of the endpoint's kind, which this uses up. */
export async function create(request: ApiRequest, body: KubeObject): Promise<KubeObject | Status> {
  const { resource } = request;
  const type = bodyTypeOf(request);
  const subresource = subresourceOf(request);
  const draft = withDefaults(type, body);
  placeInNamespace(draft, resource, request.namespace);
  const action = subresource?.type === 'action' ? subresource : undefined;
  if (!action?.keepsUid?.(request.release)) clearSystemMetadata(draft);
  dropRepeatedOwners(request, draft);
  await recordOwnership(request, undefined, draft);
  const admitted = await mutate(request, 'CREATE', draft);
  if (!subresource && !resource.computed) return store(request, admitted);

  const parent = <P>(collection: string, name: string): Parent<P> => parentOf(request, collection, name);
  await action?.prepare?.(admitted, parent(resource.collection, request.name), request);
  const object = draftOf(type, admitted);
  await approve(request, 'CREATE', object);
  const answer = action
    ? await action.create(object, parent(resource.collection, request.name), request)
    : await resource.computed?.create?.(object, request, parent);
  if (!answer) throw unclassified(`${resource.plural} cannot be created`);
  return answer.kind === 'Status' ? answer : draftOf(type, answer);
}

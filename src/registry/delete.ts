import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import { type KubeObject, keyOf, type List, type Status } from '../api/object.ts';
import { conflict, hasReason, success } from '../api/status.ts';
import { formatTime } from '../api/time.ts';
import { atRevision, revisionOf } from '../storage/store.ts';
import { approve, mutate } from './admit.ts';
import { type DeletionPlan, finalizersFor, planDeletion } from './deletion-plan.ts';
import { draftOf, storedKind } from './endpoint.ts';
import { list } from './list.ts';
import type { ListQuery } from './options.ts';
import type { ApiRequest } from './request.ts';
import type { Resource } from './resource.ts';
import { convertOne, loadExisting, save, serve } from './stored.ts';

export interface Deleted {
  answer: KubeObject | Status;
  /** False if the object is only marked. */
  gone: boolean;
}

/** Takes an object out of the store. Resolves to its last state, or to undefined after a lost race. */
export async function remove(request: ApiRequest, stored: KubeObject): Promise<KubeObject | undefined> {
  const { resource, registry } = request;
  if (request.dryRun) return serve(resource, stored);
  // Upstream first writes its cache's copy in the storage version, which a webhook may fail to do.
  if (resource.custom?.convertsByWebhook && stored.apiVersion === resource.apiVersion)
    await convertOne(resource, stored, resource.storageVersion);
  request.interception?.beforeCommit?.({
    collection: resource.collection,
    object: stored,
    previous: stored,
    author: request.author,
  });
  const revision = await registry.store.delete(resource.collection, keyOf(request), revisionOf(stored), request.author);
  if (revision === undefined) return undefined;
  const object = await serve(resource, atRevision(stored, revision));
  await resource.afterDelete?.(object, request);
  return object;
}

function checkPreconditions(
  { resource, name }: ApiRequest,
  { metadata }: KubeObject,
  { preconditions }: DeleteOptions,
  isOwnWay: boolean,
): void {
  const check = (label: string, wanted: string | undefined, actual: string | undefined, guess: string): void => {
    if (wanted === undefined || wanted === actual) return;
    if (isOwnWay) {
      throw conflict(
        resource,
        name,
        `Precondition failed: ${label} in precondition: ${wanted}, ${label} in object meta: ${actual}`,
      );
    }
    const mismatch = `the ${label} in the precondition (${wanted}) does not match the ${label} in record (${actual})`;
    throw conflict(
      { group: storedKind(resource).group, plural: resource.kind },
      name,
      `${mismatch}. The object might have been ${guess}`,
    );
  };
  check('UID', preconditions?.uid, metadata.uid, 'deleted and then recreated');
  check('ResourceVersion', preconditions?.resourceVersion, metadata.resourceVersion, 'modified');
}

function answerFor({ resource }: ApiRequest, object: KubeObject): KubeObject | Status {
  const { name, uid } = object.metadata;
  return resource.returnsDeletedObject ? object : success({ name, group: resource.group, kind: resource.plural, uid });
}

/** The options as admission sees them, with what upstream has filled in by then. */
function settledOptions(
  resource: Resource,
  { metadata }: KubeObject,
  options: DeleteOptions,
  { mark }: DeletionPlan,
): DeleteOptions {
  if (resource.markTerminating) return { ...options, preconditions: { uid: metadata.uid, ...options.preconditions } };
  const asked = Number(options.gracePeriodSeconds) < 0 ? 1 : options.gracePeriodSeconds;
  const isGraceful = resource.gracePeriod && (!metadata.deletionTimestamp || metadata.deletionGracePeriodSeconds);
  return { ...options, gracePeriodSeconds: isGraceful ? mark?.deletionGracePeriodSeconds : asked };
}

/** A custom resource in which nothing is set does not even show metadata. */
function blankObject(resource: Resource): KubeObject {
  const blank = draftOf(resource, resource.blank ?? {});
  return resource.custom ? Object.defineProperty(blank, 'metadata', { enumerable: false }) : blank;
}

/** Marking an object changes only its metadata. */
const CONTENT = [['spec'], ['status']];

/** One attempt, which admission sees as `admitted` if that is given. Resolves to undefined after a lost race. */
async function attempt(
  request: ApiRequest,
  options: DeleteOptions,
  admitted?: ApiRequest,
): Promise<Deleted | undefined> {
  const { resource } = request;
  const { stored, object } = await loadExisting(request);
  // A kind's own way of deleting is not used for a collection, whose request has no name.
  const isOwnWay = resource.markTerminating !== undefined && admitted?.name !== '';
  checkPreconditions(request, object, options, isOwnWay);
  const beginsTermination = isOwnWay && !object.metadata.deletionTimestamp;
  const marked = async (draft: KubeObject): Promise<Deleted | undefined> => {
    const saved = await save(request, draftOf(resource, draft), stored, beginsTermination ? [] : CONTENT);
    return saved && { answer: await serve(resource, saved), gone: false };
  };

  const plan = planDeletion(resource, object, options, request.now);
  if (!beginsTermination && (resource.holdsDeletion?.(object) || !(plan.mark || plan.remove)))
    return { answer: object, gone: false };
  const admit = async (old: KubeObject): Promise<void> => {
    if (!admitted) return;
    const query = admitted.name ? settledOptions(resource, object, options, plan) : options;
    await mutate({ ...admitted, query }, 'DELETE', undefined, old);
    await approve({ ...admitted, query }, 'DELETE', undefined, old);
  };
  await admit(object);

  if (beginsTermination) {
    const draft = draftOf(resource, object);
    draft.metadata.deletionTimestamp = formatTime(request.now);
    draft.metadata.finalizers = finalizersFor(resource, draft.metadata, options);
    resource.markTerminating?.(draft, request, object);
    return marked(draft);
  }
  if (!plan.remove) return marked({ ...object, metadata: plan.mark ?? object.metadata });
  // Upstream pretends to take the last finalizer away, and then answers with an object that it never filled in.
  if (request.dryRun && !plan.mark && object.metadata.finalizers?.length)
    return { answer: blankObject(resource), gone: true };

  // Watchers see a gracefully deleted object with its deletionTimestamp before they see it go.
  const last = plan.mark ? await save(request, draftOf(resource, { ...object, metadata: plan.mark }), stored) : stored;
  // Admission is asked again by the second step, if marking or finalizers made a first one.
  if (last && (last !== stored || object.metadata.finalizers?.length) && !request.dryRun)
    await admit(await serve(resource, last));
  const removed = last && (await remove(request, last));
  return removed && { answer: answerFor(request, removed), gone: true };
}

async function untilSettled(request: ApiRequest, options: DeleteOptions, admitted?: ApiRequest): Promise<Deleted> {
  for (;;) {
    const outcome = await attempt(request, options, admitted);
    if (outcome) return outcome;
  }
}

export const deleteUnadmitted = (request: ApiRequest, options: DeleteOptions): Promise<Deleted> =>
  untilSettled(request, options);

function warnOfDefault(request: ApiRequest, { propagationPolicy, orphanDependents }: DeleteOptions): void {
  const warning = request.resource.defaultPropagationWarning;
  if (warning && propagationPolicy === undefined && orphanDependents === undefined) request.warn(warning);
}

export async function deleteObject(request: ApiRequest, options: DeleteOptions): Promise<Deleted> {
  warnOfDefault(request, options);
  return untilSettled(request, options, request);
}

const DELETES_PER_TURN = 32;

/** Deletes in the order of the list, as far as the first refusal. Resolves to the objects as they were listed. */
export async function deleteCollection(
  request: ApiRequest,
  query: ListQuery,
  options: DeleteOptions,
): Promise<List<KubeObject>> {
  const listed = await list(request, query);
  warnOfDefault(request, options);
  for (const [index, { metadata }] of listed.items.entries()) {
    const { name = '', namespace = '' } = metadata;
    // Admission sees the collection's request, which has no name.
    await untilSettled({ ...request, name, namespace }, options, request).catch((error) => {
      if (!hasReason(error, 'NotFound')) throw error;
    });
    if ((index + 1) % DELETES_PER_TURN === 0) await new Promise(setImmediate);
  }
  return listed;
}

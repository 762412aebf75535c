import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import { type KubeObject, keyOf, type List, type Status } from '../api/object.ts';
import { conflict, hasReason, success } from '../api/status.ts';
import { formatTime } from '../api/time.ts';
import { atRevision, revisionOf } from '../storage/store.ts';
import { approve, mutate } from './admit.ts';
import { finalizersFor, planDeletion } from './deletion-plan.ts';
import { draftOf } from './endpoint.ts';
import { type ListQuery, list } from './list.ts';
import type { ApiRequest } from './request.ts';
import { loadExisting, save, serve } from './stored.ts';

export interface Deleted {
  answer: KubeObject | Status;
  /** False if the object is only marked. */
  gone: boolean;
}

/** Takes an object out of the store. Resolves to its last state, or to undefined after a lost race. */
export async function remove(request: ApiRequest, stored: KubeObject): Promise<KubeObject | undefined> {
  const { resource, registry } = request;
  if (request.dryRun) return serve(resource, stored);
  const revision = await registry.store.delete(resource.collection, keyOf(request), revisionOf(stored));
  if (revision === undefined) return undefined;
  const object = await serve(resource, atRevision(stored, revision));
  await resource.afterDelete?.(object, request);
  return object;
}

function checkPreconditions(
  { resource, name }: ApiRequest,
  { metadata }: KubeObject,
  { preconditions }: DeleteOptions,
): void {
  const check = (label: string, wanted: string | undefined, actual: string | undefined, guess: string): void => {
    if (wanted === undefined || wanted === actual) return;
    if (resource.markTerminating) {
      throw conflict(
        resource,
        name,
        `Precondition failed: ${label} in precondition: ${wanted}, ${label} in object meta: ${actual}`,
      );
    }
    const mismatch = `the ${label} in the precondition (${wanted}) does not match the ${label} in record (${actual})`;
    throw conflict(
      { group: resource.group, plural: resource.kind },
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

/** One attempt. Resolves to undefined after a lost race. */
async function attempt(request: ApiRequest, options: DeleteOptions, admitted: boolean): Promise<Deleted | undefined> {
  const { resource } = request;
  const { stored, object } = await loadExisting(request);
  checkPreconditions(request, object, options);
  const marked = async (draft: KubeObject): Promise<Deleted | undefined> => {
    const saved = await save(request, draftOf(resource, draft), stored);
    return saved && { answer: await serve(resource, saved), gone: false };
  };

  const beginsTermination = resource.markTerminating && !object.metadata.deletionTimestamp;
  const plan = planDeletion(resource, object, options, request.now);
  if (!beginsTermination && (resource.holdsDeletion?.(object) || !(plan.mark || plan.remove)))
    return { answer: object, gone: false };
  if (admitted) {
    await mutate({ ...request, query: options }, 'DELETE', undefined, object);
    await approve({ ...request, query: options }, 'DELETE', undefined, object);
  }

  if (beginsTermination) {
    const draft = draftOf(resource, object);
    draft.metadata.deletionTimestamp = formatTime(request.now);
    draft.metadata.finalizers = finalizersFor(resource, draft.metadata, options);
    resource.markTerminating?.(draft, request);
    return marked(draft);
  }
  if (!plan.remove) return marked({ ...object, metadata: plan.mark ?? object.metadata });

  // Watchers see a gracefully deleted object with its deletionTimestamp before they see it go.
  const last = plan.mark ? await save(request, draftOf(resource, { ...object, metadata: plan.mark }), stored) : stored;
  const removed = last && (await remove(request, last));
  return removed && { answer: answerFor(request, removed), gone: true };
}

async function untilSettled(request: ApiRequest, options: DeleteOptions, admitted: boolean): Promise<Deleted> {
  for (;;) {
    const outcome = await attempt(request, options, admitted);
    if (outcome) return outcome;
  }
}

export const deleteUnadmitted = (request: ApiRequest, options: DeleteOptions): Promise<Deleted> =>
  untilSettled(request, options, false);

function warnOfDefault(request: ApiRequest, { propagationPolicy, orphanDependents }: DeleteOptions): void {
  const warning = request.resource.defaultPropagationWarning;
  if (warning && propagationPolicy === undefined && orphanDependents === undefined) request.warn(warning);
}

export async function deleteObject(request: ApiRequest, options: DeleteOptions): Promise<Deleted> {
  warnOfDefault(request, options);
  return untilSettled(request, options, true);
}

/** Enough at once for the store to commit them in groups. */
const CONCURRENT_DELETES = 32;

/** Resolves to the objects as they were listed. */
export async function deleteCollection(
  request: ApiRequest,
  query: ListQuery,
  options: DeleteOptions,
): Promise<List<KubeObject>> {
  const listed = await list(request, query);
  warnOfDefault(request, options);
  const deleteOne = ({ metadata: { name = '', namespace = '' } }: KubeObject): Promise<unknown> =>
    untilSettled({ ...request, name, namespace }, options, true).catch((error) => {
      if (!hasReason(error, 'NotFound')) throw error;
    });
  for (let first = 0; first < listed.items.length; first += CONCURRENT_DELETES) {
    await Promise.all(listed.items.slice(first, first + CONCURRENT_DELETES).map(deleteOne));
    await new Promise(setImmediate);
  }
  return listed;
}

import type { StatusCause } from '../api/generated/meta-v1.ts';
import { quote } from '../api/go-format.ts';
import type { KubeObject } from '../api/object.ts';
import { showEmpties, withSentEmpties } from '../api/sent-empty.ts';
import { conflict, invalid, notFound, type StatusError, unclassified } from '../api/status.ts';
import { Check, type Rules } from '../api/validation/check.ts';
import { pathSegment } from '../api/validation/formats.ts';
import { validateCommonMetadata, validateCommonMetadataUpdate } from '../api/validation/metadata.ts';
import { deepEqual } from '../base/json.ts';
import { ignoreTimestampOnlyChanges } from '../merge/field-manager.ts';
import { approve, mutate } from './admit.ts';
import { insert } from './create.ts';
import { remove } from './delete.ts';
import { copyOf, noteStoredSpec, renormalized, shareSpec } from './draft.ts';
import { bodyTypeOf, placeInNamespace, requireName, storedKind, subresourceOf } from './endpoint.ts';
import { dropDisabledFields } from './gates/disabled-fields.ts';
import { dropRepeatedOwners } from './owner-references.ts';
import { recordOwnership } from './ownership.ts';
import { hasRawMetadata, withRawMetadata } from './raw-metadata.ts';
import type { ApiRequest } from './request.ts';
import { reserving } from './reservation.ts';
import type { UpdateStrategy } from './resource.ts';
import { isStoredOtherwise, loadStored, save, serve, serveForUpdate, storageKey } from './stored.ts';
import { editThroughView, readView, viewOf } from './view.ts';

export interface Written {
  object: KubeObject;
  created: boolean;
}

/** What a PUT and each type of patch differ in. */
export interface Edit {
  /** The new draft, with defaults and managedFields. It is asked again after a lost race. */
  draftFrom(live: KubeObject | undefined): Promise<KubeObject>;
  mayCreate: boolean;
  /** The object must have this uid. */
  uid?: string;
}

export const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

function preconditionFailed(request: ApiRequest, field: string, wanted: string, actual = ''): StatusError {
  const detail = `Precondition failed: ${field} in precondition: ${wanted}, ${field} in object meta: ${actual}`;
  const where = `Code: 4, Key: ${storageKey(request)}, ResourceVersion: 0`;
  return conflict(
    request.resource,
    request.name,
    `StorageError: invalid object, ${where}, AdditionalErrorMsg: ${detail}`,
  );
}

function checkVersion({ resource, name }: ApiRequest, { metadata }: KubeObject, old: KubeObject): void {
  const given = metadata.resourceVersion || '0';
  if (!/^\d+$/.test(given)) throw unclassified(`strconv.ParseUint: parsing ${quote(given)}: invalid syntax`);
  if (Number(given) >= 2 ** 64 && (given.length > 99 || BigInt(given) >= 2n ** 64n))
    throw unclassified(`strconv.ParseUint: parsing ${quote(given)}: value out of range`);
  if (Number(given) === 0 && resource.requiresResourceVersion) {
    const at = new Check();
    at.field('metadata.resourceVersion').invalid(0, 'must be specified for an update');
    throw invalid({ group: resource.group, kind: resource.plural }, name, at.causes);
  }
  if (Number(given) !== 0 && Number(given) !== Number(old.metadata.resourceVersion))
    throw conflict(resource, name, MODIFIED);
  metadata.resourceVersion = old.metadata.resourceVersion;
}

function strategyOf(request: ApiRequest): UpdateStrategy<KubeObject> {
  const subresource = subresourceOf(request);
  return subresource?.type === 'stored' ? subresource : request.resource;
}

async function faultsOfUpdate(
  request: ApiRequest,
  object: KubeObject,
  old: KubeObject,
  rules: Rules,
): Promise<StatusCause[]> {
  const at = Check.under(rules);
  validateCommonMetadata(object.metadata, at, pathSegment, request.resource.namespaced);
  validateCommonMetadataUpdate(object.metadata, old.metadata, at);
  await strategyOf(request).validateUpdate(object, old, at, request);
  return at.causes;
}

/** An object that was stored under other gates may go on having what it has. */
async function rulesExcusing(request: ApiRequest, old: KubeObject): Promise<Rules> {
  const { release, resource } = request;
  const rules: Rules = { release };
  await resource.validate(old, Check.under(rules), request);
  await faultsOfUpdate(request, old, old, rules);
  return { release, excused: rules.denied };
}

async function prepareAndValidate(request: ApiRequest, draft: KubeObject, old: KubeObject): Promise<KubeObject> {
  const { resource } = request;
  const strategy = strategyOf(request);
  placeInNamespace(draft, resource, request.namespace);
  draft.metadata.generation = old.metadata.generation;
  if (!resource.countsDisabledFields && !strategy.keepsDisabledFields?.(request.release))
    dropDisabledFields(request.release, resource.shape, draft, old);
  strategy.prepareUpdate?.(draft, old, request);
  if (resource.countsDisabledFields) dropDisabledFields(request.release, resource.shape, draft, old);
  const { uid, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds } = old.metadata;
  const metadata = { ...draft.metadata };
  metadata.uid ||= uid;
  metadata.creationTimestamp = creationTimestamp;
  if (deletionTimestamp !== undefined) metadata.deletionTimestamp = deletionTimestamp;
  if (deletionGracePeriodSeconds !== undefined) metadata.deletionGracePeriodSeconds ??= deletionGracePeriodSeconds;
  draft.metadata = metadata;

  const object = renormalized(resource, draft, request.subresource);
  const rules: Rules = { release: request.release };
  let causes = await faultsOfUpdate(request, object, old, rules);
  if (rules.denied) causes = await faultsOfUpdate(request, object, old, await rulesExcusing(request, old));
  if (causes.length) throw invalid(storedKind(resource), object.metadata.name ?? '', showEmpties(causes, object));
  for (const warning of strategy.warnings?.(object, old, request.release) ?? []) request.warn(warning);
  return object;
}

function isReleased({ resource }: ApiRequest, object: KubeObject, { metadata: old }: KubeObject): boolean {
  const due = Boolean(old.deletionTimestamp) && !old.deletionGracePeriodSeconds;
  return due && !object.metadata.finalizers?.length && !resource.holdsDeletion?.(object);
}

/** An update starts from the watch cache's copy. Upstream reads the object afresh before it refuses, and that can fail too. */
async function confirmRefusal({ resource }: ApiRequest, stored: KubeObject, error: unknown): Promise<never> {
  if (resource.custom?.convertsByWebhook) await serve(resource, stored);
  throw error;
}

const repeated = new WeakSet<ApiRequest>();

/** The steps of an update that follow mutating admission. Resolves to undefined after a lost race. */
function replace(
  request: ApiRequest,
  draft: KubeObject,
  old: KubeObject,
  stored: KubeObject,
): Promise<KubeObject | undefined> {
  const { resource } = request;
  const view = viewOf(request);
  const shown = (object: KubeObject): KubeObject => (view ? readView(request, view, object) : object);
  return reserving(request, draft, old, async () => {
    let object: KubeObject;
    try {
      object = await prepareAndValidate(request, draft, old);
      await approve(request, 'UPDATE', shown(object), shown(old));
    } catch (error) {
      return confirmRefusal(request, stored, error);
    }
    if (isReleased(request, object, old))
      return {
        result:
          (await remove(request, stored)) && (resource.custom ? withRawMetadata(object) : withSentEmpties(object)),
        changed: false,
      };
    // What is stored for a custom resource is not always what was served.
    const next = resource.custom && !hasRawMetadata(object) ? withSameTimes(object, old) : object;
    // Upstream takes such a write for no change, finds out otherwise from etcd, and begins again, admission included.
    if (
      isStoredOtherwise(resource, stored, old) &&
      !request.dryRun &&
      !repeated.has(request) &&
      !(resource.custom && hasRawMetadata(next)) &&
      deepEqual(withSameTimes(next, old), old)
    ) {
      repeated.add(request);
      return { result: undefined, changed: false };
    }
    const saved = await save(request, next, stored, strategyOf(request).resetFields);
    return { result: saved && (await serve(resource, saved)), changed: saved !== undefined && saved !== stored };
  });
}

function withSameTimes(draft: KubeObject, old: KubeObject): KubeObject {
  if (ignoreTimestampOnlyChanges(draft, old) !== old) return draft;
  return { ...draft, metadata: { ...draft.metadata, managedFields: old.metadata.managedFields } };
}

/** The one loop behind PUT and every patch: load, edit, admit, check, and compare and swap. */
export async function write(request: ApiRequest, edit: Edit): Promise<Written> {
  const { resource, name } = request;
  const view = viewOf(request);
  const part = subresourceOf(request);
  const mayCreate = edit.mayCreate && (!part || (part.type === 'stored' && part.mayCreate));
  for (;;) {
    const stored = await loadStored(request);
    const checksUid = edit.uid && !request.release.has.notFoundBeforeUid;
    if (!stored && !mayCreate && !checksUid) throw notFound(resource, name);
    if (edit.uid && edit.uid !== stored?.metadata.uid)
      throw preconditionFailed(request, 'UID', edit.uid, stored?.metadata.uid);
    if (stored) {
      const old = await serveForUpdate(request, stored);
      noteStoredSpec(resource, old);
      let draft: KubeObject;
      try {
        draft = view
          ? await editThroughView(request, view, old, edit.draftFrom)
          : await mutate(request, 'UPDATE', await edit.draftFrom(old), old);
        checkVersion(request, draft, old);
      } catch (error) {
        return confirmRefusal(request, stored, error);
      }
      const object = await replace(request, draft, old, stored);
      if (object) return { object: view ? readView(request, view, object) : object, created: false };
    } else {
      request.authorize('create');
      const draft = await edit.draftFrom(undefined);
      const admitted = await mutate(request, 'CREATE', draft);
      // Upstream would store a renamed object under the name in the URL.
      requireName(admitted, name);
      const object = await insert(request, admitted);
      if (object) return { object, created: true };
    }
  }
}

/** A PUT. `body` is a draft of the endpoint's kind, which this uses up. */
export function update(request: ApiRequest, body: KubeObject): Promise<Written> {
  const type = bodyTypeOf(request);
  placeInNamespace(body, request.resource, request.namespace);
  requireName(body, request.name);
  type.defaults?.(body);
  dropRepeatedOwners(request, body);
  return write(request, {
    mayCreate: request.resource.createOnUpdate === true,
    uid: body.metadata.uid,
    async draftFrom(live) {
      shareSpec(type, body, live);
      const draft = copyOf(type, body);
      await recordOwnership(request, live, draft);
      return draft;
    },
  });
}

import type { LabelSelector, ManagedFieldsEntry, ObjectMeta, OwnerReference } from '../generated/meta-v1.ts';
import { byteLength, quote } from '../go-format.ts';
import type { Check, Format } from './check.ts';
import { dnsLabel, labelValue, pathSegment, pathSegmentPrefix, qualifiedName } from './formats.ts';

const MAX_ANNOTATION_BYTES = 256 * 1024;
const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

export function validateLabels(labels: Record<string, string> | null | undefined, at: Check): void {
  for (const key in labels) {
    at.format(key, qualifiedName);
    at.format(labels[key], labelValue);
  }
}

export function validateAnnotations(annotations: Record<string, string> | undefined, at: Check): void {
  let bytes = 0;
  for (const key in annotations) {
    for (const problem of qualifiedName(key.toLowerCase())) at.invalid(key, problem);
    bytes += byteLength(key) + byteLength(annotations[key] ?? '');
  }
  if (bytes > MAX_ANNOTATION_BYTES) at.tooLong(MAX_ANNOTATION_BYTES);
}

/** `lenientValues` lets through values that no label could have, as upstream does for selectors that already had some. */
export function validateLabelSelector(
  selector: LabelSelector | null | undefined,
  at: Check,
  lenientValues = false,
): void {
  validateLabels(selector?.matchLabels, at.field('matchLabels'));
  at.field('matchExpressions').each(selector?.matchExpressions, ({ key, operator, values }, item) => {
    if (operator === 'In' || operator === 'NotIn') {
      if (!values?.length) item.field('values').required("must be specified when `operator` is 'In' or 'NotIn'");
    } else if (operator === 'Exists' || operator === 'DoesNotExist') {
      if (values?.length)
        item.field('values').forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    } else {
      item.field('operator').invalid(operator, 'not a valid selector operator');
    }
    item.field('key').format(key, qualifiedName);
    if (!lenientValues) item.field('values').each(values, (value, each) => each.format(value, labelValue));
  });
}

function validateOwners(owners: OwnerReference[] | undefined, at: Check): void {
  let controller: string | undefined;
  for (const owner of owners ?? []) {
    const parts = owner.apiVersion.split('/');
    if (parts.length > 2 || !parts.at(-1))
      at.field('apiVersion').invalid(owner.apiVersion, 'version must not be empty');
    for (const field of ['kind', 'name', 'uid'] as const) {
      if (!owner[field]) at.field(field).invalid('', 'must not be empty');
    }
    if (owner.kind === 'Event' && /^\/?v1$/.test(owner.apiVersion)) {
      at.invalid(owner, '/v1, Kind=Event is disallowed from being an owner');
    }
    if (!owner.controller) continue;
    const name = `${owner.kind}/${owner.name}`;
    const rule = 'Only one reference can have Controller set to true.';
    if (controller) at.invalid(owners, `${rule} Found "true" in references for ${controller} and ${name}`);
    controller ??= name;
  }
}

export function validateFieldManager(manager: string, at: Check): void {
  if (/^[ -~]{0,128}$/.test(manager)) return;
  if (byteLength(manager) > 128) at.tooLong(128);
  for (const { 0: character, index } of manager.matchAll(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu)) {
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
    at.invalid(manager, `invalid character U+${code} (at position ${byteLength(manager.slice(0, index))})`);
  }
}

function validateManagedFields(entries: ManagedFieldsEntry[] | undefined, at: Check): void {
  at.each(entries, ({ operation = '', fieldsType, manager = '', subresource = '' }, item) => {
    if (operation !== 'Apply' && operation !== 'Update')
      item.field('operation').invalid(operation, 'must be `Apply` or `Update`');
    if (fieldsType && fieldsType !== 'FieldsV1') item.field('fieldsType').invalid(fieldsType, 'must be `FieldsV1`');
    validateFieldManager(manager, item.field('manager'));
    if (byteLength(subresource) > 256) item.field('subresource').tooLong(256);
  });
}

/** A prefix may end in a dash, which upstream checks by replacing the last two characters with a letter. */
function validatePrefix(prefix: string, at: Check, name: Format): void {
  const masked = prefix.length > 1 && prefix.endsWith('-') ? `${prefix.slice(0, -2)}a` : prefix;
  for (const problem of name === pathSegment ? pathSegmentPrefix(prefix) : name(masked)) at.invalid(prefix, problem);
}

/** The rules for every kind's metadata. `root` is the position of the object. */
export function validateCommonMetadata(metadata: ObjectMeta, root: Check, name: Format, namespaced: boolean): void {
  const at = root.field('metadata');
  if (metadata.generateName) validatePrefix(metadata.generateName, at.field('generateName'), name);
  at.field('name').present(metadata.name, name, 'name or generateName is required');
  if (namespaced) at.field('namespace').present(metadata.namespace, dnsLabel);
  else if (metadata.namespace) at.field('namespace').forbidden('not allowed on this type');
  at.field('generation').nonNegative(metadata.generation);
  validateLabels(metadata.labels, at.field('labels'));
  validateAnnotations(metadata.annotations, at.field('annotations'));
  validateOwners(metadata.ownerReferences, at.field('ownerReferences'));
  const { finalizers = [] } = metadata;
  for (const finalizer of finalizers) at.field('finalizers').format(finalizer, qualifiedName);
  if (finalizers.includes('orphan') && finalizers.includes('foregroundDeletion')) {
    at.field('finalizers').invalid(finalizers, 'finalizer orphan and foregroundDeletion cannot be both set');
  }
  validateManagedFields(metadata.managedFields, at.field('managedFields'));
}

export function validateFinalizerDomain(finalizer: string, at: Check): void {
  if (!finalizer.includes('/') && !STANDARD_FINALIZERS.includes(finalizer)) {
    at.invalid(finalizer, 'name is neither a standard finalizer name nor is it fully qualified');
  }
}

/** What most built-in kinds ask of metadata: the common rules, and finalizers with a domain. */
export function validateMetadata(metadata: ObjectMeta, root: Check, name: Format, namespaced: boolean): void {
  validateCommonMetadata(metadata, root, name, namespaced);
  root.field('metadata.finalizers').each(metadata.finalizers, validateFinalizerDomain);
}

/** The rules for changes to every kind's metadata. */
export function validateCommonMetadataUpdate(metadata: ObjectMeta, old: ObjectMeta, root: Check): void {
  const at = root.field('metadata');
  const earlier = old.deletionTimestamp ? new Set(old.finalizers) : undefined;
  const added = earlier && metadata.finalizers?.filter((each) => !earlier.has(each));
  if (added?.length) {
    const names = `[]string{${[...new Set(added)].sort().map(quote).join(', ')}}`;
    at.field('finalizers').forbidden(
      `no new finalizers can be added if the object is being deleted, found new finalizers ${names}`,
    );
  }
  if (!metadata.resourceVersion) at.field('resourceVersion').invalid('', 'must be specified for an update');
  if ((metadata.generation ?? 0) < (old.generation ?? 0)) {
    at.field('generation').invalid(metadata.generation ?? 0, 'must not be decremented');
  }
  for (const field of ['name', 'namespace', 'uid'] as const)
    at.field(field).immutable(metadata[field] ?? '', old[field] ?? '');
  for (const field of ['creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'] as const) {
    at.field(field).immutable(metadata[field], old[field]);
  }
  validateLabels(metadata.labels, at.field('labels'));
  validateAnnotations(metadata.annotations, at.field('annotations'));
  validateOwners(metadata.ownerReferences, at.field('ownerReferences'));
  validateManagedFields(metadata.managedFields, at.field('managedFields'));
}

/** What most built-in kinds ask of changes to metadata: the common rules, and finalizers with a domain. */
export function validateMetadataUpdate(metadata: ObjectMeta, old: ObjectMeta, root: Check): void {
  validateCommonMetadataUpdate(metadata, old, root);
  root.field('metadata.finalizers').each(metadata.finalizers, validateFinalizerDomain);
}

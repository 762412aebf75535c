import { parseFieldQuery } from '../api/field-query.ts';
import { quote } from '../api/go-format.ts';
import { parseLabelQuery } from '../api/label-query.ts';
import { meetsRequirement } from '../api/label-selector.ts';
import type { KubeObject } from '../api/object.ts';
import { badRequest } from '../api/status.ts';
import { own } from '../base/json.ts';
import type { Bucket } from '../storage/store.ts';
import type { Selectors } from './options.ts';
import type { ApiRequest } from './request.ts';
import type { FieldReader, Resource } from './resource.ts';

/** The objects that a list or watch is about. */
export interface Selection {
  matches(object: KubeObject): boolean;
  /** Whether it is narrower than a namespace. */
  filtered: boolean;
  /** The one name that it allows, if there is one. */
  name: string | undefined;
  /** The narrowest equality that holds for stored objects too. */
  bucket: Bucket | undefined;
}

const readName: FieldReader<KubeObject> = ({ metadata }) => metadata.name ?? '';
const readNamespace: FieldReader<KubeObject> = ({ metadata }) => metadata.namespace ?? '';
const COMMON_FIELDS = { 'metadata.name': readName, 'metadata.namespace': readNamespace };

function readerFor(resource: Resource, field: string): FieldReader<KubeObject> {
  // A cluster-scoped kind with fields of its own does not know the namespace.
  const known = resource.namespaced || !resource.unknownFieldMessage || field !== 'metadata.namespace';
  const read = own(resource.selectableFields, field) ?? (known ? own(COMMON_FIELDS, field) : undefined);
  if (read) return read;
  const generic = `${quote(field)} is not a known field selector: only "metadata.name", "metadata.namespace"`;
  throw badRequest(resource.unknownFieldMessage?.(field) ?? generic);
}

export function selectionOf(
  { resource, namespace, name }: ApiRequest,
  { labelSelector, fieldSelector }: Selectors,
): Selection {
  const labels = labelSelector ? parseLabelQuery(labelSelector) : [];
  const terms = fieldSelector ? parseFieldQuery(fieldSelector).filter(({ field, value }) => field || value) : [];
  if (name) terms.push({ field: 'metadata.name', value: name, equal: true });
  const fields = terms.map(({ field, value, equal }) => ({ read: readerFor(resource, field), value, equal }));
  const filtered = labels.length + fields.length > 0;
  if (namespace) fields.push({ read: readNamespace, value: namespace, equal: true });

  const equalities = fields.filter(({ equal }) => equal);
  const byName = equalities.find(({ read }) => read === readName);
  return {
    matches(object) {
      for (const { read, value, equal } of fields) if ((read(object) === value) !== equal) return false;
      return !labels.length || labels.every((requirement) => meetsRequirement(requirement, object.metadata.labels));
    },
    filtered,
    name: byName?.value,
    bucket: byName ?? equalities.find(({ read }) => !resource.convert || read === readNamespace),
  };
}

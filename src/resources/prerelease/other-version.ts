// A kind in another version than it is stored in. Its rules are the stored version's, applied to a translation.
import { apiVersionOf, type KubeObject } from '../../api/object.ts';
import type { Release } from '../../api/release.ts';
import type { StructShape } from '../../api/shape.ts';
import { normalize, normalizeDraft } from '../../codec/normalize.ts';
import { dropDisabledFields } from '../../registry/gates/disabled-fields.ts';
import type { Resource, UpdateStrategy } from '../../registry/resource.ts';

/** Neither modifies its argument, and either may share parts of it. The results need not be normalized. */
export interface Translation<T extends KubeObject = KubeObject, Stored extends KubeObject = KubeObject> {
  toStored(object: T): Stored;
  fromStored(stored: Stored): T;
}

const SAME_FIELDS: Translation = { toStored: (object) => object, fromStored: (stored) => stored };

export interface OtherVersion {
  version: string;
  /** None where the version has the fields of the stored one. */
  translation?: Translation;
  /** What differs besides its fields. */
  adjust?(resource: Resource): Partial<Resource>;
}

function shapeIn({ schema }: Release, apiVersion: string, kind: string): StructShape {
  const shape = schema.kind(apiVersion, kind);
  if (!shape) throw new Error(`the schema has no kind ${kind} in ${apiVersion}`);
  return shape;
}

function inVersion(release: Release, stored: Resource, { version, translation, adjust }: OtherVersion): Resource {
  const apiVersion = apiVersionOf(stored.group, version);
  const { toStored, fromStored } = translation ?? SAME_FIELDS;
  const read = (object: KubeObject): KubeObject =>
    translation ? normalizeDraft(stored.shape, toStored(object), { reuse: true }) : object;
  const edit = (draft: KubeObject, change: (view: KubeObject) => void): void => {
    const view = toStored(draft);
    change(view);
    Object.assign(draft, fromStored(view));
  };
  // Gated fields are marked in the stored version only, so the registry has dropped none.
  const updating = (strategy: UpdateStrategy<KubeObject>): UpdateStrategy<KubeObject> => ({
    prepareUpdate: (draft, old, context) =>
      edit(draft, (view) => {
        const before = read(old);
        if (!stored.countsDisabledFields && !strategy.keepsDisabledFields?.(release))
          dropDisabledFields(release, stored.shape, view, before);
        strategy.prepareUpdate?.(view, before, context);
        if (stored.countsDisabledFields) dropDisabledFields(release, stored.shape, view, before);
      }),
    validateUpdate: (object, old, at, context) => strategy.validateUpdate(read(object), read(old), at, context),
    warnings: (object, old) => strategy.warnings?.(read(object), old && read(old), release) ?? [],
  });
  const subresources = Object.entries(stored.subresources ?? {}).map(([name, each]) => [
    name,
    each.type === 'stored' ? { ...each, ...updating(each) } : each,
  ]);
  const fields = Object.entries(stored.selectableFields ?? {}).map(([name, reader]) => [
    name,
    (object: KubeObject) => reader(toStored(object)),
  ]);
  const resource: Resource = {
    ...stored,
    ...updating(stored),
    version,
    apiVersion,
    shape: shapeIn(release, apiVersion, stored.kind),
    served: true,
    publishedStorageVersion: release.storedAs[`${apiVersion} ${stored.kind}`] ?? apiVersion,
    defaults: stored.defaults && ((draft) => edit(draft, (view) => stored.defaults?.(view))),
    prepareCreate: (draft, context) =>
      edit(draft, (view) => {
        dropDisabledFields(release, stored.shape, view);
        stored.prepareCreate?.(view, context);
      }),
    validate: (object, at, context) => stored.validate(read(object), at, context),
    columns: stored.columns?.map((column) => ({
      ...column,
      cell: (object, now) => column.cell(toStored(object), now),
    })),
    selectableFields: Object.fromEntries(fields),
    unknownFieldMessage:
      stored.unknownFieldMessage &&
      ((field) => stored.unknownFieldMessage?.(field).replace(stored.apiVersion, apiVersion) ?? ''),
    subresources: stored.subresources && Object.fromEntries(subresources),
  };
  return { ...resource, ...adjust?.(resource) };
}

export function converterOf(
  release: Release,
  others: readonly OtherVersion[],
): (object: KubeObject, apiVersion: string) => KubeObject {
  const translationOf = (apiVersion: string): Translation =>
    others.find(({ version }) => apiVersion.endsWith(`/${version}`))?.translation ?? SAME_FIELDS;
  return (object, to) => {
    const { apiVersion: from = '', kind = '' } = object;
    // An apply converts objects that lack whatever it has pruned.
    const whole = normalize<KubeObject>(shapeIn(release, from, kind), object, { reuse: true });
    const translated = translationOf(to).fromStored(translationOf(from).toStored(whole));
    return normalize(shapeIn(release, to, kind), { ...translated, apiVersion: to }, { reuse: true });
  };
}

/** The stored version and those of the others that are served, each able to convert to any. */
export function withVersions(
  release: Release,
  stored: Resource,
  others: readonly OtherVersion[],
): [Resource, ...Resource[]] {
  const { group, kind, plural } = stored;
  const served = others.filter(({ version }) => release.apis[apiVersionOf(group, version)]?.[plural] === kind);
  if (!served.length) return [stored];
  const convertOne = converterOf(release, others);
  const converting: Resource = stored.computed
    ? stored
    : {
        ...stored,
        convert: (objects, apiVersion) => objects.map((object) => convertOne({ ...object, kind }, apiVersion)),
      };
  return [converting, ...served.map((other) => inVersion(release, converting, other))];
}

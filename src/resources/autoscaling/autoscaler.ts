import type { HorizontalPodAutoscaler as V1 } from '../../api/generated/autoscaling-v1.ts';
import type { HorizontalPodAutoscaler as V2 } from '../../api/generated/autoscaling-v2.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Release } from '../../api/release.ts';
import { type ApiSchema, structShape } from '../../api/schema.ts';
import { noteEmpty, sentEmpty } from '../../api/sent-empty.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { clone, deepEqual } from '../../base/json.ts';
import { normalize } from '../../codec/normalize.ts';
import { dropDisabledFields } from '../../registry/gates/disabled-fields.ts';
import { type BuiltIn, defineResource } from '../../registry/resource.ts';
import { validateCounts } from '../counts.ts';
import { columns } from './columns.ts';
import { convertAutoscalers, convertedOver, toV1, toV2, V2_ID } from './conversion.ts';
import { ANNOTATION_PREFIX, applyDefaults, CARRIED } from './defaults.ts';
import { validateSpec } from './validation.ts';

/** The registry does this too, but cannot see into the annotations in which version 1 carries these fields. */
const dropDisabled = (release: Release, view: V2, old?: V2): void =>
  dropDisabledFields(release, release.schema.struct(V2_ID), view, old);

/** The rules are those of version 2, which `read` and `write` lead to and from. */
function autoscalerResource<T extends KubeObject>(
  version: string,
  read: (object: T) => V2,
  write: (object: V2, schema: ApiSchema) => T,
  defaults: (draft: V2) => void,
): BuiltIn<T> {
  const edit = (draft: T, { schema }: Release, change: (view: V2) => void): void => {
    const view = read(draft);
    change(view);
    const written = write(view, schema);
    // The metadata keeps its notes of what was sent empty.
    Object.assign(draft, written, { metadata: { ...draft.metadata, annotations: written.metadata.annotations } });
  };
  return defineResource<T>({
    group: 'autoscaling',
    version,
    kind: 'HorizontalPodAutoscaler',
    plural: 'horizontalpodautoscalers',
    shortNames: ['hpa'],
    categories: ['all'],
    namespaced: true,
    varying: ({ schema }) => ({ convert: (objects, apiVersion) => convertAutoscalers(objects, apiVersion, schema) }),
    defaults: (draft, release) => edit(draft, release, defaults),
    prepareCreate: (draft, { release }) =>
      edit(draft, release, (view) => {
        view.status = { desiredReplicas: 0, currentMetrics: null };
        dropDisabled(release, view);
      }),
    prepareUpdate: (draft, old, { release }) =>
      edit(draft, release, (view) => {
        const before = read(old);
        view.status = before.status;
        dropDisabled(release, view, before);
      }),
    resetFields: [['status']],
    validate(object, at) {
      const { metadata, spec } = read(object);
      validateMetadata(metadata, at, dnsSubdomain, true);
      validateSpec(spec, at.field('spec'));
    },
    validateUpdate(object, old, at) {
      const { metadata, spec } = read(object);
      validateMetadataUpdate(metadata, old.metadata, at);
      validateSpec(spec, at.field('spec'), read(old).spec);
    },
    columns: columns.map((column) => ({ ...column, cell: (object, now) => column.cell(read(object), now) })),
    subresources: {
      status: {
        type: 'stored',
        resetFields: [['spec']],
        prepareUpdate: (draft, old, { release }) =>
          edit(draft, release, (view) => {
            view.spec = read(old).spec;
          }),
        validateUpdate(object, old, at) {
          validateMetadataUpdate(object.metadata, old.metadata, at);
          validateCounts(read(object).status, at.field('status'), ['currentReplicas', 'desiredReplicas']);
        },
      },
    },
  });
}

const itself = (object: V2): V2 => object;

export const autoscalers = autoscalerResource('v2', itself, itself, applyDefaults);

const CURRENT_METRICS = `${ANNOTATION_PREFIX}current-metrics`;

const plainV1 = autoscalerResource<V1>('v1', toV2, toV1, ({ spec }) => {
  spec.minReplicas ??= 1;
});

export const autoscalersV1: BuiltIn<V1> = {
  ...plainV1,
  storageVersion: 'autoscaling/v2',
  defaults(draft, release) {
    if (!draft.metadata.annotations?.[CURRENT_METRICS]) noteEmpty(draft, CURRENT_METRICS, []);
    plainV1.defaults?.(draft, release);
  },
  toStorage(draft) {
    // An annotation that was not sent has an owner, but is not read back: it gives absent amounts as zero.
    const annotations = { ...draft.metadata.annotations };
    if (sentEmpty(draft, CURRENT_METRICS)) delete annotations[CURRENT_METRICS];
    const stored = toV2({ ...draft, metadata: { ...draft.metadata, annotations } });
    applyDefaults(stored);
    return normalize(structShape(V2_ID), stored);
  },
  afterWebhooks: convertedOver,
  versionAnnotations: CARRIED,
  lacksDefaults(draft) {
    const view = toV2(draft);
    const behavior = clone(view.spec.behavior);
    applyDefaults(view);
    return !deepEqual(behavior, view.spec.behavior);
  },
};

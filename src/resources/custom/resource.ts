import type {
  CustomResourceDefinition,
  CustomResourceDefinitionVersion,
} from '../../api/generated/apiextensions-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { Unstructured } from '../../api/object.ts';
import { forbidden, unclassified } from '../../api/status.ts';
import { compareVersions } from '../../api/version.ts';
import { deepEqual, share } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { normalize } from '../../codec/normalize.ts';
import { forgetRawMetadata, hasRawMetadata } from '../../registry/raw-metadata.ts';
import type { Custom, RequestContext, Resource, StoredSubresource, Verb } from '../../registry/resource.ts';
import { tooLargeToStore } from '../../registry/size-limit.ts';
import type { WebhookCaller } from '../../registry/webhook-caller.ts';
import { revisionOf } from '../../storage/store.ts';
import { raiseGeneration } from '../generation.ts';
import { printerColumns } from './columns.ts';
import { convertCustom } from './conversion.ts';
import { applyDefaults, dropNulls } from './defaulting.ts';
import { coerceEmbedded } from './embedded.ts';
import { customScale } from './scale.ts';
import { mergeShape, resourceShape, UNPRUNED } from './shape.ts';
import { type Validators, validatorsFor } from './validation.ts';
import { valueAt } from './value-at.ts';

/** What the resources of one CRD need from whoever installs them. */
export interface Installation {
  caller: WebhookCaller;
  /** Aborted when the CRD changes or goes. */
  retired: AbortSignal;
  isEstablished: boolean;
  isTerminating(): boolean;
  afterDelete(context: RequestContext): Promise<void>;
}

type CustomResource = Resource<Unstructured> & { custom: Custom<Unstructured> };

const VERBS: readonly Verb[] = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];
const PLAIN_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

function* finalizerWarnings({ metadata }: Unstructured, old: Unstructured | undefined): Iterable<string> {
  const earlier = new Set(old?.metadata.finalizers);
  for (const finalizer of [...new Set(metadata.finalizers)].sort()) {
    if (finalizer.includes('/') || PLAIN_FINALIZERS.includes(finalizer) || earlier.has(finalizer)) continue;
    const advice = `prefer a domain-qualified finalizer name ${finalizer.includes('.') ? 'including a path (/) ' : ''}`;
    yield `metadata.finalizers: ${quote(finalizer)}: ${advice}to avoid accidental conflicts with other finalizer writers`;
  }
}

/** The version that a deprecated one's warning recommends, if it is the newer. */
const newestVersionOf = perObject(({ spec }: CustomResourceDefinition): string => {
  const usable = (spec.versions ?? []).filter(({ served, deprecated }) => served && !deprecated);
  return usable.map(({ name }) => name).sort(compareVersions)[0] ?? '';
});

function deprecationOf(
  definition: CustomResourceDefinition,
  version: CustomResourceDefinitionVersion,
): string | undefined {
  if (!version.deprecated) return undefined;
  const { spec } = definition;
  const newest = newestVersionOf(definition);
  const best = newest && compareVersions(newest, version.name) < 0 ? newest : undefined;
  const label = (name: string): string => `${spec.group}/${name} ${spec.names.kind}`;
  return version.deprecationWarning ?? `${label(version.name)} is deprecated${best ? `; use ${label(best)}` : ''}`;
}

const statusSubresource = (validators: Validators): StoredSubresource<Unstructured> => ({
  type: 'stored',
  resetFields: [['spec']],
  prepareUpdate(draft, old) {
    const { status, metadata } = draft;
    for (const key in draft) delete draft[key];
    Object.assign(draft, old, { status, metadata: { ...old.metadata, managedFields: metadata.managedFields } });
  },
  validateUpdate: validators.status,
});

/** One Resource for each version of an established CRD. */
export function customResources(definition: CustomResourceDefinition, installation: Installation): Resource[] {
  const { group, scope } = definition.spec;
  const versions = definition.spec.versions ?? [];
  const { plural, singular = '', kind, listKind = '', shortNames, categories } = definition.status.acceptedNames;
  const storageVersion = `${group}/${versions.find(({ storage }) => storage)?.name}`;
  const namespaced = scope === 'Namespaced';

  function versionOf({ apiVersion }: Unstructured): CustomResource {
    const resource = byApiVersion.get(apiVersion);
    if (!resource) throw unclassified(`request to convert CR from an invalid group/version: ${apiVersion}`);
    return resource;
  }

  function prune(object: Unstructured): Unstructured {
    const { shape, custom } = versionOf(object);
    const draft = normalize<Unstructured>(shape, object);
    dropNulls(custom.schema, draft);
    coerceEmbedded(custom.schema, draft, 'drop');
    return draft;
  }

  function conform(object: Unstructured): Unstructured {
    const draft = prune(object);
    // An object that later defaults would blow up goes without them, so that it can still be read, cut down and deleted.
    return share(object, applyDefaults(versionOf(object).custom.schema, draft) ? draft : prune(object));
  }

  function resourceFor(version: CustomResourceDefinitionVersion): CustomResource {
    const schema = version.schema?.openAPIV3Schema ?? {};
    const id = `${group}.${version.name}.${kind}`;
    const { status, scale } = version.subresources ?? {};
    const validators = validatorsFor(schema, namespaced, scale);
    const readers = version.selectableFields?.map(({ jsonPath }) => [
      jsonPath.slice(1),
      (object: Unstructured) => String(valueAt(object, jsonPath) ?? ''),
    ]);
    return {
      group,
      version: version.name,
      apiVersion: `${group}/${version.name}`,
      kind,
      listKind,
      plural,
      singular,
      shortNames,
      categories,
      namespaced,
      verbs: VERBS,
      deprecation: deprecationOf(definition, version),
      shape: resourceShape(schema, id),
      collection: `${group}/${plural}`,
      storageVersion,
      served: version.served,
      custom: {
        schema,
        retired: installation.retired,
        isEstablished: installation.isEstablished,
        since: revisionOf(definition),
        convertsByWebhook: definition.spec.conversion?.strategy === 'Webhook',
        mergeShape: mergeShape(schema, id),
        draftShape: UNPRUNED,
        coerce(draft) {
          forgetRawMetadata(draft);
          dropNulls(schema, draft);
          coerceEmbedded(schema, draft, 'refuse');
        },
        prune,
        conform,
      },
      convert: (objects, apiVersion) => convertCustom(definition, installation.caller, objects, apiVersion),
      defaults(draft) {
        if (!applyDefaults(schema, draft)) throw tooLargeToStore();
      },
      lacksDefaults: version.storage ? hasRawMetadata : undefined,
      prepareCreate(draft) {
        if (installation.isTerminating())
          throw forbidden(
            this,
            draft.metadata.name ?? '',
            'create not allowed while custom resource definition is terminating',
          );
        if (status) draft.status = undefined;
        draft.metadata.generation = 1;
      },
      prepareUpdate(draft, old) {
        if (status) draft.status = old.status;
        if (!deepEqual({ ...draft, metadata: null }, { ...old, metadata: null })) raiseGeneration(draft, old);
      },
      resetFields: status && [['status']],
      validate: (object, at, context) => validators.whole(object, undefined, at, context),
      validateUpdate: validators.whole,
      warnings: finalizerWarnings,
      requiresResourceVersion: true,
      afterDelete: (_, context) => installation.afterDelete(context),
      columns: printerColumns(version.additionalPrinterColumns),
      selectableFields: Object.fromEntries(readers ?? []),
      unknownFieldMessage: (field) => `field label not supported: ${field}`,
      subresources: {
        ...(status && { status: statusSubresource(validators) }),
        ...(scale && { scale: customScale(scale) }),
      },
    };
  }

  const resources = versions.map(resourceFor);
  const byApiVersion = new Map<unknown, CustomResource>(resources.map((each) => [each.apiVersion, each]));
  return resources;
}

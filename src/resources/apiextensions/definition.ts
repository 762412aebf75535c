import type { CustomResourceDefinition } from '../../api/generated/apiextensions-v1.ts';
import { validateCommonMetadataUpdate } from '../../api/validation/metadata.ts';
import { deepEqual } from '../../base/json.ts';
import { lazy } from '../../base/lazy.ts';
import type { Catalog } from '../../registry/catalog.ts';
import { type BuiltIn, defineResource } from '../../registry/resource.ts';
import type { WebhookCaller } from '../../registry/webhook-caller.ts';
import { raiseGeneration } from '../generation.ts';
import { defaultWebhookClientConfig } from '../webhook-config.ts';
import { CLEANUP, withCondition } from './conditions.ts';

function storageVersionOf({ spec }: CustomResourceDefinition): string[] | null {
  const version = spec.versions?.find(({ storage }) => storage);
  return version ? [version.name] : null;
}

function defaults(draft: CustomResourceDefinition): void {
  const { spec, status } = draft;
  spec.names.singular ||= spec.names.kind.toLowerCase();
  spec.names.listKind ||= spec.names.kind && `${spec.names.kind}List`;
  spec.conversion ??= { strategy: 'None' };
  if (spec.conversion.webhook?.clientConfig) defaultWebhookClientConfig(spec.conversion.webhook.clientConfig);
  if (!spec.conversion.webhook?.clientConfig && !spec.conversion.webhook?.conversionReviewVersions)
    spec.conversion.webhook = undefined;
  if (!status.storedVersions?.length) status.storedVersions = storageVersionOf(draft);
}

/** CRDs. Everything but this file is loaded when the first one is written, since it brings a regex engine with it. */
export function customResourceDefinitions(catalog: Catalog, caller: WebhookCaller): BuiltIn<CustomResourceDefinition> {
  const installer = lazy(async () => new (await import('./installer.ts')).Installer(catalog, caller));
  let rules: typeof import('./validation.ts') | undefined;
  const loadRules = async () => {
    rules ??= await import('./validation.ts');
    return rules;
  };
  return defineResource<CustomResourceDefinition>({
    group: 'apiextensions.k8s.io',
    version: 'v1',
    kind: 'CustomResourceDefinition',
    plural: 'customresourcedefinitions',
    shortNames: ['crd', 'crds'],
    categories: ['api-extensions'],
    namespaced: false,
    collection: 'apiextensions.k8s.io/customresourcedefinitions',
    requiresResourceVersion: true,
    defaults,
    prepareCreate(draft) {
      draft.metadata.generation = 1;
      draft.status = {
        conditions: null,
        acceptedNames: { plural: '', kind: '' },
        storedVersions: storageVersionOf(draft),
      };
    },
    prepareUpdate(draft, old) {
      draft.status = {
        ...old.status,
        storedVersions: [...new Set([...(old.status.storedVersions ?? []), ...(storageVersionOf(draft) ?? [])])],
      };
      if (!deepEqual(draft.spec, old.spec)) raiseGeneration(draft, old);
    },
    resetFields: [['status']],
    validate: async (definition, at, context) =>
      (await loadRules()).validateDefinition(definition, undefined, at, context),
    validateUpdate: async (definition, old, at, context) =>
      (await loadRules()).validateDefinition(definition, old, at, context),
    warnings: (definition, old, release) => rules?.formatWarnings(definition, old, release) ?? [],
    markTerminating(draft, { now }, old) {
      draft.metadata.finalizers = [...new Set([...(old.metadata.finalizers ?? []), CLEANUP])];
      const message = 'CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon';
      draft.status = withCondition(draft.status, now, ['Terminating', true, 'InstanceDeletionPending', message]);
    },
    async start(context) {
      const { items } = await context.client.resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition').list();
      for (const definition of items) (await installer()).install(definition);
      // A crash may have come between a write and what follows from it.
      for (const definition of items) await (await installer()).written(definition, context);
    },
    async follow() {
      const loaded = await installer();
      return {
        changed: (definition, previous) =>
          definition ? loaded.install(definition) : loaded.forget(previous?.metadata.name),
      };
    },
    afterSave: async (definition, context) => (await installer()).written(definition, context),
    afterDelete: async (definition, context) => (await installer()).deleted(definition, context),
    subresources: {
      status: {
        type: 'stored',
        resetFields: [['metadata'], ['spec']],
        tabular: false,
        prepareUpdate(draft, old) {
          draft.spec = old.spec;
        },
        async validateUpdate(definition, old, at) {
          validateCommonMetadataUpdate(definition.metadata, old.metadata, at);
          (await loadRules()).validateStatus(definition, at);
        },
      },
    },
  });
}

import type {
  ResourceQuota,
  ResourceQuotaSpec,
  ScopedResourceSelectorRequirement,
} from '../../api/generated/core-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { own } from '../../base/json.ts';
import { type Column, defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import {
  type ResourceList,
  roundResources,
  validateResourceName,
  validateResourceQuantity,
} from '../resource-lists.ts';
import { statusSubresource } from '../workload.ts';

const STANDARD =
  /^(?:(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage)|requests\.storage|(?:requests\.)?hugepages-.*|pods|resourcequotas|services(?:\.nodeports|\.loadbalancers)?|replicationcontrollers|secrets|persistentvolumeclaims|configmaps)$/s;
const OF_PODS = /^(?:pods|(?:requests\.|limits\.)?(?:cpu|memory))$/;

/** The standard resources that each scope can limit. */
const SCOPES: Record<string, RegExp> = {
  Terminating: OF_PODS,
  NotTerminating: OF_PODS,
  BestEffort: /^pods$/,
  NotBestEffort: OF_PODS,
  PriorityClass: OF_PODS,
  CrossNamespacePodAffinity: OF_PODS,
  VolumeAttributesClass: /^(?:persistentvolumeclaims|requests\.storage)$/,
};

function validateAmounts(amounts: ResourceList | undefined, list: Check): void {
  for (const [name, quantity] of Object.entries(amounts ?? {})) {
    const at = list.item(name);
    validateResourceName(name, at);
    if (!name.includes('/') && !STANDARD.test(name)) at.invalid(name, 'must be a standard resource for quota');
    validateResourceQuantity(name, quantity, at);
  }
}

function validateScope(
  scope: string,
  { hard = {} }: ResourceQuotaSpec,
  at: Check,
  shown: unknown,
  nameAt = at,
  shownName = shown,
): void {
  const isKnown = scope !== 'VolumeAttributesClass' || at.release.has.quotaOfAttributesClasses;
  const allowed = isKnown && own(SCOPES, scope);
  if (!allowed) nameAt.invalid(shownName, 'unsupported scope');
  for (const name of Object.keys(hard))
    if (allowed && STANDARD.test(name) && !allowed.test(name))
      at.invalid(shown, 'unsupported scope applied to resource');
}

function validateCompatible(scopes: string[], at: Check, shown: unknown): void {
  for (const scope of ['BestEffort', 'Terminating'])
    if (scopes.includes(scope) && scopes.includes(`Not${scope}`)) at.invalid(shown, 'conflicting scopes');
}

function validateOperator({ scopeName, operator, values }: ScopedResourceSelectorRequirement, at: Check): void {
  if (own(SCOPES, scopeName) && !scopeName.endsWith('Class') && operator !== 'Exists') {
    at.field('operator').invalid(
      operator,
      "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity",
    );
  }
  if (operator === 'In' || operator === 'NotIn') {
    if (!values)
      at.field('values').required("must be at least one value when `operator` is 'In' or 'NotIn' for scope selector");
  } else if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (values)
      at.field('values').invalid(
        values,
        "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector",
      );
  } else at.field('operator').invalid(operator, 'not a valid selector operator');
}

function validateSpec(spec: ResourceQuotaSpec, at: Check): void {
  const { scopes = [], scopeSelector } = spec;
  validateAmounts(spec.hard, at.field('hard'));
  for (const scope of scopes) validateScope(scope, spec, at.field('scopes'), scopes);
  validateCompatible(scopes, at.field('scopes'), scopes);

  const requirements = scopeSelector?.matchExpressions ?? [];
  const list = at.field('scopeSelector.matchExpressions');
  const shown = goValue('core.v1.ScopeSelector', scopeSelector);
  for (const requirement of requirements) {
    validateScope(requirement.scopeName, spec, list, shown, list.field('scopeName'), requirement.scopeName);
    validateOperator(requirement, list);
  }
  validateCompatible(
    requirements.map(({ scopeName }) => scopeName),
    list,
    spec.scopes,
  );
}

const usageColumn = (name: string, ofLimits: boolean): Column<ResourceQuota> => ({
  name,
  cell: ({ status: { hard = {}, used } }) =>
    Object.keys(hard)
      .filter((resource) => resource.startsWith('limits.') === ofLimits)
      .sort()
      .map((resource) => `${resource}: ${own(used, resource) ?? 0}/${hard[resource]}`)
      .join(', '),
});

const usageColumns = [usageColumn('Request', false), usageColumn('Limit', true)];

export const resourceQuotas = defineResource<ResourceQuota>({
  group: '',
  version: 'v1',
  kind: 'ResourceQuota',
  plural: 'resourcequotas',
  shortNames: ['quota'],
  namespaced: true,
  defaults({ spec, status }) {
    for (const list of [spec.hard, status.hard, status.used]) roundResources(list);
  },
  prepareCreate(draft) {
    draft.status = {};
  },
  prepareUpdate(draft, old) {
    draft.status = old.status;
  },
  resetFields: [['status']],
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    validateSpec(spec, at.field('spec'));
  },
  validateUpdate({ metadata, spec }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    validateSpec(spec, at.field('spec'));
    const [scopes, oldScopes] = [spec, old.spec].map((each) => [...new Set(each.scopes)].sort());
    at.field('spec.scopes').immutable(scopes, oldScopes, spec.scopes ?? null);
  },
  returnsDeletedObject: true,
  varying: ({ has }) => ({
    columns: has.quotaAgeLast ? [nameColumn, ...usageColumns, ageColumn] : [nameColumn, ageColumn, ...usageColumns],
  }),
  subresources: {
    status: statusSubresource<ResourceQuota>(({ status }, _old, at) => {
      for (const list of ['hard', 'used'] as const) validateAmounts(status[list], at.field(list));
    }),
  },
});

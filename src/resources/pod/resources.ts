import type { PodResourceClaim, PodSpec, ResourceClaim, ResourceRequirements } from '../../api/generated/core-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { compareQuantities, wholeValue } from '../../api/quantity.ts';
import { sentEmpty } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { own } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { containerTotals } from '../../rules/pod-totals.ts';
import {
  canOvercommit,
  isExtendedResource,
  isFractional,
  isHugePages,
  isNativeResource,
  validateResourceName,
  validateResourceQuantity,
} from '../resource-lists.ts';

type NameRule = (name: string, at: Check) => void;

export const isPodLevelResource = (name: string): boolean => name === 'cpu' || name === 'memory' || isHugePages(name);

export const containerResourceName: NameRule = (name, at) => {
  validateResourceName(name, at);
  if (!name.includes('/')) {
    if (!isPodLevelResource(name) && name !== 'ephemeral-storage')
      at.invalid(name, 'must be a standard resource for containers');
  } else if (!isNativeResource(name) && !isExtendedResource(name)) {
    at.invalid(name, "doesn't follow extended resource name standard");
  }
};

const podResourceName: NameRule = (name, at) => {
  const faults = at.causes.length;
  validateResourceName(name, at);
  const isKnown = isHugePages(name) ? at.release.has.podLevelHugePages : isPodLevelResource(name);
  if (at.causes.length === faults && !isKnown) at.notSupported(name, ['cpu', 'hugepages-', 'memory']);
};

function fillsWholePages(name: string, quantity: string): boolean {
  try {
    const size = name.slice('hugepages-'.length);
    return compareQuantities(size, '0') > 0 && !isFractional(size) && wholeValue(quantity) % wholeValue(size) === 0;
  } catch {
    return false;
  }
}

function validatePages(name: string, quantity: string, at: Check): void {
  if (isHugePages(name) && !fillsWholePages(name, quantity)) {
    at.invalid(quantity, `${quantity} is not positive integer multiple of ${name}`);
  }
}

/** Every container of a pod asks. */
const claimNamesOf = perObject((declared: PodResourceClaim[]) => {
  const names = new Set(declared.map(({ name }) => name).filter(Boolean));
  return { names, choices: names.size ? `: ${[...names].sort().join(', ')}` : ' which is empty' };
});

function validateClaimUses(uses: ResourceClaim[], list: Check, declared: PodResourceClaim[] = []): void {
  const { names, choices } = claimNamesOf(declared);
  const seen = new Set<string>();
  const usedInPart = new Set<string>();
  list.each(uses, ({ name, request }, at) => {
    if (!at.present(name)) return;
    const key = request ? `${name}/${request}` : name;
    if (seen.has(name)) at.duplicate(name);
    else {
      if (request) at.field('request').format(request, dnsLabel);
      if (seen.has(key) || (!request && usedInPart.has(name))) at.duplicate(key);
      seen.add(key);
      if (request) usedInPart.add(name);
      if (name.includes('/')) usedInPart.add(name.slice(0, name.indexOf('/')));
    }
    if (names.has(name)) return;
    at.notFound(name, `must be one of the names in pod.spec.resourceClaims${choices}`);
  });
}

export function validateRequirements(
  { limits, requests, claims }: ResourceRequirements,
  at: Check,
  declaredClaims?: PodResourceClaim[],
  nameRule = containerResourceName,
): void {
  if (claims || limits || requests) {
    for (const [name, limit] of Object.entries(limits ?? {})) {
      const entry = at.field('limits').item(name);
      nameRule(name, entry);
      validateResourceQuantity(name, limit, entry);
      validatePages(name, limit, entry);
    }
    for (const [name, request] of Object.entries(requests ?? {})) {
      const entry = at.field('requests').item(name);
      const limit = own(limits, name);
      nameRule(name, entry);
      validateResourceQuantity(name, request, entry);
      if (limit === undefined) {
        if (!canOvercommit(name)) at.field('limits').required('Limit must be set for non overcommitable resources');
      } else if (!canOvercommit(name) && compareQuantities(request, limit)) {
        at.field('requests').invalid(request, `must be equal to ${name} limit of ${limit}`);
      } else if (compareQuantities(request, limit) > 0) {
        at.field('requests').invalid(request, `must be less than or equal to ${name} limit of ${limit}`);
      }
      validatePages(name, request, entry);
    }
    const names = Object.keys({ ...limits, ...requests });
    if (names.some(isHugePages) && !names.includes('cpu') && !names.includes('memory')) {
      at.forbidden('HugePages require cpu or memory');
    }
    if (claims) validateClaimUses(claims, at.field('claims'), declaredClaims);
  }
}

/** Resources set for the whole pod must cover those of its containers. */
export function validatePodResources(spec: PodSpec, at: Check): void {
  const { resources } = spec;
  if (!resources) return;
  if (spec.os?.name === 'windows' && at.release.has.podResourcesRules) {
    at.forbidden('may not be set for a windows pod');
    return;
  }
  if (resources.claims ?? sentEmpty(resources, 'claims'))
    at.field('claims').forbidden('claims may not be set for Resources at pod-level');
  validateRequirements(resources, at, spec.resourceClaims, podResourceName);
  for (const list of ['requests', 'limits'] as const) {
    for (const [name, total] of containerTotals(spec, list)) {
      const isCounted = list === 'requests' && !at.release.has.podLevelHugePages;
      const amount = own(resources[list], name) ?? (isCounted ? '0' : undefined);
      if (amount === undefined || compareQuantities(total, amount) <= 0 || (list === 'limits' && !isHugePages(name)))
        continue;
      at.field(list)
        .item(name)
        .invalid(amount, `must be greater than or equal to aggregate container ${list} of ${total}`);
    }
  }
  at.field('containers').each(spec.containers, ({ resources: { limits = {} } }, container) => {
    for (const [name, limit] of Object.entries(limits)) {
      const podLimit = own(resources.limits, name);
      if (podLimit === undefined || compareQuantities(limit, podLimit) <= 0) continue;
      container.item(name).field('limits').invalid(limit, `must be less than or equal to pod limits of ${podLimit}`);
    }
  });
}

export function validateResourceClaims(claims: PodResourceClaim[] | undefined, list: Check): void {
  const names = new Set<string>();
  list.each(claims, (claim, at) => {
    const { name } = claim;
    if (name && names.has(name)) at.field('name').duplicate(name);
    else at.field('name').present(name, dnsLabel);
    names.add(name);
    const sources = (['resourceClaimName', 'resourceClaimTemplateName'] as const).filter(
      (key) => claim[key] !== undefined,
    );
    const choices = '`resourceClaimName` or `resourceClaimTemplateName`';
    const shown = sources.length === 1 ? undefined : goValue('core.v1.PodResourceClaim', claim);
    if (sources.length > 1) at.invalid(shown, `at most one of ${choices} may be specified`);
    if (!sources.length) at.invalid(shown, 'must specify one of: `resourceClaimName`, `resourceClaimTemplateName`');
    for (const key of sources) at.field(key).format(claim[key], dnsSubdomain);
  });
}

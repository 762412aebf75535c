import type { Affinity, PodAffinityTerm, PodSpec, TopologySpreadConstraint } from '../../api/generated/core-v1.ts';
import type { LabelSelector } from '../../api/generated/meta-v1.ts';
import type { Release } from '../../api/release.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, qualifiedName } from '../../api/validation/formats.ts';
import { validateLabelSelector } from '../../api/validation/metadata.ts';
import { own } from '../../base/json.ts';
import { validateNodeSelector, validateNodeSelectorTerm } from '../volumes/node-selector.ts';

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
export const POD_AFFINITIES = ['podAffinity', 'podAntiAffinity'] as const;
const SPREAD_MERGE = 'MatchLabelKeysInPodTopologySpreadSelectorMerge';

function validateWeight(weight: number, at: Check): void {
  if (weight < 1 || weight > 100) at.field('weight').invalid(weight, 'must be in the range 1-100');
}

function validateLabelKeys(keys: string[] | undefined, selector: LabelSelector | undefined, at: Check): void {
  if (keys && !selector) at.forbidden('must not be specified when labelSelector is not set');
  else at.each(keys, (key, item) => item.format(key, qualifiedName));
}

/** The keys have been merged into a pod's selector by now, so only a second mention is the user's own. */
function validateMergedKeys(keys: string[] | undefined, selector: LabelSelector | undefined, at: Check): void {
  if (!keys) return;
  const seen = new Set(Object.keys(selector?.matchLabels ?? {}));
  const places = new Map(keys.map((key, index) => [key, index]));
  for (const { key } of selector?.matchExpressions ?? []) {
    const index = places.get(key);
    if (index !== undefined && seen.has(key))
      at.item(index).invalid(key, 'exists in both matchLabelKeys and labelSelector');
    seen.add(key);
  }
}

function validateUnmergedKeys(keys: string[], selector: LabelSelector | undefined, list: Check): void {
  if (!selector) list.forbidden('must not be specified when labelSelector is not set');
  const used = [
    ...Object.keys(selector?.matchLabels ?? {}),
    ...(selector?.matchExpressions ?? []).map(({ key }) => key),
  ];
  list.each(keys, (key, at) => {
    at.format(key, qualifiedName);
    if (used.includes(key) && !at.excuses(SPREAD_MERGE))
      at.invalid(key, 'exists in both matchLabelKeys and labelSelector');
  });
}

function validateTerm(term: PodAffinityTerm, at: Check): void {
  const { labelSelector, namespaces = [], matchLabelKeys, mismatchLabelKeys, topologyKey } = term;
  validateLabelSelector(labelSelector, at.field('labelSelector'));
  validateLabelSelector(term.namespaceSelector, at.field('namespaceSelector'));
  for (const namespace of namespaces) at.field('namespace').format(namespace, dnsLabel);
  validateLabelKeys(matchLabelKeys, labelSelector, at.field('matchLabelKeys'));
  validateLabelKeys(mismatchLabelKeys, labelSelector, at.field('mismatchLabelKeys'));
  validateMergedKeys(matchLabelKeys, labelSelector, at);
  const mismatched = new Set(mismatchLabelKeys);
  at.field('matchLabelKeys').each(matchLabelKeys, (key, item) => {
    if (mismatched.has(key)) item.invalid(key, 'exists in both matchLabelKeys and mismatchLabelKeys');
  });
  if (!topologyKey) at.field('topologyKey').required('can not be empty');
  at.field('topologyKey').format(topologyKey, qualifiedName);
}

export function validateAffinity(affinity: Affinity, at: Check): void {
  const { [REQUIRED]: required, [PREFERRED]: preferred } = affinity.nodeAffinity ?? {};
  if (required) validateNodeSelector(required, at.field(`nodeAffinity.${REQUIRED}`));
  at.field(`nodeAffinity.${PREFERRED}`).each(preferred, ({ weight, preference }, item) => {
    validateWeight(weight, item);
    validateNodeSelectorTerm(preference, item.field('preference'), true);
  });
  for (const kind of POD_AFFINITIES) {
    at.field(`${kind}.${REQUIRED}`).each(affinity[kind]?.[REQUIRED], validateTerm);
    at.field(`${kind}.${PREFERRED}`).each(affinity[kind]?.[PREFERRED], ({ weight, podAffinityTerm }, item) => {
      validateWeight(weight, item);
      validateTerm(podAffinityTerm, item.field('podAffinityTerm'));
    });
  }
}

export function validateSpread(constraints: TopologySpreadConstraint[], list: Check): void {
  const pairs = constraints.map(({ topologyKey, whenUnsatisfiable }) => `{${topologyKey}, ${whenUnsatisfiable}}`);
  const lastUse = new Map(pairs.map((pair, index) => [pair, index]));
  list.each(constraints, (constraint, at, index) => {
    const { maxSkew, topologyKey, whenUnsatisfiable, minDomains, matchLabelKeys, labelSelector } = constraint;
    if (maxSkew <= 0) at.field('maxSkew').invalid(maxSkew, 'must be greater than zero');
    at.field('topologyKey').present(topologyKey, undefined, 'can not be empty');
    at.field('whenUnsatisfiable').oneOf(whenUnsatisfiable, ['DoNotSchedule', 'ScheduleAnyway']);
    if (lastUse.get(pairs[index] ?? '') !== index) at.field('{topologyKey, whenUnsatisfiable}').duplicate(pairs[index]);
    if (minDomains !== undefined) {
      if (minDomains <= 0) at.field('minDomains').invalid(minDomains, 'must be greater than zero');
      const why = `can only use minDomains if whenUnsatisfiable=DoNotSchedule, not ${whenUnsatisfiable}`;
      if (whenUnsatisfiable !== 'DoNotSchedule') at.field('minDomains').invalid(minDomains, why);
    }
    for (const policy of ['nodeAffinityPolicy', 'nodeTaintsPolicy'] as const) {
      if (constraint[policy] !== undefined) at.field(policy).oneOf(constraint[policy], ['Honor', 'Ignore']);
    }
    if (at.release.gates[SPREAD_MERGE]) {
      validateLabelKeys(matchLabelKeys, labelSelector, at.field('matchLabelKeys'));
      validateMergedKeys(matchLabelKeys, labelSelector, at);
    } else if (matchLabelKeys) validateUnmergedKeys(matchLabelKeys, labelSelector, at.field('matchLabelKeys'));
    validateLabelSelector(labelSelector, at.field('labelSelector'));
  });
}

/** Narrows a new pod's selectors to the values that it has for their `matchLabelKeys` and `mismatchLabelKeys`. */
export function mergeLabelKeys(
  { affinity, topologySpreadConstraints }: PodSpec,
  labels: Record<string, string> | undefined,
  { gates }: Release,
): void {
  if (!affinity && !topologySpreadConstraints) return;
  const terms: Omit<PodAffinityTerm, 'topologyKey'>[] = POD_AFFINITIES.flatMap((kind) => [
    ...(affinity?.[kind]?.[REQUIRED] ?? []),
    ...(affinity?.[kind]?.[PREFERRED] ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
  ]);
  if (gates[SPREAD_MERGE]) terms.push(...(topologySpreadConstraints ?? []));
  for (const { labelSelector, matchLabelKeys, mismatchLabelKeys } of terms) {
    const tests = (operator: string, keys: string[] = []) =>
      keys.flatMap((key) =>
        own(labels, key) === undefined ? [] : { key, operator, values: [own(labels, key) ?? ''] },
      );
    const added = [...tests('In', matchLabelKeys), ...tests('NotIn', mismatchLabelKeys)];
    if (labelSelector && added.length)
      labelSelector.matchExpressions = [...(labelSelector.matchExpressions ?? []), ...added];
  }
}

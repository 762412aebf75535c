import type { NodeSelector, NodeSelectorRequirement } from '../../api/generated/core-v1.ts';
import type { AllocationResult, ResourceClaim } from '../../api/generated/resource-v1.ts';
import { isAmong } from './requests.ts';
import type { Choice } from './search.ts';

function distinct(requirements: NodeSelectorRequirement[]): NodeSelectorRequirement[] {
  const keys = requirements.map(({ key, operator, values }) => JSON.stringify([key, operator, values?.toSorted()]));
  return requirements.filter((_, index) => keys.indexOf(keys[index] ?? '') === index);
}

/** The nodes that reach all the devices. There is none for devices that every node reaches. */
function nodeSelectorOf(choices: readonly Choice[]): NodeSelector | undefined {
  const specs = choices.map(({ offer }) => offer.slice.spec);
  const nodeName = specs.find((spec) => spec.nodeName)?.nodeName;
  if (nodeName)
    return { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }] };
  const terms = specs.flatMap(({ nodeSelector }) => nodeSelector?.nodeSelectorTerms ?? []);
  if (terms.length === 0) return undefined;
  const matchExpressions = distinct(terms.flatMap((term) => term.matchExpressions ?? []));
  const matchFields = distinct(terms.flatMap((term) => term.matchFields ?? []));
  return { nodeSelectorTerms: [{ matchExpressions, matchFields }] };
}

/** One claim's part of what was chosen for a pod. */
export function allocationOf(claim: ResourceClaim, all: readonly Choice[]): AllocationResult {
  const choices = all.filter(({ alternative }) => alternative.claim === claim);
  const alternatives = [...new Set(choices.map(({ alternative }) => alternative))];
  const results = choices.map(({ alternative, offer }) => ({
    request: alternative.name,
    driver: offer.slice.spec.driver,
    pool: offer.pool.name,
    device: offer.device.name,
    adminAccess: alternative.adminAccess || undefined,
  }));
  const ofClasses = [...new Set(alternatives.map(({ deviceClass }) => deviceClass))].flatMap((used) => {
    const requests = alternatives.filter(({ deviceClass }) => deviceClass === used).map(({ name }) => name);
    return (used.spec.config ?? []).map((each) => ({ requests, ...each }));
  });
  const ofClaim = (claim.spec.devices.config ?? []).filter(
    ({ requests }) => !requests?.length || alternatives.some((alternative) => isAmong(alternative, requests)),
  );
  const config = [
    ...ofClasses.map((each) => ({ source: 'FromClass', ...each })),
    ...ofClaim.map((each) => ({ source: 'FromClaim', ...each })),
  ];
  return { devices: { results, config }, nodeSelector: nodeSelectorOf(choices) };
}

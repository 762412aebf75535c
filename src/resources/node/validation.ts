import type { Node, NodeConfigSource, Taint } from '../../api/generated/core-v1.ts';
import type { OwnerReference } from '../../api/generated/meta-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { parseCidr } from '../../api/ip.ts';
import type { Check } from '../../api/validation/check.ts';
import { configKey, dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../../api/validation/formats.ts';
import { validateLegacyCidr } from '../../api/validation/ip.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { deepEqual } from '../../base/json.ts';
import { listOf, memberOf, readAnnotation } from '../annotation-json.ts';
import { validateResourceQuantity } from '../resource-lists.ts';

const TAINTS = 'scheduler.alpha.kubernetes.io/taints';
const AVOID_PODS = 'scheduler.alpha.kubernetes.io/preferAvoidPods';
const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

function validateTaints(taints: Taint[] | undefined, list: Check): void {
  const seen = new Set<string>();
  list.each(taints, (taint, at) => {
    const { key, value = '', effect } = taint;
    at.field('key').format(key, qualifiedName);
    if (labelValue(value).length) at.field('value').invalid(value, labelValue(value).join(';'));
    if (at.field('effect').present(effect)) at.field('effect').oneOf(effect, EFFECTS);
    if (seen.has(`${effect} ${key}`))
      at.duplicate(goValue('core.v1.Taint', taint), 'taints must be unique by key and effect pair');
    seen.add(`${effect} ${key}`);
  });
}

function validatePodCidrs(cidrs: string[], list: Check): void {
  list.each(cidrs, validateLegacyCidr);
  if (cidrs.length < 2) return;
  if (!list.release.has.repeatedAddressesOnlyByFamily) {
    const seen = new Set<string>();
    list.each(cidrs, (cidr, at) => at.unique(cidr, seen));
  }
  const families = new Set(cidrs.map((cidr) => parseCidr(cidr)?.ip.family));
  const malformed = cidrs.find((cidr) => !parseCidr(cidr));
  if (malformed !== undefined) {
    list.report(
      'InternalError',
      'Internal error',
      `invalid PodCIDRs. failed to check with dual stack with error:invalid CIDR[${cidrs.indexOf(malformed)}]: <nil> (invalid CIDR address: ${malformed})`,
    );
  }
  if (malformed !== undefined || families.size < 2 || cidrs.length > 2)
    list.invalid(cidrs, 'may specify no more than one CIDR for each IP family');
}

function validateResources(status: Node['status'], at: Check): void {
  for (const list of ['capacity', 'allocatable'] as const) {
    for (const [name, quantity] of Object.entries(status[list] ?? {}))
      validateResourceQuantity(name, quantity, at.field(`status.${list}.${name}`));
  }
}

function validateNodeAnnotations(annotations: Record<string, string> | undefined, at: Check): void {
  const { [TAINTS]: taints, [AVOID_PODS]: avoided } = annotations ?? {};
  if (taints) {
    const { value, problem } = readAnnotation<Taint[]>(taints, listOf('core.v1.Taint'));
    if (problem) at.invalid(TAINTS, problem);
    validateTaints(value ?? undefined, at.field(TAINTS));
  }
  if (!avoided) return;
  const controllersOf = (parsed: unknown): unknown => {
    const entries = memberOf(parsed, 'preferAvoidPods');
    if (!Array.isArray(entries)) return entries;
    return entries.map((entry) => memberOf(memberOf(entry, 'podSignature'), 'podController'));
  };
  const { value, problem } = readAnnotation<OwnerReference[]>(avoided, listOf('meta.v1.OwnerReference'), controllersOf);
  if (problem) at.field('AvoidPods').invalid(AVOID_PODS, problem);
  at.field(AVOID_PODS).each(value, ({ kind, controller }, item) => {
    if (!kind && !controller) item.field('PodSignature').required();
    else if (!controller)
      item.field('PodSignature.PodController.Controller').invalid(false, 'must point to a controller');
  });
}

export function validateNode({ metadata, spec, status }: Node, at: Check): void {
  validateMetadata(metadata, at, dnsSubdomain, false);
  validateNodeAnnotations(metadata.annotations, at.field('metadata.annotations'));
  // Upstream reports taints under the metadata.
  validateTaints(spec.taints, at.field('metadata.taints'));
  validateResources(status, at);
  const swap = status.nodeInfo.swap?.capacity;
  if (swap !== undefined && swap <= 0)
    at.field('metadata.nodeSwapStatus.capacity').invalid(swap, 'must be greater than zero');
  validatePodCidrs(spec.podCIDRs ?? [], at.field('spec.podCIDRs'));
}

function validateConfigSource(source: NodeConfigSource | undefined, at: Check, place: 'spec' | 'status'): void {
  if (!source) return;
  if (!source.configMap) {
    at.invalid(goValue('core.v1.NodeConfigSource', source), 'exactly one reference subfield must be non-nil');
    return;
  }
  const configMap = source.configMap;
  const within = at.field('configMap');
  for (const field of ['uid', 'resourceVersion'] as const) {
    if (place === 'spec' && configMap[field]) within.field(field).forbidden(`${field} must not be set in spec`);
    if (place === 'status') within.field(field).present(configMap[field]);
  }
  within.field('namespace').present(configMap.namespace, dnsLabel);
  within.field('name').present(configMap.name, dnsSubdomain);
  within.field('kubeletConfigKey').present(configMap.kubeletConfigKey, configKey);
}

export function validateNodeUpdate(node: Node, old: Node, at: Check): void {
  const { spec, status } = node;
  validateMetadataUpdate(node.metadata, old.metadata, at);
  validateNodeAnnotations(node.metadata.annotations, at.field('metadata.annotations'));
  validateResources(status, at);
  const addresses = new Set<string>();
  at.field('status.addresses').each(status.addresses, (address, item) => {
    if (addresses.has(`${address.type} ${address.address}`)) item.duplicate(goValue('core.v1.NodeAddress', address));
    addresses.add(`${address.type} ${address.address}`);
  });
  if (old.spec.podCIDRs && !deepEqual(spec.podCIDRs, old.spec.podCIDRs)) {
    const changed =
      spec.podCIDRs?.length === old.spec.podCIDRs.length
        ? spec.podCIDRs.filter((cidr, index) => cidr !== old.spec.podCIDRs?.[index])
        : [''];
    for (const _ of changed)
      at.field('spec.podCIDRs').forbidden('node updates may not change podCIDR except from "" to valid');
  }
  if (old.spec.providerID && spec.providerID !== old.spec.providerID) {
    at.field('spec.providerID').forbidden('node updates may not change providerID except from "" to valid');
  }
  validateConfigSource(spec.configSource, at.field('spec.configSource'), 'spec');
  for (const field of ['assigned', 'active', 'lastKnownGood'] as const)
    validateConfigSource(status.config?.[field], at.field(`status.config.${field}`), 'status');
  validateTaints(spec.taints, at.field('metadata.taints'));
  if (spec.externalID !== old.spec.externalID) at.field('spec.externalID').forbidden('may not be updated');
}

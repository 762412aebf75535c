import type { PodSpec } from '../../api/generated/core-v1.ts';
import type { ObjectMeta } from '../../api/object.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import { validateLabels } from '../../api/validation/metadata.ts';
import { MIRROR_ANNOTATION } from '../../rules/node-access.ts';
import { validatePreemptionPolicy } from '../scheduling/priority-class.ts';
import { validateAffinity, validateSpread } from './affinity.ts';
import { eachContainer, validateContainers } from './containers.ts';
import { validateDnsConfig, validateHostAlias } from './dns.ts';
import { validateEnvFiles } from './env.ts';
import {
  validateHostNetwork,
  validateHostnameOverride,
  validateHostProcess,
  validateHostUsers,
  validateOs,
} from './host.ts';
import { validatePodResources, validateRequirements, validateResourceClaims } from './resources.ts';
import { validatePodSecurityContext } from './security-context.ts';
import { validateToleration } from './tolerations.ts';
import { validateVolumes } from './volumes.ts';

function validateGates({ readinessGates, schedulingGates }: PodSpec, at: Check): void {
  at.field('readinessGates').each(readinessGates, ({ conditionType }, gate) =>
    gate.field('conditionType').format(conditionType, qualifiedName),
  );
  if (!schedulingGates) return;
  const names = new Set<string>();
  at.field('schedulingGates').each(schedulingGates, ({ name }, gate) => {
    gate.format(name, qualifiedName);
    gate.unique(name, names);
  });
}

/** `pod` is absent for the spec of a template. */
export function validatePodSpec(spec: PodSpec, at: Check, pod?: ObjectMeta): void {
  const volumes = validateVolumes(spec.volumes, at.field('volumes'), pod && (pod.name ?? ''));
  if (spec.resourceClaims && pod?.annotations?.[MIRROR_ANNOTATION] !== undefined && at.release.has.staticPodClaimRule) {
    at.root.item('').forbidden('static pods do not support resource claims');
  } else if (spec.resourceClaims) validateResourceClaims(spec.resourceClaims, at.field('resourceClaims'));
  validateContainers(spec, at, volumes);
  validatePodResources(spec, at.field('resources'));
  validateHostNetwork(spec, at, pod !== undefined);
  at.field('restartPolicy').oneOf(spec.restartPolicy, ['Always', 'OnFailure', 'Never']);
  at.field('dnsPolicy').oneOf(spec.dnsPolicy, ['ClusterFirstWithHostNet', 'ClusterFirst', 'Default', 'None']);
  validateLabels(spec.nodeSelector, at.field('nodeSelector'));
  validatePodSecurityContext(spec, at.field('securityContext'));
  if (spec.affinity) validateAffinity(spec.affinity, at.field('affinity'));
  validateDnsConfig(spec, at.field('dnsConfig'));
  validateGates(spec, at);
  if (spec.topologySpreadConstraints)
    validateSpread(spec.topologySpreadConstraints, at.field('topologySpreadConstraints'));
  validateHostProcess(spec, at);
  validateHostUsers(spec, at);
  validateHostnameOverride(spec, at);
  if (spec.serviceAccountName) at.field('serviceAccountName').format(spec.serviceAccountName, dnsSubdomain);
  if (spec.nodeName) at.field('nodeName').format(spec.nodeName, dnsSubdomain);
  if (spec.activeDeadlineSeconds !== undefined)
    at.field('activeDeadlineSeconds').between(spec.activeDeadlineSeconds, 1, 2 ** 31 - 1);
  if (spec.hostname) at.field('hostname').format(spec.hostname, dnsLabel);
  if (spec.subdomain) at.field('subdomain').format(spec.subdomain, dnsLabel);
  at.field('tolerations').each(spec.tolerations, validateToleration);
  at.field('hostAliases').each(spec.hostAliases, validateHostAlias);
  if (spec.priorityClassName) at.field('priorityClassName').format(spec.priorityClassName, dnsSubdomain);
  if (spec.runtimeClassName !== undefined) at.field('runtimeClassName').format(spec.runtimeClassName, dnsSubdomain);
  validatePreemptionPolicy(spec.preemptionPolicy, at.field('preemptionPolicy'));
  if (spec.overhead) validateRequirements({ limits: spec.overhead }, at.field('overhead'));
  validateOs(spec, at);
  if (at.release.gates.EnvFiles) eachContainer(spec, at, (each, item) => validateEnvFiles(each, item, spec.volumes));
}

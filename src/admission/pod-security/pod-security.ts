import type { Pod, PodTemplateSpec } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Release } from '../../api/release.ts';
import { invalid } from '../../api/status.ts';
import { Check } from '../../api/validation/check.ts';
import { deepEqual, type JsonObject, own } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { type AdmissionRequest, type AdmissionStep, refuse } from '../../registry/admission.ts';
import type { RequestContext } from '../../registry/resource.ts';
import { containersOf } from '../../rules/containers.ts';
import { namespaceOf } from '../in-namespace.ts';
import { plural } from './findings.ts';
import { findingsOf, nameOf, PREFIX, policyOf, type Standard } from './policy.ts';

const TEMPLATE = ['spec', 'template'];

/** Where each kind, by group and resource, keeps what becomes a pod. */
const TEMPLATE_PATHS: Record<string, readonly string[]> = {
  '/pods': [],
  '/podtemplates': ['template'],
  '/replicationcontrollers': TEMPLATE,
  'apps/replicasets': TEMPLATE,
  'apps/deployments': TEMPLATE,
  'apps/statefulsets': TEMPLATE,
  'apps/daemonsets': TEMPLATE,
  'batch/jobs': TEMPLATE,
  'batch/cronjobs': ['spec', 'jobTemplate', ...TEMPLATE],
};

function violation(template: PodTemplateSpec, standard: Standard, release: Release): string {
  const findings = findingsOf(template, standard, release).map(({ reason, detail }) => `${reason} (${detail})`);
  return findings.length ? `PodSecurity "${nameOf(standard)}": ${findings.join(', ')}` : '';
}

const imagesOf = (pod: Pod): unknown => containersOf(pod).map(({ image }) => image);

const policyIn = perObject(policyOf);

async function checkTemplate(request: AdmissionRequest, path: readonly string[]): Promise<void> {
  const { object, oldObject, context } = request;
  const isPod = path.length === 0;
  const namespace = await namespaceOf(request);
  const { enforce, audit, warn } = policyIn(namespace);
  if (!enforce.strictness && !audit.strictness && !warn.strictness) {
    if (isPod) context.annotate(`${PREFIX}enforce-policy`, 'privileged:latest');
    return;
  }
  // A pod that was let in earlier can still be labelled, finalized and so on.
  if (isPod && oldObject && deepEqual(imagesOf(object as Pod), imagesOf(oldObject as Pod))) return;
  const template = path.reduce<unknown>((node, step) => own(node as JsonObject, step), object) as
    | PodTemplateSpec
    | undefined;
  if (!template) return;
  if (isPod) context.annotate(`${PREFIX}enforce-policy`, nameOf(enforce));
  const audited = violation(template, audit, context.release);
  if (audited) context.annotate(`${PREFIX}audit-violations`, `would violate ${audited}`);
  const refusal = isPod && violation(template, enforce, context.release);
  if (refusal) throw refuse(request, `violates ${refusal}`);
  const warning = violation(template, warn, context.release);
  if (warning) context.warn(`would violate ${warning}`);
}

/** Pods with the same faults share a warning, under the first of their names. */
async function warnOfExistingPods(namespace: string, standard: Standard, context: RequestContext): Promise<void> {
  const groups = new Map<string, string[]>();
  for (const pod of (await context.client.resource('v1', 'Pod').list({ namespace })).items) {
    const reasons = findingsOf(pod, standard, context.release)
      .map(({ reason }) => reason)
      .join(', ');
    if (reasons && !groups.has(reasons)) groups.set(reasons, []);
    groups.get(reasons)?.push(pod.metadata.name ?? '');
  }
  if (groups.size)
    context.warn(
      `existing pods in namespace "${namespace}" violate the new PodSecurity enforce level "${nameOf(standard)}"`,
    );
  const warnings = [...groups].map(
    ([reasons, [first, ...others]]) =>
      `${first}${others.length ? ` (and ${others.length} other ${plural('pod', others)})` : ''}: ${reasons}`,
  );
  for (const warning of warnings.sort()) context.warn(warning);
}

async function checkNamespace({ object, oldObject, name, resource, context }: AdmissionRequest): Promise<void> {
  const at = new Check();
  const oldAt = new Check();
  const { enforce } = policyOf(object as KubeObject, at);
  const before = oldObject && policyOf(oldObject, oldAt).enforce;
  if (at.causes.length && !deepEqual(at.causes, oldAt.causes)) throw invalid(resource, name, at.causes);
  if (!before || !enforce.strictness || (enforce.version === before.version && enforce.strictness <= before.strictness))
    return;
  await warnOfExistingPods(name, enforce, context);
}

/** Holds pods to the standard that their namespace's labels name, and warns of workloads that fall short. */
export const podSecurity: AdmissionStep = {
  name: 'PodSecurity',
  handles({ operation, resource: { group, plural: resource }, subresource }) {
    if (operation !== 'CREATE' && operation !== 'UPDATE') return false;
    if (subresource) return subresource === 'ephemeralcontainers';
    return (group === '' && resource === 'namespaces') || `${group}/${resource}` in TEMPLATE_PATHS;
  },
  validate(request) {
    const path = TEMPLATE_PATHS[`${request.resource.group}/${request.resource.plural}`];
    return path ? checkTemplate(request, path) : checkNamespace(request);
  },
};

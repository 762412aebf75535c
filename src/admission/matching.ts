// Which requests a policy, a binding or a webhook applies to.
import type { MatchResources, NamedRuleWithOperations } from '../api/generated/admissionregistration-v1.ts';
import type { Namespace } from '../api/generated/core-v1.ts';
import type { LabelSelector } from '../api/generated/meta-v1.ts';
import { matchesSelector } from '../api/label-selector.ts';
import type { KubeObject } from '../api/object.ts';
import type { AdmissionRequest } from '../registry/admission.ts';
import type { Resource } from '../registry/resource.ts';

const allows = (list: readonly string[] | undefined, value: string): boolean =>
  Boolean(list?.includes(value) || list?.includes('*'));

const selectsAll = (selector: LabelSelector | undefined): boolean =>
  !selector?.matchExpressions?.length && !Object.keys(selector?.matchLabels ?? {}).length;

export const isNamespaces = ({ group, plural }: Resource): boolean => group === '' && plural === 'namespaces';

function fitsRule(rule: NamedRuleWithOperations, request: AdmissionRequest, resource: Resource): boolean {
  const fitsResource = (entry: string): boolean => {
    const [plural = '', subresource = ''] = entry.split('/');
    return allows([plural], resource.plural) && allows([subresource], request.subresource);
  };
  return (
    allows(rule.operations, request.operation) &&
    allows(rule.apiGroups, resource.group) &&
    allows(rule.apiVersions, resource.version) &&
    allows([rule.scope ?? '*'], resource.namespaced ? 'Namespaced' : 'Cluster') &&
    (rule.resources ?? []).some(fitsResource) &&
    (!rule.resourceNames?.length || rule.resourceNames.includes(request.name))
  );
}

/** The request's own resource if a rule names it, or else another that serves the same objects. */
function resourceNamedBy(
  rules: readonly NamedRuleWithOperations[],
  matchPolicy: string | undefined,
  request: AdmissionRequest,
): Resource | undefined {
  const { resource, subresource, registry } = request;
  if (!resource.standsIn) {
    if (rules.some((rule) => fitsRule(rule, request, resource))) return resource;
    if (matchPolicy !== 'Equivalent' || !resource.convert) return undefined;
  }
  const equivalents = registry.catalog.all.filter(
    ({ collection, subresources }) =>
      collection === resource.collection && (!subresource || subresources?.[subresource]),
  );
  return rules.flatMap((rule) => equivalents.filter((other) => fitsRule(rule, request, other)))[0];
}

/** The namespace that the request's object is in, if it is in one. */
export async function namespaceOf({ resource, context }: AdmissionRequest): Promise<Namespace | undefined> {
  return resource.namespaced ? context.client.resource('v1', 'Namespace').get({ name: context.namespace }) : undefined;
}

async function fitsNamespace(selector: LabelSelector | undefined, request: AdmissionRequest): Promise<boolean> {
  if (selectsAll(selector)) return true;
  const { resource, subresource, object, oldObject } = request;
  const itself = (subresource ? undefined : object) ?? oldObject;
  const namespace = isNamespaces(resource) ? itself : await namespaceOf(request);
  return !namespace || matchesSelector(selector, namespace.metadata.labels);
}

/**
 * The resource as which the request matches, or undefined if it does not. Without `resourceRules` every resource
 * matches, so a webhook that has no rules must not be asked about.
 */
export async function matchedResource(match: MatchResources, request: AdmissionRequest): Promise<Resource | undefined> {
  const { resourceRules, excludeResourceRules = [], matchPolicy, objectSelector } = match;
  const resource = resourceRules?.length ? resourceNamedBy(resourceRules, matchPolicy, request) : request.resource;
  if (!resource || resourceNamedBy(excludeResourceRules, matchPolicy, request)) return undefined;
  const selected = (object: KubeObject | undefined): boolean =>
    object !== undefined && matchesSelector(objectSelector, object.metadata.labels);
  if (!selectsAll(objectSelector) && !selected(request.object) && !selected(request.oldObject)) return undefined;
  return (await fitsNamespace(match.namespaceSelector, request)) ? resource : undefined;
}

import type { ClusterRole, PolicyRule, RoleBinding } from '../../api/generated/rbac-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { KubeObject } from '../../api/object.ts';
import { forbidden, notFound, unclassified } from '../../api/status.ts';
import { deepEqual } from '../../base/json.ts';
import type { AdmissionRequest, AdmissionStep } from '../../registry/admission.ts';
import { type Action, actionOf } from '../../registry/authorizer.ts';
import { draftOf } from '../../registry/endpoint.ts';
import { quotedList } from '../quoted-list.ts';
import { isMaster } from '../users.ts';
import type { Rbac } from './authorizer.ts';
import { EVERYTHING, missingRules, RBAC_GROUP } from './rules.ts';

/** A rule multiplies its lists, so a small one could otherwise keep the server busy for hours. */
const MAX_PERMISSIONS = 50_000;

const sizeOf = ({
  verbs,
  apiGroups = [],
  resources = [],
  resourceNames = [''],
  nonResourceURLs = [],
}: PolicyRule): number =>
  (verbs?.length ?? 0) * (apiGroups.length * resources.length * resourceNames.length + nonResourceURLs.length);

function show({ apiGroups, resources, nonResourceURLs, resourceNames, verbs }: PolicyRule): string {
  const lists = {
    APIGroups: apiGroups,
    Resources: resources,
    NonResourceURLs: nonResourceURLs,
    ResourceNames: resourceNames,
    Verbs: verbs,
  };
  return `{${Object.entries(lists)
    .flatMap(([label, list]) => (list ? `${label}:${quotedList(list)}` : []))
    .join(', ')}}`;
}

/** The garbage collector must be able to take owners and finalizers off any role. */
function changesOnlyOwnership({ resource, object, oldObject }: AdmissionRequest): boolean {
  if (!object || !oldObject) return false;
  const { ownerReferences, finalizers, managedFields, selfLink } = oldObject.metadata;
  const metadata = { ...object.metadata, ownerReferences, finalizers, managedFields, selfLink };
  return deepEqual(draftOf(resource, { ...object, metadata }), oldObject);
}

function may({ context: { authorizer, user, namespace } }: AdmissionRequest, action: Partial<Action>): boolean {
  return authorizer.authorize(user, actionOf({ group: RBAC_GROUP, version: '*', namespace, ...action })).allowed;
}

function excess(
  rbac: Rbac,
  { resource, context: { user, namespace } }: AdmissionRequest,
  wanted: readonly PolicyRule[],
): string | undefined {
  const { rules } = rbac.permissions(user, namespace);
  if (!missingRules(rules, EVERYTHING).length) return undefined;
  if (wanted.reduce((sum, rule) => sum + sizeOf(rule), 0) > MAX_PERMISSIONS)
    return `the rules grant more than ${MAX_PERMISSIONS} permissions, which takes the escalate or bind verb`;
  const missing = [...new Set(missingRules(rules, wanted).map(show))].sort();
  if (!missing.length) return undefined;
  const who = `user ${quote(user.name)} (groups=${quotedList(user.groups)})`;
  const absent = rbac.absentRoles(user, namespace).map(({ name }) => notFound(resource, name).message);
  const unresolved = absent.length ? `; resolution errors: [${absent.join(' ')}]` : '';
  return `${who} is attempting to grant RBAC permissions not currently held:\n${missing.join('\n')}${unresolved}`;
}

function roleProblem(rbac: Rbac, request: AdmissionRequest): string | undefined {
  if (may(request, { verb: 'escalate', plural: request.resource.plural, name: request.context.name })) return undefined;
  const aggregates = (role?: KubeObject): unknown =>
    (role as ClusterRole | undefined)?.aggregationRule?.clusterRoleSelectors;
  const problem = excess(rbac, request, (request.object as ClusterRole).rules ?? []);
  if (problem || !(aggregates(request.object) || aggregates(request.oldObject))) return problem;
  // Aggregation can gather any rule at all.
  return excess(rbac, request, EVERYTHING) && 'must have cluster-admin privileges to use the aggregationRule';
}

function bindingProblem(rbac: Rbac, request: AdmissionRequest): string | undefined {
  const { roleRef } = request.object as RoleBinding;
  const { kind, name, apiGroup: group } = roleRef;
  if (kind !== 'Role' && kind !== 'ClusterRole') throw unclassified(`unsupported role reference kind: ${quote(kind)}`);
  if (may(request, { verb: 'bind', group, plural: `${kind.toLowerCase()}s`, name })) return undefined;
  const rules = rbac.rulesOf(roleRef, request.context.namespace);
  // Upstream calls the missing role by the resource of the request.
  if (!rules) throw notFound(request.resource, name);
  return excess(rbac, request, rules);
}

/**
 * Nobody may grant what they do not hold. This is not a plugin, and cannot be switched off: it goes after them all, so
 * that it sees the object as they leave it.
 */
export function escalationGuard(rbac: Rbac): AdmissionStep {
  return {
    name: 'RBAC escalation',
    handles: ({ resource, operation }) => resource.group === RBAC_GROUP && operation !== 'DELETE' && !resource.custom,
    mutate(request) {
      if (isMaster(request.context.user) || changesOnlyOwnership(request)) return;
      const problem = (request.resource.kind.endsWith('Binding') ? bindingProblem : roleProblem)(rbac, request);
      if (problem) throw forbidden(request.resource, request.name, problem);
    },
  };
}

import { quote } from '../../api/go-format.ts';
import { qualify } from '../../api/object.ts';
import type { ReleaseData } from '../../api/release.ts';
import { own } from '../../base/json.ts';
import { lazy } from '../../base/lazy.ts';
import type { Action, Authorizer } from '../../registry/authorizer.ts';
import { NODE_LEASE_NAMESPACE, nodeNameOf } from '../../rules/node-access.ts';
import type { Store } from '../../storage/store.ts';
import { defaultRules } from '../rbac/defaults.ts';
import { grants, permissionFor } from '../rbac/rules.ts';
import { openRelations } from './relations.ts';

interface Question extends Action {
  node: string;
  gates: ReleaseData['gates'];
  /** Whether the node needs the object that it names. */
  needs(): Verdict;
}

/** A refusal may give its reason. */
type Verdict = boolean | string;

const READS = ['get', 'list', 'watch'];
const CHANGES = ['update', 'patch'];
const SINGLE = ['get', 'create', ...CHANGES, 'delete'];

const selectsOwn = ({ fields, node }: Question): boolean =>
  fields?.some(({ field, equal, value }) => field === 'spec.nodeName' && equal && value === node) ?? false;

function get({ verb, subresource, needs }: Question): Verdict {
  if (verb !== 'get') return 'can only get individual resources of this type';
  return subresource ? 'cannot get subresource' : needs();
}

function read({ verb, subresource, namespace, needs }: Question): Verdict {
  if (!READS.includes(verb)) return 'can only read resources of this type';
  if (subresource) return 'cannot read subresource';
  return namespace ? needs() : 'can only read namespaced object of this type';
}

// Where a write is allowed outright, it is the NodeRestriction plugin that holds it to the node's own objects.
const JUDGES: Record<string, (question: Question) => Verdict> = {
  secrets: read,
  configmaps: read,
  persistentvolumes: get,
  'resourceclaims.resource.k8s.io': get,
  'volumeattachments.storage.k8s.io': get,
  persistentvolumeclaims(question) {
    if (question.subresource !== 'status') return get(question);
    return CHANGES.includes(question.verb) ? question.needs() : 'can only get/update/patch this type';
  },
  serviceaccounts({ verb, subresource, name, needs, gates }) {
    if (verb === 'get' && !subresource)
      return gates.KubeletServiceAccountTokenForCredentialProviders ? needs() : 'not allowed to get service accounts';
    if (verb !== 'create' || !name) return 'can only create tokens for individual service accounts';
    return subresource === 'token' ? needs() : 'can only create token subresource of serviceaccount';
  },
  'leases.coordination.k8s.io'({ verb, namespace, name, node }) {
    if (!SINGLE.includes(verb)) return 'can only get, create, update, patch, or delete a node lease';
    if (namespace !== NODE_LEASE_NAMESPACE)
      return `can only access leases in the "${NODE_LEASE_NAMESPACE}" system namespace`;
    return verb === 'create' || name === node || 'can only access node lease with the same name as the requesting node';
  },
  'csinodes.storage.k8s.io'({ verb, subresource, name, node }) {
    if (!SINGLE.includes(verb)) return 'can only get, create, update, patch, or delete a CSINode';
    if (subresource) return 'cannot authorize CSINode subresources';
    return verb === 'create' || name === node || 'can only access CSINode with the same name as the requesting node';
  },
  'resourceslices.resource.k8s.io'(question) {
    const { verb, subresource, needs } = question;
    if (subresource) return 'cannot authorize ResourceSlice subresources';
    if (SINGLE.includes(verb)) return verb === 'create' || needs();
    if (['watch', 'list', 'deletecollection'].includes(verb))
      return selectsOwn(question) || 'can only list/watch/deletecollection resourceslices with nodeName field selector';
    return 'only the following verbs are allowed for a ResourceSlice: get, watch, list, create, update, patch, delete, deletecollection';
  },
  nodes({ verb, subresource, name, node }) {
    if (subresource) return subresource === 'status' && CHANGES.includes(verb);
    if (!READS.includes(verb)) return verb === 'create' || CHANGES.includes(verb);
    return name === node || `node '${node}' cannot read ${name ? `'${name}'` : 'all nodes'}, only its own Node object`;
  },
  pods(question) {
    const { verb, subresource, name, needs } = question;
    if (subresource)
      return subresource === 'status' ? CHANGES.includes(verb) : subresource === 'eviction' && verb === 'create';
    if (!READS.includes(verb)) return verb === 'create' || verb === 'delete';
    if (verb === 'get') return needs();
    return selectsOwn(question) || (name ? needs() : 'can only list/watch pods with spec.nodeName field selector');
  },
};

/** Lets a kubelet do its work, and read only what the pods on its own node need. */
export async function openNodeAuthorizer(store: Store, release: ReleaseData): Promise<Authorizer> {
  const related = await openRelations(store);
  const commonRules = lazy(() => defaultRules(release, 'system:node'));
  return {
    authorize(user, action) {
      const node = nodeNameOf(user);
      if (!node)
        return { allowed: false, reason: node === '' ? `unknown node for user ${quote(user.name)}` : undefined };
      const needs = (): Verdict =>
        action.name
          ? related(node, action) || `no relationship found between node '${node}' and this object`
          : 'No Object name found';
      const verdict =
        own(JUDGES, qualify(action.plural, action.group))?.({ ...action, node, needs, gates: release.gates }) ??
        commonRules().some((rule) => grants(rule, permissionFor(action)));
      return typeof verdict === 'string' ? { allowed: false, reason: verdict } : { allowed: verdict };
    },
    permissions: (user) =>
      nodeNameOf(user) === undefined
        ? { rules: [] }
        : { rules: [], incomplete: true, problem: 'node authorizer does not support user rule resolution' },
  };
}

import type { PolicyRule, Role, RoleBinding, RoleRef, Subject } from '../../api/generated/rbac-v1.ts';
import { aggregate, quote } from '../../api/go-format.ts';
import { keyOf, type User } from '../../api/object.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { Action, Authorizer, Decision, Permissions } from '../../registry/authorizer.ts';
import type { Store } from '../../storage/store.ts';
import { StoreCache } from '../../storage/store-cache.ts';
import { serviceAccountUser } from '../users.ts';
import { grants, permissionFor, RBAC_GROUP } from './rules.ts';

const MAX_NAMESPACES = 16;

/** A subject as a user would present it: a ServiceAccount is a user with a long name. */
function identityOf({ kind, name, namespace }: Subject, bindingNamespace = ''): string {
  if (kind === 'Group') return `group ${name}`;
  return `user ${kind === 'User' ? name : serviceAccountUser(namespace || bindingNamespace, name).name}`;
}

const identitiesOf = ({ name, groups }: User): string[] => [`user ${name}`, ...groups.map((group) => `group ${group}`)];

const bySubject = ({ metadata: { namespace = '' }, subjects = [] }: RoleBinding): string[] =>
  subjects.map((subject) => `${namespace}/${identityOf(subject, namespace)}`);

function explain({ metadata, roleRef, subjects = [] }: RoleBinding, user: User): string {
  const { name = '', namespace } = metadata;
  const identities = identitiesOf(user);
  const subject = subjects.find((each) => identities.includes(identityOf(each, namespace))) as Subject;
  const binding = namespace ? `RoleBinding ${quote(`${name}/${namespace}`)}` : `ClusterRoleBinding ${quote(name)}`;
  const holder = subject.kind === 'ServiceAccount' ? `${subject.name}/${subject.namespace || namespace}` : subject.name;
  return `RBAC: allowed by ${binding} of ${roleRef.kind} ${quote(roleRef.name)} to ${subject.kind} ${quote(holder)}`;
}

/** Only an audit log or a review asks for the reason. */
const granted = (binding: RoleBinding, user: User): Decision => ({
  allowed: true,
  get reason() {
    return explain(binding, user);
  },
});

export class Rbac implements Authorizer {
  readonly #roles = new StoreCache<Role>('roles');
  readonly #clusterRoles = new StoreCache<Role>('clusterroles');
  readonly #bindings = new StoreCache('rolebindings', bySubject);
  readonly #clusterBindings = new StoreCache('clusterrolebindings', bySubject);

  /** By user and namespace. A controller or a connection has one `User` for all its requests. */
  #bound = new WeakMap<User, RecentMap<RoleBinding[]>>();

  static async open(store: Store): Promise<Rbac> {
    const rbac = new Rbac();
    for (const cache of [rbac.#roles, rbac.#clusterRoles, rbac.#bindings, rbac.#clusterBindings])
      await cache.start(store);
    for (const cache of [rbac.#bindings, rbac.#clusterBindings])
      cache.onChange(() => {
        rbac.#bound = new WeakMap();
      });
    return rbac;
  }

  /** Undefined if there is no such role. */
  rulesOf({ kind, name }: RoleRef, namespace: string | undefined): readonly PolicyRule[] | undefined {
    const role = kind === 'Role' ? this.#roles.get(keyOf({ namespace, name })) : this.#clusterRoles.get(name);
    return role && (role.rules ?? []);
  }

  authorize(user: User, action: Action): Decision {
    const permission = permissionFor(action);
    const bindings = this.#bindingsOf(user, action.namespace);
    const granting = bindings.find(({ roleRef, metadata }) =>
      this.rulesOf(roleRef, metadata.namespace)?.some((rule) => grants(rule, permission)),
    );
    if (granting) return granted(granting, user);
    const problem = this.#missingRoles(bindings);
    return { allowed: false, reason: problem && `RBAC: ${problem}` };
  }

  permissions(user: User, namespace: string): Permissions {
    const bindings = this.#bindingsOf(user, namespace);
    const rules = bindings.flatMap(({ roleRef, metadata }) => this.rulesOf(roleRef, metadata.namespace) ?? []);
    return { rules, problem: this.#missingRoles(bindings) };
  }

  /** The roles that a user is bound to and that do not exist. */
  absentRoles(user: User, namespace: string): RoleRef[] {
    return this.#absentRoles(this.#bindingsOf(user, namespace));
  }

  #absentRoles(bindings: readonly RoleBinding[]): RoleRef[] {
    return bindings.flatMap(({ roleRef, metadata }) => (this.rulesOf(roleRef, metadata.namespace) ? [] : roleRef));
  }

  #bindingsOf(user: User, namespace: string): RoleBinding[] {
    const known = this.#bound.get(user) ?? new RecentMap(MAX_NAMESPACES);
    this.#bound.set(user, known);
    return known.ensure(namespace, () => this.#findBindings(user, namespace));
  }

  #findBindings(user: User, namespace: string): RoleBinding[] {
    const identities = identitiesOf(user);
    const everywhere = identities.flatMap((identity) => this.#clusterBindings.by(`/${identity}`));
    const here = namespace ? identities.flatMap((identity) => this.#bindings.by(`${namespace}/${identity}`)) : [];
    return [...new Set([...everywhere, ...here])];
  }

  #missingRoles(bindings: readonly RoleBinding[]): string | undefined {
    const problems = this.#absentRoles(bindings).map(
      ({ kind, name }) => `${kind.toLowerCase()}.${RBAC_GROUP} ${quote(name)} not found`,
    );
    return problems.length ? aggregate(problems) : undefined;
  }
}

// The clients of the built-in controllers, scheduler and nodes.
import { FULL_SCHEMA } from '../api/schema.ts';
import { localClient } from '../apiserver/local-client.ts';
import type { ApiServer } from '../apiserver/server.ts';
import type { AuthorizationMode } from '../auth/settings.ts';
import { authenticated } from '../auth/users.ts';
import type { EnvironmentParts } from '../client/environment.ts';
import { type Identity, KUBE_CONTROLLER_MANAGER } from '../client/identity.ts';
import { readyMade } from '../registry/ready-made.ts';

const NAMESPACE = 'kube-system';

/** Stores the controllers' ServiceAccounts where they are missing. Resolves to their uids, by name. */
export async function ensureAccounts(
  { registry: { store }, clock, random }: ApiServer,
  identities: readonly Identity[],
): Promise<Map<string, string | undefined>> {
  const authorship = { manager: KUBE_CONTROLLER_MANAGER.agent, now: clock.now(), random };
  const ensure = async (name: string): Promise<[string, string | undefined]> => {
    const key = `${NAMESPACE}/${name}`;
    let account = await store.get('serviceaccounts', key);
    if (!account) {
      account = readyMade({ kind: 'ServiceAccount', apiVersion: 'v1' }, { name, namespace: NAMESPACE }, {}, authorship);
      // An account with no fields has no manager.
      delete account.metadata.managedFields;
      await store.put('serviceaccounts', key, account, { expected: 0 });
    }
    return [name, account.metadata.uid];
  };
  return new Map(await Promise.all([...new Set(identities.flatMap((each) => each.serviceAccount ?? []))].map(ensure)));
}

export function componentClients(
  server: ApiServer,
  modes: readonly AuthorizationMode[] = ['Node', 'RBAC'],
  uids: ReadonlyMap<string | undefined, string | undefined> = new Map(),
): EnvironmentParts['clientFor'] {
  const isNewer = server.registry.release.schema !== FULL_SCHEMA;
  return ({ user: name, groups, agent, serviceAccount }, causeOf) => {
    // Without the authorizer that knows it, as envtest has it for nodes, a component could do nothing.
    const isKnown = modes.includes('AlwaysAllow') || modes.includes(groups.includes('system:nodes') ? 'Node' : 'RBAC');
    const user = { name, uid: uids.get(serviceAccount), groups: [...groups, ...(isKnown ? [] : ['system:masters'])] };
    return localClient(server, { user: authenticated(user), agent, causeOf, isNewer, warn() {} });
  };
}

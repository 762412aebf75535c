import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../tools/upstream/connection.ts';
import { openSession } from './session.ts';

export const RBAC = 'rbac.authorization.k8s.io/v1';
export const AUTHORIZATION = '/apis/authorization.k8s.io/v1';
export const WHO_AM_I = '/apis/authentication.k8s.io/v1/selfsubjectreviews';

export const as = (user, ...groups) => ({
  'impersonate-user': user,
  ...(groups.length && { 'impersonate-group': groups }),
});
export const asNode = (name) => as(`system:node:${name}`, 'system:nodes');
export const bearer = (token) => ({ authorization: `Bearer ${token}` });

export const rule = (verbs, group, resources, more) => ({
  verbs: verbs.split(' '),
  apiGroups: [group],
  resources: resources.split(' '),
  ...more,
});

export const binding = (name, kind, role, subjects = [{ kind: 'User', name }]) => ({
  metadata: { name },
  roleRef: { kind, name: role },
  subjects,
});

/** Upstream authorizes from caches, which follow its writes closely but not at once. Coracle must need no wait. */
export const caughtUp = (server) => (server.client ? undefined : sleep(400));

/** Gives a user these rules, in the scenario's namespace or else everywhere. */
export async function grant(api, server, name, rules, { everywhere = false } = {}) {
  const path = (plural) => (everywhere ? `/apis/${RBAC}/cluster${plural}` : api.path(RBAC, plural));
  await api.quiet.post(path('roles'), { metadata: { name }, rules });
  await api.quiet.post(path('rolebindings'), binding(name, everywhere ? 'ClusterRole' : 'Role', name));
  await caughtUp(server);
}

/** Requests whose answers are compared only by their status and, for a refusal, its message. */
export function verdicts(api, headers) {
  const note = (label, { status, body }) =>
    api.note(label, status < 300 ? status : `${status} ${body.message ?? body}`);
  return {
    send: async (method, path, body) => note(`${method} ${path}`, await api.quiet.send(method, path, body, headers)),
    merge: async (path, body) =>
      note(`PATCH ${path} ${JSON.stringify(body)}`, await api.quiet.patch(path, 'merge', body, headers)),
  };
}

/** Uncompared requests with no credentials but their own headers. Upstream hangs up on a stranger after each answer. */
export function stranger({ kubeconfig }) {
  const send = (...request) => {
    const connection = connect(kubeconfig, { anonymous: true });
    return connection.send(...request).finally(connection.close);
  };
  return openSession({ send }, '').api.quiet;
}

// What lets another machine join a cluster: a bootstrap token, and the rights that a new node needs.
import { randomInt } from 'node:crypto';
import { formatTime } from '../api/time.ts';
import type { Client } from '../client/client.ts';
import { pinOf } from '../pki/certificates.ts';

const GROUP = 'system:bootstrappers:coracle';
const BINDINGS = {
  'system:node-bootstrapper': GROUP,
  'system:certificates.k8s.io:certificatesigningrequests:nodeclient': GROUP,
  'system:certificates.k8s.io:certificatesigningrequests:selfnodeclient': 'system:nodes',
  // The agent does kube-proxy's work too.
  'system:node-proxier': 'system:nodes',
};

const randomWord = (length: number): string => Array.from({ length }, () => randomInt(36).toString(36)).join('');

export async function invite(
  client: Client,
  server: string,
  ca: string,
  expiresAt: number,
): Promise<{ token: string; pin: string }> {
  const rbac = 'rbac.authorization.k8s.io';
  const options = { force: true };
  for (const [role, group] of Object.entries(BINDINGS)) {
    const binding = {
      roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'Group', name: group }],
    };
    await client
      .resource(`${rbac}/v1`, 'ClusterRoleBinding')
      .apply({ metadata: { name: `coracle:${role.split(':').at(-1)}` }, ...binding }, options);
  }

  const metadata = { namespace: 'kube-public', name: 'cluster-info' };
  const kubeconfig = JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: '', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
  });
  await client.resource('v1', 'ConfigMap').apply({ metadata, data: { kubeconfig } }, options);
  const rules = [{ apiGroups: [''], resources: ['configmaps'], resourceNames: [metadata.name], verbs: ['get'] }];
  await client.resource(`${rbac}/v1`, 'Role').apply({ metadata, rules }, options);
  const reader = {
    roleRef: { apiGroup: rbac, kind: 'Role', name: metadata.name },
    subjects: [{ kind: 'User', name: 'system:anonymous' }],
  };
  await client.resource(`${rbac}/v1`, 'RoleBinding').apply({ metadata, ...reader }, options);

  const id = randomWord(6);
  const secret = randomWord(16);
  await client.resource('v1', 'Secret').create({
    metadata: { namespace: 'kube-system', name: `bootstrap-token-${id}` },
    type: 'bootstrap.kubernetes.io/token',
    stringData: {
      'token-id': id,
      'token-secret': secret,
      expiration: formatTime(expiresAt),
      'usage-bootstrap-authentication': 'true',
      'auth-extra-groups': GROUP,
    },
  });
  return { token: `${id}.${secret}`, pin: pinOf(ca) };
}

import https from 'node:https';
import { readAccess } from '../../src/client/http/access.ts';
import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename);

compare('health checks as metrics', async (api) => {
  for (const endpoint of ['healthz', 'livez', 'readyz']) await api.get(`/${endpoint}`);
  const { status, body } = await api.quiet.get('/metrics/slis');
  const lines = body.split('\n').filter((line) => /^# TYPE kubernetes_|name="ping"/.test(line));
  api.note('slis', [status, lines.map((line) => line.replace(/(_total\{.*) \d+$/, '$1 N'))]);
});

compare("a token among a WebSocket's protocols", async (api, server) => {
  const { token } = (await api.quiet.post(api.path('v1', 'serviceaccounts', 'default', 'token'), { spec: {} })).body
    .status;
  const rbac = 'rbac.authorization.k8s.io';
  await api.quiet.post(api.path(`${rbac}/v1`, 'rolebindings'), {
    metadata: { name: 'a' },
    roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: api.ns }],
  });
  const as = { 'impersonate-user': `system:serviceaccount:${api.ns}:default` };
  const { metadata } = await api.until(api.path('v1', 'secrets'), (_, code) => code === 200);
  while ((await api.quiet.get(api.path('v1', 'secrets'), as)).status !== 200) await api.elapse(50);
  const offer = (...protocols) =>
    new Promise((resolve, reject) => {
      const headers = {
        connection: 'Upgrade',
        upgrade: 'websocket',
        origin: 'https://localhost',
        'sec-websocket-key': 'AAAAAAAAAAAAAAAAAAAAAA==',
        'sec-websocket-version': '13',
        'sec-websocket-protocol': protocols.join(', '),
      };
      const url = `${server.url}${api.path('v1', 'secrets')}?watch=true&resourceVersion=${metadata.resourceVersion}`;
      const answered = (response) => {
        response.socket.destroy();
        resolve([response.statusCode, response.headers['sec-websocket-protocol']]);
      };
      const request = https.get(url, { ca: readAccess(server.kubeconfig).ca, headers, agent: false });
      request.on('error', reject).on('response', answered).on('upgrade', answered);
    });
  const carrying = (text) => `base64url.bearer.authorization.k8s.io.${Buffer.from(text).toString('base64url')}`;
  api.note('good', await offer(carrying(token), 'mine'));
  api.note('none', await offer('mine'));
  api.note('wrong', await offer(carrying('wrong'), 'mine'));
  api.note('alone', await offer(carrying(token)));
  api.note('twice', await offer(carrying(token), carrying(token), 'mine'));
});

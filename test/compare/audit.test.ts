import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, expect } from 'vitest';
import { comparisons } from '../harness/compare.ts';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-audit-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));
const [policy, theirs, ours] = ['policy.json', 'upstream.log', 'coracle.log'].map((name) => path.join(folder, name));
const rules = [
  { level: 'None', users: ['system:apiserver'] },
  { level: 'None', nonResourceURLs: ['/healthz*'] },
  { level: 'Metadata', resources: [{ resources: ['secrets', '*/status'] }], omitStages: ['RequestReceived'] },
  { level: 'Request', verbs: ['patch'] },
  { level: 'RequestResponse', userGroups: ['system:masters'] },
];
fs.writeFileSync(
  policy,
  JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitManagedFields: true, rules }),
);

const compare = comparisons(import.meta.filename, {
  apiserverFlags: [`--audit-policy-file=${policy}`, `--audit-log-path=${theirs}`],
  settings: { auditPolicyFile: policy, auditLogPath: ours },
});

compare('requests are audited as the policy says', async (api, server) => {
  const tagged = { 'audit-id': 'mine' };
  const configMaps = api.path('v1', 'configmaps');
  await api.quiet.get('/healthz', tagged);
  await api.quiet.get('/version', tagged);
  await api.quiet.post(api.path('v1', 'secrets'), { metadata: { name: 'a' }, stringData: { a: 'hidden' } }, tagged);
  await api.quiet.get(`/api/v1/namespaces/${api.ns}/status`, tagged);
  await api.quiet.post(configMaps, { metadata: { name: 'a' }, data: { a: '1' } }, tagged);
  await api.quiet.patch(`${configMaps}/a`, 'merge', { data: { a: '2' } }, tagged);
  await api.quiet.get(`${configMaps}/b`, tagged);
  await api.quiet.get(`${configMaps}?watch=1&resourceVersion=0&timeoutSeconds=1`, {
    ...tagged,
    accept: 'application/vnd.kubernetes.protobuf',
  });
  await api.quiet.delete(`${configMaps}/a`, { propagationPolicy: 'Background' }, tagged);

  const lines = () =>
    fs
      .readFileSync(server.client ? ours : theirs, 'utf8')
      .split('\n')
      .filter((line) => line.includes('"mine"'));
  await expect.poll(() => lines().at(-1)).toMatch(/ResponseComplete.*"delete"/);
  // The two administrators have different credentials, and upstream adds timings to slow requests.
  for (const { user, annotations, ...event } of lines().map((line) => JSON.parse(line))) {
    api.note(event.stage, { ...event, user: user.username, decision: annotations?.['authorization.k8s.io/decision'] });
  }
});

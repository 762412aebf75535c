import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';
import { scratchFolder } from '../harness/programs.ts';

function options(policy) {
  const folder = scratchFolder();
  const auditPolicyFile = path.join(folder, 'policy.yaml');
  fs.writeFileSync(auditPolicyFile, `apiVersion: audit.k8s.io/v1\nkind: Policy\n${policy}`);
  return { auditPolicyFile, auditLogPath: path.join(folder, 'audit.log') };
}

test('controllers are audited too, and a stop writes everything out', async () => {
  const audit = options(
    'omitStages: [RequestReceived]\nrules: [{level: Metadata, verbs: [create], resources: [{resources: [serviceaccounts]}]}]',
  );
  await (await startCluster(audit)).stop();
  const events = fs.readFileSync(audit.auditLogPath, 'utf8').trim().split('\n').map(JSON.parse);
  expect(events).toHaveLength(4);
  expect(events[0]).toMatchObject({
    user: { username: 'system:serviceaccount:kube-system:service-account-controller' },
    objectRef: { name: 'default' },
    responseStatus: { code: 201 },
  });
});

test.each([
  ['rules: []', 'it has no rules'],
  ['rules: [{level: All}]', 'rules[0].level must be one of'],
  ['rules: [{level: None, user: [a]}]', 'rules[0] has an unknown field "user"'],
  ['rules: [{level: None, verbs: get}]', 'rules[0].verbs must be a list of strings'],
])('a policy with %s is refused', async (policy, message) => {
  await expect(startCluster(options(policy))).rejects.toThrow(message);
});

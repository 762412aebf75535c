import fs from 'node:fs';
import { expect, test } from 'vitest';
import { COMMAND } from '../../tools/launch.ts';
import { folderOf } from '../harness/diagnosis.ts';
import { run } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { object, service, web } from './apps.ts';

test('what is piped in counts, and not KUBECONFIG', async () => {
  const input = JSON.stringify(web({ resources: { limits: { memory: '512m' } } }));
  const env = { ...process.env, KUBECONFIG: '/absent' };
  const { stdout } = await run(process.execPath, [COMMAND, 'diagnose'], { env, input });
  expect(stdout).toContain('wrong-quantity');
});

test('KUBECONFIG is read with the permissions of its user, and Secrets only for a key in doubt', async () => {
  const cluster = await runningCluster();
  const variable = (name, key) => ({ name: key, valueFrom: { secretKeyRef: { name, key } } });
  const objects = [
    ...['a', 'b', 'unused'].map((name) => object('v1', 'Secret', name, { data: { first: btoa('hunter22') } })),
    web({ env: [variable('a', 'first'), variable('b', 'second'), variable('absent', 'third')] }),
    service({ selector: { app: 'webb' } }),
    object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'view', {
      roleRef: { kind: 'ClusterRole', name: 'view' },
      subjects: [{ kind: 'User', name: 'viewer' }],
    }),
  ];
  for (const each of objects) await cluster.client.resource(each.apiVersion, each.kind).create(each);
  const viewer = `${folderOf({})}/kubeconfig`;
  fs.writeFileSync(viewer, cluster.kubeconfigFor({ user: 'viewer' }));
  const [asAdmin, asViewer] = await Promise.all(
    [cluster.kubeconfigPath, viewer].map((KUBECONFIG) =>
      run(process.execPath, [COMMAND, 'diagnose', '--json'], { env: { ...process.env, KUBECONFIG } }),
    ),
  );
  const summaries = ({ stdout }) =>
    JSON.parse(stdout)
      .findings.map(({ summary }) => summary)
      .sort();
  const nearMiss = expect.stringContaining('app=webb');
  expect(summaries(asAdmin)).toEqual([
    expect.stringContaining('key second'),
    expect.stringContaining('Secret absent'),
    nearMiss,
  ]);
  expect(summaries(asViewer)).toEqual([expect.stringContaining("couldn't find key second"), nearMiss]);
  expect(asViewer.stderr).toContain('may not list them');
  expect(asAdmin.stdout).not.toContain('hunter22');
});

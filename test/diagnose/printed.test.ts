// What kubectl prints for people.
import { afterAll, expect, test } from 'vitest';
import { jsonReport } from '../../src/diagnose/report/plain.ts';
import { chainOf, diagnoseBytes, diagnoseFiles } from '../harness/diagnosis.ts';
import { clientOf } from '../harness/programs.ts';
import { grave, object, reusedCluster, service, web } from './apps.ts';

const { cluster, holding } = await reusedCluster();
afterAll(() => cluster.stop());

const read = async (...lines) => jsonReport(await diagnoseBytes(Buffer.from(`${lines.join('\n')}\n`)));

const DESCRIBED = `Name:         web
Namespace:    shop
Start Time:   Mon, 09 Mar 2026 05:00:00 -0500
Status:       Running
Containers:
  main:
    Image:          shop/app
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       Error
      Message:      starting
panic: no cart for hunter22

      Exit Code:    2
      Finished:     Mon, 09 Mar 2026 05:15:00 -0500
    Restart Count:  4
    Environment:
      DB_PASSWORD:  hunter22
Events:
  Type     Reason   Age               From     Message
  ----     ------   ----              ----     -------
  Warning  BackOff  9s (x9 over 3m)   kubelet  Back-off restarting failed container main in pod web_shop(1-2)
`;

test.each([
  ['alone', DESCRIBED],
  ["in a CI job's log", `Run tests\n${DESCRIBED}Done\n`.replace(/^/gm, '2026-03-09T10:16:00.1234567Z ')],
])("a pod's description is judged %s", async (_, text) => {
  const result = await read(text);
  expect(chainOf(result)).toEqual(['panic', 'crash-loop F1']);
  expect(result.findings[0]).toMatchObject({
    start: '2026-03-09T10:15:00.000Z',
    summary: expect.stringContaining('no cart for [hidden]'),
  });
});

test('a table of Events is judged', async () => {
  const result = await read(
    'NAMESPACE   LAST SEEN   TYPE      REASON             OBJECT    MESSAGE',
    'shop        2m          Warning   FailedScheduling   pod/web   0/1 nodes are available: 1 Insufficient cpu.',
  );
  expect(result.findings).toMatchObject([{ kind: 'unschedulable', subjects: ['Pod shop/web'] }]);
});

test("the logs in a cluster-info dump are their pods'", async () => {
  const list = (kind) => JSON.stringify({ kind, apiVersion: 'v1', items: [] }, null, 4);
  const marker = (edge) => `==== ${edge} logs for container main of pod shop/web ====`;
  const dump = [
    list('PodList'),
    marker('START'),
    `fatal error: concurrent map writes${marker('END')}`,
    list('EventList'),
  ].join('\n');
  expect(await diagnoseFiles({ dump })).toMatchObject({
    notes: [],
    findings: [{ kind: 'panic', subjects: ['Pod shop/web'], evidence: [{ line: 7 }] }],
  });
});

const PODS = [
  'NAME   READY   STATUS             RESTARTS     AGE',
  'web    0/1     CrashLoopBackOff   4 (9s ago)   20m',
  'api    0/1     ErrImagePull       0            20m',
  'new    0/1     Pending            0            5s',
];

test('of a table of pods, the last row counts, and a description says more', async () => {
  expect(chainOf(await read(...PODS))).toEqual(['crash-loop', 'image-pull']);
  const later = [PODS[0], 'api    1/1     Running            0            21m'];
  expect(
    chainOf(await read('error: timed out waiting for the condition on pods/web', ...PODS, ...later, DESCRIBED)),
  ).toEqual(['panic', 'crash-loop F1', 'wait-timeout F2']);
});

test('rows that are not ready are too young to judge, and then stuck', async () => {
  const rows = (age) => [
    PODS[0],
    `new    0/1     Pending            0            ${age}`,
    `slow   1/2     Running            0            ${age}`,
  ];
  expect(await read(...rows('40s'))).toEqual({ findings: [], tooYoung: ['Pod new', 'Pod slow'] });
  expect(chainOf(await read(...rows('20m'))).sort()).toEqual(['not-ready', 'pod-stuck']);
});

test('a sound app has no finding, whichever of its kinds are only described', async () => {
  const selector = { matchLabels: { app: 'web' } };
  const container = { ports: [{ name: 'http', containerPort: 8080 }], readinessProbe: { httpGet: { port: 'http' } } };
  const backend = { service: { name: 'web', port: { number: 80 } } };
  await holding([
    web(container, {}, { serviceName: 'web' }, undefined, 'StatefulSet'),
    service({ clusterIP: 'None', ports: [{ port: 80, targetPort: 'http' }] }),
    object('networking.k8s.io/v1', 'Ingress', 'web', { spec: { defaultBackend: backend } }),
    object('networking.k8s.io/v1', 'NetworkPolicy', 'web', {
      spec: { podSelector: selector, ingress: [{ ports: [{ port: 'http' }] }] },
    }),
    object('policy/v1', 'PodDisruptionBudget', 'web', { spec: { minAvailable: 2, selector } }),
  ]);
  const kubectl = clientOf('kubectl', cluster);
  const rest = await kubectl('get ingress,networkpolicy,pdb -o yaml');
  const forms = [];
  for (const kind of ['pods', 'statefulsets', 'services'])
    forms.push([await kubectl(`describe ${kind}`), await kubectl(`get ${kind} -o yaml`)]);
  for (let choice = 0; choice < 8; choice++) {
    const files = Object.fromEntries(forms.map((both, at) => [at, both[(choice >> at) & 1]]));
    expect(await diagnoseFiles({ ...files, rest }), `${choice}`).toMatchObject({ findings: [], notes: [] });
  }
});

test("descriptions show why a Deployment has no pods, and a Job's failure", async () => {
  const template = {
    metadata: { annotations: { 'coracle/exit-code': '3', 'coracle/exit-after': '0s' } },
    spec: { restartPolicy: 'Never', containers: [{ name: 'app', image: 'app' }] },
  };
  await holding([
    web({}, { serviceAccountName: 'absent' }),
    object('batch/v1', 'Job', 'j', { spec: { backoffLimit: 0, template } }),
  ]);
  const described = await clientOf('kubectl', cluster)('describe deployments,replicasets,jobs,pods');
  expect(
    grave(await diagnoseFiles({ described }))
      .map(({ summary }) => summary)
      .sort(),
  ).toEqual([
    expect.stringMatching(/^Deployment default\/web .*"absent" not found/),
    expect.stringMatching(/^Job default\/j .*exit code 3/),
  ]);
});

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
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

/** Gives a function that makes a request, and notes what admission said of it in the log. */
const annotationsOf = (api, server) => async (label, send) => {
  const { status } = await send({ 'audit-id': label });
  const find = () =>
    fs
      .readFileSync(server.client ? ours : theirs, 'utf8')
      .split('\n')
      .find((line) => line.includes(`"${label}","stage":"ResponseComplete"`));
  await expect.poll(find).toBeDefined();
  const all = Object.entries(JSON.parse(find()).annotations);
  api.note(label, [status, Object.fromEntries(all.filter(([key]) => !/^(authorization|apiserver)/.test(key)))]);
};

compare('PodSecurity annotates what it enforced and what it audits', async (api, server) => {
  const audited = annotationsOf(api, server);
  const pods = api.path('v1', 'pods');
  const spec = { hostPID: true, containers: [{ name: 'a', image: 'a' }] };
  await api.quiet.post(api.path('v1', 'serviceaccounts'), { metadata: { name: 'default' } });
  const policies = {
    none: {},
    versioned: { enforce: 'privileged', 'enforce-version': 'v1.25' },
    audit: { audit: 'restricted', 'audit-version': 'v1.20' },
    enforce: { enforce: 'baseline', audit: 'baseline' },
  };
  for (const [name, modes] of Object.entries(policies)) {
    const labels = Object.fromEntries(Object.entries(modes).map(([k, v]) => [`pod-security.kubernetes.io/${k}`, v]));
    await api.quiet.patch(`/api/v1/namespaces/${api.ns}`, 'merge', { metadata: { labels } });
    // Upstream reads namespaces from a cache.
    if (!server.client) await sleep(500);
    const metadata = { name };
    await audited(`${name}-pod`, (id) => api.quiet.post(pods, { metadata, spec }, id));
    await audited(`${name}-label`, (id) => api.quiet.patch(`${pods}/none`, 'merge', { metadata: { labels } }, id));
    await audited(`${name}-template`, (id) =>
      api.quiet.post(api.path('v1', 'podtemplates'), { metadata, template: { spec } }, id),
    );
  }
});

compare('a policy annotates its failures and its own values', async (api, server) => {
  const audited = annotationsOf(api, server);
  const group = '/apis/admissionregistration.k8s.io/v1';
  const notes = { name: "' ' + string(object.metadata.name)", blank: "' '", none: 'null' };
  await api.quiet.post(`${group}/validatingadmissionpolicies`, {
    metadata: { name: 'watchful' },
    spec: {
      matchConstraints: {
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
      },
      validations: ['true', 'size(object.data) < 2', 'size(object.data) < 3'].map((expression) => ({ expression })),
      auditAnnotations: Object.entries(notes).map(([key, valueExpression]) => ({ key, valueExpression })),
    },
  });
  const actions = { audit: ['Audit'], deny: ['Deny', 'Audit'], warn: ['Warn'] };
  for (const [name, validationActions] of Object.entries(actions)) {
    const matchResources = { objectSelector: { matchLabels: { case: name } } };
    await api.quiet.post(`${group}/validatingadmissionpolicybindings`, {
      metadata: { name },
      spec: { policyName: 'watchful', validationActions, matchResources },
    });
  }
  const send = (name, data, id) =>
    api.quiet.post(
      `${api.path('v1', 'configmaps')}?dryRun=All`,
      { metadata: { name, labels: { case: name } }, data },
      id,
    );
  while (!(await send('warn')).warnings?.length) await sleep(100);
  for (const name of Object.keys(actions)) {
    await audited(`${name}-passes`, (id) => send(name, { a: '' }, id));
    await audited(`${name}-fails`, (id) => send(name, { a: '', b: '', c: '' }, id));
    await audited(`${name}-errs`, (id) => send(name, undefined, id));
  }
});

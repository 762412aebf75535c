import { setTimeout as sleep } from 'node:timers/promises';
import { asNode } from '../harness/access.ts';
import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';

const compare = comparisons(import.meta.filename);
const GROUP = '/apis/admissionregistration.k8s.io/v1';

compare('components that do not run are unhealthy', async (api) => {
  for (const name of ['scheduler', 'controller-manager']) {
    await api.get(`/api/v1/componentstatuses/${name}`);
    await api.get(`/api/v1/componentstatuses/${name}`, TABLE);
  }
});

compare("CEL's authorizer is told of selectors", async (api) => {
  const questions = [
    '',
    ".fieldSelector('spec.nodeName=a')",
    ".fieldSelector('spec.nodeName==a,status.phase!=Failed')",
    ".fieldSelector('spec.nodeName=b')",
    ".fieldSelector('spec.nodeName!=a')",
    ".fieldSelector('spec.nodeName=a,nonsense')",
    ".fieldSelector('spec.nodeName=a').fieldSelector('')",
    ".fieldSelector('spec.nodeName=a').labelSelector('a=b')",
    ".fieldSelector('spec.nodeName=a').labelSelector('((')",
    ".labelSelector('spec.nodeName=a')",
  ];
  const validations = questions.map((question) => ({
    expression: `authorizer.group('').resource('pods')${question}.check('list').allowed()`,
    message: question || 'no selector',
  }));
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['events'] }];
  await api.quiet.post(`${GROUP}/validatingadmissionpolicies`, {
    metadata: { name: 'a' },
    spec: { matchConstraints: { resourceRules }, validations },
  });
  await api.quiet.post(`${GROUP}/validatingadmissionpolicybindings`, {
    metadata: { name: 'a' },
    spec: { policyName: 'a', validationActions: ['Warn'] },
  });
  const event = { metadata: { name: 'a' }, involvedObject: { namespace: api.ns } };
  const refused = async () =>
    (await api.quiet.post(`${api.path('v1', 'events')}?dryRun=All`, event, asNode('a'))).warnings;
  // Upstream loads policies in the background.
  while (!(await refused())?.length) await sleep(100);
  api.note('refused', await refused());
});

import { onTestFinished } from 'vitest';
import { comparisons } from '../harness/compare.ts';
import { patchOf, startWebhookServer, webhookServer } from '../harness/webhook-server.ts';

const compare = comparisons(import.meta.filename);
const hooks = await webhookServer();

/** Registers a webhook for the ConfigMaps of the scenario's namespace that have the label `for=NAME`. */
function register(api, type, name, clientConfig, operations = ['*']) {
  const webhook = {
    name: `${name}.example.com`,
    clientConfig,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': api.ns } },
    objectSelector: { matchLabels: { for: name } },
    rules: [{ operations, apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }],
  };
  const path = `/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations`;
  return api.quiet.post(path, { metadata: { name: `${api.ns}-${name}` }, webhooks: [webhook] });
}

const labelled = (name, hook = name) => ({ metadata: { name, labels: { for: hook } } });

/** Repeats a dry run until the webhook shows in its answer. */
async function untilInEffect(api, name, shows) {
  for (let tries = 0; tries < 600; tries++) {
    const answer = await api.quiet.post(`${api.path('v1', 'configmaps')}?dryRun=All`, labelled('probe', name));
    if (shows(answer)) return answer;
    await api.elapse(25);
  }
  throw new Error(`${name} never took effect`);
}

const warns = ({ warnings }) => warnings.length;

compare('a webhook cannot move or rename an object', async (api) => {
  const path = api.path('v1', 'configmaps');
  for (const [field, value] of Object.entries({ namespace: 'kube-system', name: 'other', uid: 'other' })) {
    await api.quiet.post(path, labelled(`${field}-old`, field));
    const patch = patchOf({ op: 'add', path: `/metadata/${field}`, value });
    const answer = ({ dryRun }) => (dryRun ? { allowed: true, warnings: ['here'] } : patch);
    await register(api, 'mutating', field, hooks.serve(`move-${field}`, answer));
    await untilInEffect(api, field, warns);
    await api.post(path, labelled(field));
    await api.patch(`${path}/${field}-old`, 'merge', { data: { a: 'b' } });
    // Upstream would store it under one name with another inside.
    if (field !== 'name')
      await api.patch(`${path}/${field}-new?fieldManager=m`, 'apply', {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        ...labelled(`${field}-new`, field),
      });
    await api.quiet.delete(`${path}/other`);
  }
});

compare('the reviews of a collection that is deleted have no name, and end at the first refusal', async (api) => {
  const path = api.path('v1', 'configmaps');
  const reviews = [];
  const answer = ({ operation, name, oldObject }) => {
    if (operation === 'DELETE') reviews.push({ name, about: oldObject.metadata.name });
    return { allowed: oldObject?.metadata.name !== 'b', warnings: ['here'] };
  };
  await register(api, 'validating', 'all', hooks.serve('collection', answer));
  await untilInEffect(api, 'all', warns);
  for (const name of 'abc') await api.quiet.post(path, labelled(name, 'all'));
  await api.delete(`${path}?labelSelector=for`);
  api.note('reviews', reviews);
  api.note(
    'left',
    (await api.quiet.get(`${path}?labelSelector=for`)).body.items.map(({ metadata }) => metadata.name),
  );
});

compare("a webhook's certificate is checked by its alternative names alone", async (api) => {
  for (const [name, commonName, hosts, host] of [
    ['common', 'localhost', [], 'localhost'],
    ['common-ip', '127.0.0.1', [], '127.0.0.1'],
    ['none', 'other', [], 'localhost'],
    ['only-ip', 'localhost', ['127.0.0.1'], 'localhost'],
    ['only-dns', 'other', ['localhost'], '127.0.0.1'],
    ['other-ip', 'other', ['127.0.0.2'], '127.0.0.1'],
  ]) {
    const server = await startWebhookServer(commonName, hosts);
    onTestFinished(server.stop);
    const { url, caBundle } = server.serve(name, () => ({ allowed: true, warnings: ['here'] }));
    await register(api, 'validating', name, { url: url.replace('127.0.0.1', host), caBundle });
    const { status, body } = await untilInEffect(api, name, (answer) => warns(answer) || answer.status !== 201);
    api.note(name, [status, body.message?.replace(server.port, 'PORT')]);
  }
});

compare("the review of a stream holds the stream's options, as a mutating webhook left them", async (api) => {
  const reviews = [];
  const refuse = ({ kind, requestKind, subResource, object, oldObject, options }) => {
    reviews.push({ kind, requestKind, subResource, object, oldObject, options });
    return { allowed: false, status: { message: 'no streams' } };
  };
  const redirect = ({ subResource }) =>
    subResource === 'attach' ? patchOf({ op: 'add', path: '/container', value: 'other' }) : { allowed: true };
  const resources = ['pods/exec', 'pods/attach', 'pods/portforward', 'pods/proxy', 'services/proxy'];
  for (const [type, answer] of Object.entries({ mutating: redirect, validating: refuse })) {
    const webhook = {
      name: 'streams.example.com',
      clientConfig: hooks.serve(`streams-${type}`, answer),
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': api.ns } },
      rules: [{ operations: ['CONNECT'], apiGroups: [''], apiVersions: ['v1'], resources }],
    };
    const path = `/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations`;
    await api.quiet.post(path, { metadata: { name: `${api.ns}-streams` }, webhooks: [webhook] });
  }
  const pod = api.path('v1', 'pods', 'absent');
  for (let tries = 0; tries < 600 && reviews.at(-1)?.object.container !== 'other'; tries++) {
    await api.quiet.get(`${pod}/attach`);
    await api.elapse(25);
  }
  reviews.length = 0;
  for (const stream of ['exec?command=a&command=b&stdout=true&container=c', 'exec', 'attach?stdin=1&tty=true'])
    await api.get(`${pod}/${stream}`);
  for (const stream of ['portforward?ports=80,81', 'portforward', 'proxy/a/b?c=d', 'proxy/'])
    await api.get(`${pod}/${stream}`);
  await api.get(`${api.path('v1', 'services', 'absent')}/proxy/a`);
  api.note('reviews', reviews);
});

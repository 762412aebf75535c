import { comparisons } from '../harness/compare.ts';
import { controlled } from '../harness/controlled.ts';
import { claimant, DRIVER, exactly, RESOURCE, withDevices } from '../harness/devices.ts';
import { pod } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true, nodes: 2 });

const TEMPLATE = {
  metadata: { name: 'one' },
  spec: { metadata: { labels: { a: 'b' }, annotations: { c: 'd' } }, spec: { devices: { requests: [exactly('r')] } } },
};
const templates = (api) => api.path(RESOURCE, 'resourceclaimtemplates');
const fromTemplate = (name, entries, fields) =>
  pod(name, { resourceClaims: entries.map((each) => ({ name: each, resourceClaimTemplateName: 'one' })), ...fields });
const isRunning = ({ status }) => status.phase === 'Running';
const isGone = (_, status) => status === 404;
const isFree = ({ metadata }) => !metadata.finalizers;
const generated = ({ status }) => status.resourceClaimStatuses?.[0].resourceClaimName;
const END = { metadata: { annotations: { 'coracle/exit-after': '1ms' } } };
const GATED = { schedulingGates: [{ name: 'wait' }] };

compare(
  'a claim is made from its template, and goes when its pod ends or goes',
  withDevices(async (api, { slice, create, pods, claims }) => {
    await slice('one', ['a']);
    await create(templates(api), TEMPLATE);
    await create(pods(), fromTemplate('ends', ['gpu'], { restartPolicy: 'Never' }));
    const running = await api.until(pods('ends'), isRunning);
    api.note('claim', (await api.quiet.get(claims(generated(running)))).body);
    api.note('pod', running.status.resourceClaimStatuses);
    api.note(
      'manager',
      running.metadata.managedFields.filter(({ operation }) => operation === 'Apply'),
    );
    await api.quiet.patch(pods('ends'), 'merge', END);
    await api.later(claims(generated(running)), isGone);
    api.note('after its end', await controlled(api).still(claims()));

    await create(pods(), fromTemplate('goes', ['gpu']));
    const name = generated(await api.until(pods('goes'), isRunning));
    await api.quiet.delete(pods('goes'));
    await api.later(claims(name), isGone);
  }),
);

compare(
  'generated claims: long names, a late template, a lost claim and a quota',
  withDevices(async (api, { create, pods, claims, story }) => {
    await create(pods(), fromTemplate('early', ['gpu'], GATED));
    await controlled(api).events('early', 1);
    api.note('no template', await story('early'));
    await create(templates(api), TEMPLATE);
    const first = generated(await api.later(pods('early'), generated));
    await api.quiet.delete(claims(first));
    api.note('once deleted', await controlled(api).still(claims()));

    for (const [name, entries] of [
      ['p'.repeat(52), ['gpu', 'gpus']],
      ['q'.repeat(200), ['e'.repeat(40)]],
    ]) {
      await create(pods(), fromTemplate(name, entries, GATED));
      await api.until(pods(name), generated);
    }
    const made = await controlled(api).still(claims());
    api.note('prefixes', made.map(({ metadata }) => metadata.generateName).sort());

    const hard = { 'gpu.deviceclass.resource.k8s.io/devices': '3', 'count/resourceclaims.resource.k8s.io': '9' };
    await create(api.path('v1', 'resourcequotas'), { metadata: { name: 'q' }, spec: { hard } });
    api.note('quota', (await api.until(api.path('v1', 'resourcequotas', 'q'), ({ status }) => status.used)).status);
    await story('q');
    await create(pods(), fromTemplate('over', ['gpu'], GATED));
    await controlled(api).events('over', 1);
    api.note('over quota', [...new Set((await story('over')).map((line) => line.replace(/over-gpu-\S+"/, '"')))]);
  }),
);

compare(
  'a claim is reserved for a pod that names its node, and freed by the last pod',
  withDevices(async (api, { slice, attempt, create, pods, claims, noteClaim }) => {
    await slice('one', ['a']);
    await attempt('shared', [exactly('r')], { keep: true });
    await create(pods(), claimant('bound', ['shared'], { nodeName: 'node-1', restartPolicy: 'Never' }));
    await api.later(pods('bound'), isRunning);
    await noteClaim('shared');
    await api.quiet.delete(pods('shared'), { gracePeriodSeconds: 0 });
    await noteClaim('shared', ({ status }) => status.reservedFor.length === 1);
    await api.quiet.patch(pods('bound'), 'merge', END);
    await api.later(claims('shared'), isFree);
    await noteClaim('shared');
  }),
);

compare(
  'a deleted claim stays while it is in use, and takes no new pod',
  withDevices(async (api, { slice, attempt, create, pods, claims, noteClaim, story }) => {
    await slice('one', ['a']);
    await attempt('used', [exactly('r')], { keep: true });
    await api.quiet.delete(claims('used'));
    await story('used');
    await create(pods(), claimant('late', ['used']));
    api.note('late', [await story('late'), (await api.quiet.get(pods('late'))).body.status]);
    await noteClaim('used');
    await api.quiet.delete(pods('used'), { gracePeriodSeconds: 0 });
    await api.until(claims('used'), isGone);
  }),
);

compare(
  'allocations and consumers that others wrote',
  withDevices(async (api, { create, claims, noteClaim }) => {
    const allocation = { devices: { results: [{ request: 'r', driver: DRIVER, pool: 'p', device: 'a' }] } };
    const absent = { resource: 'pods', name: 'absent', uid: 'one' };
    const foreign = { apiGroup: 'a.example', resource: 'users', name: 'u', uid: 'two' };
    const finalizers = ['resource.kubernetes.io/delete-protection'];
    const cases = {
      unprotected: [undefined, [absent]],
      protected: [finalizers, [absent]],
      unreserved: [finalizers, []],
      foreign: [finalizers, [absent, foreign]],
    };
    const write = (name, status) => api.quiet.patch(claims(name, 'status'), 'merge', { status });
    for (const [name, [finalizers, reservedFor]] of Object.entries(cases)) {
      await create(claims(), { metadata: { name, finalizers }, spec: { devices: { requests: [exactly('r')] } } });
      await write(name, { allocation, reservedFor });
    }
    await api.until(claims('protected'), isFree);
    await controlled(api).still(claims());
    for (const name of Object.keys(cases)) await noteClaim(name);
    await write('foreign', { reservedFor: null });
  }),
);

import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const rules = [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }];
const TOO_COSTLY = 'actual cost limit exceeded';
const digits = '[0,1,2,3,4,5,6,7,8,9]';
const nested = (depth) => (depth ? `${digits}.all(x${depth}, ${nested(depth - 1)})` : 'x1 >= 0');
const vastPattern = '[a-z]{1000}'.repeat(100);

async function start(launch = startCluster) {
  const cluster = await launch({ apiOnly: true });
  onTestFinished(cluster.stop);
  const create = (apiVersion, kind, fields) =>
    cluster.client.resource(apiVersion, kind).create({ metadata: { name: 'a' }, ...fields });
  const define = (spec) =>
    create('apiextensions.k8s.io/v1', 'CustomResourceDefinition', {
      metadata: { name: 'things.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Cluster',
        names: { plural: 'things', kind: 'Thing' },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
          },
        ],
      },
    });
  const enforce = async (...validations) => {
    await create(ADMISSION, 'ValidatingAdmissionPolicy', {
      spec: { matchConstraints: { resourceRules: rules }, validations },
    });
    await create(ADMISSION, 'ValidatingAdmissionPolicyBinding', {
      spec: { policyName: 'a', validationActions: ['Deny'] },
    });
  };
  /** Gives the costly request's error, or `accepted`, having seen a cheap one overtake it. */
  const overtaken = async (send) => {
    const order = [];
    const started = once(process, 'worker');
    const costly = send()
      .then(
        () => 'accepted',
        ({ message }) => message,
      )
      .finally(() => order.push('costly'));
    await Promise.race([started, costly]);
    await create('v1', 'Secret', { metadata: { generateName: 'cheap-' } });
    order.push('cheap');
    const outcome = await costly;
    expect(order, outcome).toEqual(['cheap', 'costly']);
    return outcome;
  };
  const thing = (spec) => () => create('example.com/v1', 'Thing', { spec });
  return { cluster, create, define, enforce, overtaken, thing };
}

test("a CRD's rule", async () => {
  const { define, overtaken, thing } = await start();
  await define({
    type: 'array',
    maxItems: 700,
    items: { type: 'integer' },
    'x-kubernetes-validations': [{ rule: 'self.all(a, self.all(b, a + b >= 0))' }],
  });
  expect(await overtaken(thing(Array(700).fill(1)))).toContain(TOO_COSTLY);
  expect(await overtaken(thing(Array(250).fill(1)))).toBe('accepted');
});

test('a pattern on a long string, in the built library', async () => {
  const built = await import(new URL('../../dist/index.js', import.meta.url).href);
  const { define, overtaken, thing } = await start(built.startCluster);
  await define({ type: 'string', pattern: '[ab]{100}c' });
  expect(await overtaken(thing('ab'.repeat(50_000)))).toContain("should match '[ab]{100}c'");
});

test('a vast pattern in a new CRD or policy', async () => {
  const { define, enforce, overtaken } = await start();
  expect(await overtaken(() => define({ type: 'string', pattern: `${vastPattern}(` }))).toContain('missing closing )');
  expect(await overtaken(() => enforce({ expression: `object.kind.matches('${vastPattern}')` }))).toBe('accepted');
});

test('a policy, which can still ask the authorizer', async () => {
  const { create, enforce, overtaken } = await start();
  const verdicts = ['authorizer', "authorizer.serviceAccount('a', 'b')"].map(
    (who) => `string(${who}.group('').resource('pods').check('get').allowed())`,
  );
  await enforce({ expression: nested(5) }, { expression: `${verdicts.join(' + ')} != 'truefalse'`, message: 'asked' });
  expect(await overtaken(() => create('v1', 'ConfigMap'))).toContain('denied request: asked');
});

test("a webhook's match condition", async () => {
  const { create, overtaken } = await start();
  const webhook = {
    name: 'hook.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    rules,
    clientConfig: { service: { namespace: 'default', name: 'none' } },
    matchConditions: [{ name: 'costly', expression: nested(8) }],
  };
  await create(ADMISSION, 'ValidatingWebhookConfiguration', { webhooks: [webhook] });
  expect(await overtaken(() => create('v1', 'ConfigMap'))).toContain(TOO_COSTLY);
});

test('a stop ends the threads, and the requests that wait for one', async () => {
  const { cluster, define, thing } = await start();
  await define({ type: 'string', pattern: '[ab]{1000}c' });
  const exits = [];
  const track = (worker) => exits.push(once(worker, 'exit'));
  process.on('worker', track);
  onTestFinished(() => process.off('worker', track));
  const outcomes = Promise.allSettled(Array.from({ length: 6 }, thing('ab'.repeat(500_000))));
  await expect.poll(() => exits.length, { timeout: 20_000 }).toBe(4);
  await cluster.stop();
  expect((await outcomes).map(({ reason }) => reason.message)).toEqual(Array(6).fill('the cluster has stopped'));
  expect(await Promise.all(exits)).toHaveLength(4);
});

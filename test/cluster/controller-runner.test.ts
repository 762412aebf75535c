import { expect, test } from 'vitest';
import { conflict, expired } from '../../src/api/status.ts';
import { on, runController } from '../../src/client/controller.ts';
import { eventRecorder } from '../../src/client/event-recorder.ts';
import { byNamespace } from '../../src/client/indexes.ts';
import { intercepting, steppedCluster } from '../harness/stepped-cluster.ts';

const secretsOf = ({ client }) => client.resource('v1', 'Secret');

async function reconcileSecrets(cluster, names, reconcile, concurrency) {
  for (const name of names) await secretsOf(cluster).create({ metadata: { name } });
  await runController(
    cluster.environment,
    { user: 'test', groups: ['system:masters'], agent: 'test' },
    {
      name: 'test-controller',
      setUp: ({ collection }) => ({ triggers: [on(collection('v1', 'Secret'))], reconcile, concurrency }),
    },
  );
}

test('a key that throws is logged and backs off, a race is not logged, and the rest carry on', async () => {
  const cluster = await steppedCluster({ nodes: 0 });
  const began = cluster.clock.now();
  const runs = { bad: [], good: [], later: [], raced: [] };
  await reconcileSecrets(cluster, Object.keys(runs), async (key) => {
    const name = key.split('/')[1];
    const count = runs[name].push(cluster.clock.now() - began);
    if (name === 'bad') throw new Error('broken');
    if (name === 'raced' && count < 3) throw conflict({ group: '', plural: 'secrets' }, name, 'changed');
    if (name === 'later') return { requeueAfter: 30 };
  });
  await cluster.advance(70);
  expect(runs).toEqual({ bad: [0, 5, 15, 35], good: [0], later: [0, 30, 60], raced: [0, 0, 0] });
  expect(cluster.errors.splice(0)).toEqual(Array(4).fill(expect.stringContaining('broken')));
});

test('concurrency is bounded, and changes during a run cause one more', async () => {
  const cluster = await steppedCluster({ nodes: 0 });
  const runs = [];
  let open: () => void;
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  await reconcileSecrets(cluster, ['a', 'b', 'c'], (key) => runs.push(key.at(-1)) && gate, 2);
  await expect.poll(() => runs).toEqual(['a', 'b']);
  for (const n of '123') await secretsOf(cluster).patch({ name: 'a' }, { metadata: { labels: { n } } });
  await cluster.environment.informers.of('v1', 'Secret').reached(await secretsOf(cluster).get({ name: 'a' }));
  expect(runs).toEqual(['a', 'b']);
  open();
  await cluster.settled();
  expect(runs).toEqual(['a', 'b', 'c', 'a']);
});

test('an informer whose watch expires lists again, and reports what it missed', async () => {
  let expire: (() => void) | undefined;
  const wrapClient = intercepting('Secret', (real) => ({
    async *watch(options) {
      if (expire) return yield* real.watch(options);
      yield await new Promise((_, reject) => {
        expire = () => reject(expired('too old resource version'));
      });
    },
  }));
  const cluster = await steppedCluster({ nodes: 0, wrapClient });
  const secrets = secretsOf(cluster);
  for (const name of ['deleted', 'remade', 'same']) await secrets.create({ metadata: { name } });
  expire = undefined;
  await cluster.restart();
  const cache = cluster.environment.informers.of('v1', 'Secret');
  const seen = [];
  cache.subscribeTo(byNamespace, 'default', ({ object, current }) =>
    seen.push(`${current ? '+' : '-'}${object.metadata.name}`),
  );
  for (const name of ['deleted', 'remade']) await secrets.delete({ name });
  await secrets.create({ metadata: { name: 'remade' } });
  expire();
  await cache.reached(await secrets.create({ metadata: { name: 'z' } }));
  expect(seen).toEqual(['+deleted', '+remade', '+same', '-deleted', '-remade', '+remade', '+z']);
  expect(cache.by(byNamespace, 'default')).toHaveLength(3);
});

test('Events are counted, combined and limited', async () => {
  const cluster = await steppedCluster({ nodes: 0 });
  const events = eventRecorder(cluster.environment, cluster.client, { component: 'test' });
  const subject = { kind: 'Pod', namespace: 'default', name: 'web' };
  for (let count = 0; count < 3; count++) events.warning(subject, 'Same', 'again');
  for (let count = 1; count <= 40; count++) events.normal(subject, 'Varied', `number ${count}`);
  const written = await cluster.events('web');
  expect(written.map(({ message, count }) => `${message} x${count}`)).toEqual([
    'again x3',
    ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((count) => `number ${count} x1`),
    '(combined from similar events): number 25 x16',
  ]);
  expect(written[0].metadata.name).toMatch(/^web\.[0-9a-f]{16}$/);
});

test('stopping leaves no timer or watch', async () => {
  let watches = 0;
  const wrapClient = intercepting('Pod', (real) => ({
    async *watch(options) {
      watches++;
      yield* real.watch(options);
      watches--;
    },
  }));
  const cluster = await steppedCluster({ nodes: 3, wrapClient });
  const timers = cluster.clock.pending;
  expect(watches).toBe(1);
  cluster.halt();
  await cluster.settled();
  // The API server's own timers remain; those that go are each node's heartbeat, and the wait for it.
  expect([watches, timers - cluster.clock.pending]).toEqual([0, 6]);
});

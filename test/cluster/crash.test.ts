import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../src/base/log.ts';
import { readAccess } from '../../src/client/http/access.ts';
import { remoteApi } from '../../src/client/http/index.ts';
import { campaign } from '../../src/client/leader.ts';
import { launchCoracle } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { scratchFolder } from '../harness/programs.ts';

/** For each of the three moments at which the server is killed. */
const ROUNDS = Math.ceil(Number(process.env.CORACLE_CRASHES ?? 12) / 3);

/** A server on a disk store that comes back at the same address, and a client that outlives it. */
async function crashable() {
  const dataDir = scratchFolder();
  const start = () => launchCoracle(['--api-only', '--data-dir', dataDir]);
  let server = await start();
  const over = new AbortController();
  onTestFinished(() => server.stop('SIGKILL'));
  onTestFinished(() => over.abort());
  return {
    dataDir,
    kubeconfig: server.kubeconfig,
    client: remoteApi(readAccess(server.kubeconfig), over.signal).clientFor('test'),
    async crash(meanwhile = () => {}) {
      await server.stop('SIGKILL');
      await meanwhile();
      server = await start();
    },
  };
}

test(`${ROUNDS} kills under concurrent writers lose no acknowledged write`, {
  timeout: 30_000 + ROUNDS * 5000,
}, async () => {
  const { client, crash } = await crashable();
  const maps = client.resource('v1', 'ConfigMap');
  const leases = client.resource('coordination.k8s.io/v1', 'Lease');
  const acknowledged = Array(16).fill(0);
  const versions = new Set();
  let writes = 0;
  const note = ({ metadata }) => versions.add(metadata.resourceVersion) && writes++;
  for (const index of acknowledged.keys()) await maps.create({ metadata: { name: `w${index}` }, data: { count: '0' } });
  await leases.create({ metadata: { name: 'a' }, spec: { holderIdentity: 'a' } });
  const repeat = async (step) => {
    for (;;) await step();
  };

  for (let round = 0; round < ROUNDS; round++) {
    const { resourceVersion } = (await maps.list()).metadata;
    const before = writes;
    const writers = acknowledged.map((_, index) =>
      repeat(async () => {
        const count = acknowledged[index] + 1;
        note(
          await maps.update({
            metadata: { name: `w${index}` },
            data: { count: String(count), padding: `${round}`.padEnd(index * 2000) },
          }),
        );
        acknowledged[index] = count;
      }),
    );
    const renewer = repeat(async () => {
      const renewTime = new Date(1e12 + writes).toISOString().replace('Z', '000Z');
      note(await leases.patch({ name: 'a' }, { spec: { renewTime } }));
    });
    const ended = Promise.allSettled([...writers, renewer]);
    await expect.poll(() => writes, { timeout: 20_000 }).toBeGreaterThan(before + 16);
    await sleep((round * 97) % 300);
    await crash(() => ended);
    for (const [index, count] of acknowledged.entries())
      expect(Number((await maps.get({ name: `w${index}` })).data.count) - count, `round ${round}`).toBeOneOf([0, 1]);
    await expect(maps.watch({ resourceVersion })[Symbol.asyncIterator]().next()).rejects.toMatchObject({ code: 410 });
  }
  expect(versions.size).toBe(writes);
});

/** Resolves a seeded moment after the journal's replacement has appeared, or after `work` has ended without one being seen. */
async function duringRewrite(dataDir, round, work) {
  const watcher = fs.watch(dataDir);
  const begun = new Promise((resolve) => watcher.on('change', (_, name) => name?.endsWith('.partial') && resolve()));
  await Promise.race([begun, work]).finally(() => watcher.close());
  await sleep((round * 7) % 40);
}

const isRewriting = (dataDir) => fs.readdirSync(dataDir).some((name) => name.endsWith('.partial'));

test(`${ROUNDS} kills during restores leave one whole state`, { timeout: 30_000 + ROUNDS * 10_000 }, async () => {
  const { client, crash, dataDir, kubeconfig } = await crashable();
  const maps = client.resource('v1', 'ConfigMap');
  const snapshot = (method, body) => {
    const connection = connect(kubeconfig);
    return connection.send(method, '/coracle/v1/snapshot', body).finally(connection.close);
  };
  const eras = {};
  for (const era of ['a', 'b']) {
    await maps.deleteCollection({ namespace: 'default' });
    await Promise.all(
      Array.from({ length: 200 }, (_, index) =>
        maps.create({ metadata: { name: `${era}${index}` }, data: { k: era.repeat(10_000) } }),
      ),
    );
    eras[era] = (await snapshot('GET')).body;
  }
  let present = 'b';
  let interrupted = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const wanted = present === 'a' ? 'b' : 'a';
    const restoring = snapshot('PUT', eras[wanted]).catch(() => ({}));
    await duringRewrite(dataDir, round, restoring);
    await crash(() => {
      interrupted += isRewriting(dataDir);
    });
    const found = (await maps.list({ namespace: 'default' })).items.map(({ metadata }) => metadata.name[0]);
    present = (await restoring).status === 200 ? wanted : found[0];
    expect(found.join(''), `round ${round}`).toBe(present.repeat(200));
  }
  console.log(`${interrupted} of ${ROUNDS} kills fell while the new journal was being written`);
});

test(`${ROUNDS} kills during compactions lose no acknowledged write`, {
  timeout: 30_000 + ROUNDS * 10_000,
}, async () => {
  const { client, crash, dataDir } = await crashable();
  const maps = client.resource('v1', 'ConfigMap');
  const acknowledged = Array(8).fill(0);
  const mapOf = (index, count) => ({
    metadata: { name: `w${index}` },
    data: { count: String(count), padding: 'x'.repeat(400_000) },
  });
  for (const index of acknowledged.keys()) await maps.create(mapOf(index, 0));
  let interrupted = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const writers = Promise.allSettled(
      acknowledged.map(async (_, index) => {
        for (; ; acknowledged[index]++) await maps.update(mapOf(index, acknowledged[index] + 1));
      }),
    );
    await duringRewrite(dataDir, round, writers);
    await crash(() => {
      interrupted += isRewriting(dataDir);
      return writers;
    });
    for (const [index, count] of acknowledged.entries())
      expect(Number((await maps.get({ name: `w${index}` })).data.count) - count, `round ${round}`).toBeOneOf([0, 1]);
  }
  expect(Math.min(...acknowledged)).toBeGreaterThan(0);
  console.log(`${interrupted} of ${ROUNDS} kills fell while the new journal was being written`);
});

test('a lost renewal lets no second leader in', { timeout: 60_000 }, async () => {
  const { client, crash, dataDir } = await crashable();
  const timings = { leaseSeconds: 4, renewWithinMs: 3500, retryMs: 100 };
  const leading = new Set();
  let most = 0;
  let terms = 0;
  const run = (name, through) => {
    const over = new AbortController();
    onTestFinished(() => over.abort());
    const lead = async (term) => {
      most = Math.max(most, leading.add(name).size);
      terms = terms + 1;
      term.addEventListener('abort', () => leading.delete(name));
    };
    return campaign({ client: through, name: 'crown', log: silentLog, signal: over.signal, lead, timings });
  };
  /** A client that the test can cut off. */
  const cuttable = () => {
    const real = client.resource('coordination.k8s.io/v1', 'Lease');
    const link = {
      isCut: false,
      resource: () =>
        new Proxy(real, { get: (_, verb) => (link.isCut ? () => Promise.reject(new Error('cut')) : real[verb]) }),
    };
    return link;
  };
  const holder = cuttable();
  const rival = cuttable();
  await run('holder', holder).begun;
  await run('rival', rival).begun;

  // The rival sees a record, and the disk has that record and none after it.
  holder.isCut = true;
  await sleep(500);
  const journal = fs.readFileSync(`${dataDir}/journal`);
  holder.isCut = false;
  rival.isCut = true;
  await sleep(3000);
  // The holder, whose renewals are about to be lost, may lead for 3.5 s more. To the rival that record is 4 s old by then.
  holder.isCut = true;
  await crash(() => fs.writeFileSync(`${dataDir}/journal`, journal));
  rival.isCut = false;
  await expect.poll(() => [...leading], { timeout: 15_000 }).toEqual(['rival']);
  expect([most, terms]).toEqual([1, 2]);
});

import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../src/base/log.ts';
import { readAccess } from '../../src/client/http/access.ts';
import { remoteApi } from '../../src/client/http/index.ts';
import { campaign } from '../../src/client/leader.ts';
import { launchCoracle } from '../../tools/launch.ts';
import { scratchFolder } from '../harness/programs.ts';

const ROUNDS = Number(process.env.CORACLE_CRASHES ?? 5);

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
  const [maps, leases] = [client.resource('v1', 'ConfigMap'), client.resource('coordination.k8s.io/v1', 'Lease')];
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
    await sleep(100 + ((round * 97) % 300));
    await crash(() => ended);
    for (const [index, count] of acknowledged.entries())
      expect(Number((await maps.get({ name: `w${index}` })).data.count) - count, `round ${round}`).toBeOneOf([0, 1]);
    await expect(maps.watch({ resourceVersion })[Symbol.asyncIterator]().next()).rejects.toMatchObject({ code: 410 });
  }
  expect([versions.size, writes > ROUNDS * 16]).toEqual([writes, true]);
});

test('a lost renewal lets no second leader in', { timeout: 60_000 }, async () => {
  const { client, crash, dataDir } = await crashable();
  const timings = { leaseSeconds: 4, renewWithinMs: 3500, retryMs: 100 };
  const leading = new Set();
  let [most, terms] = [0, 0];
  const run = (name, through) => {
    const over = new AbortController();
    onTestFinished(() => over.abort());
    const lead = async (term) => {
      [most, terms] = [Math.max(most, leading.add(name).size), terms + 1];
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
  const [holder, rival] = [cuttable(), cuttable()];
  await run('holder', holder).begun;
  await run('rival', rival).begun;

  // The rival sees a record, and the disk has that record and none after it.
  holder.isCut = true;
  await sleep(500);
  const journal = fs.readFileSync(`${dataDir}/journal`);
  [holder.isCut, rival.isCut] = [false, true];
  await sleep(3000);
  // The holder, whose renewals are about to be lost, may lead for 3.5 s more. To the rival that record is 4 s old by then.
  holder.isCut = true;
  await crash(() => fs.writeFileSync(`${dataDir}/journal`, journal));
  rival.isCut = false;
  await expect.poll(() => [...leading], { timeout: 15_000 }).toEqual(['rival']);
  expect([most, terms]).toEqual([1, 2]);
});

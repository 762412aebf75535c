// Three etcd members and two servers under load, while each in turn is killed or cut off.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { readAccess } from '../../src/client/http/access.ts';
import { remoteApi } from '../../src/client/http/index.ts';
import { COMMAND } from '../../tools/launch.ts';
import { freePort } from '../../tools/upstream/start.ts';
import { startEtcd } from '../harness/etcd.ts';
import { LAB } from '../harness/lab.ts';
import { isLinearizable } from '../harness/linearizable.ts';
import { scratchFolder } from '../harness/programs.ts';

const KEYS = ['a', 'b', 'c'];
const MEMBER_GID = 7100;
const SERVER_GID = 7200;

async function startServer(index, members, signal) {
  const kubeconfig = `${scratchFolder()}/kubeconfig`;
  const port = await freePort();
  // Each begins with another member.
  const servers = [...members.slice(index), ...members.slice(0, index)].map(({ url }) => url).join();
  const flags = [
    'up',
    '--api-only',
    '--store',
    'etcd',
    '--etcd-servers',
    servers,
    '--port',
    port,
    '--kubeconfig',
    kubeconfig,
  ];
  const server = {
    async start() {
      server.child = spawn(process.execPath, [COMMAND, ...flags], {
        gid: SERVER_GID + index,
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      await once(server.child.stdout, 'data');
    },
    kill: () => server.child.kill('SIGKILL') && once(server.child, 'exit'),
  };
  await server.start();
  onTestFinished(server.kill);
  server.maps = remoteApi(readAccess(fs.readFileSync(kubeconfig, 'utf8')), signal)
    .clientFor('test')
    .resource('v1', 'ConfigMap');
  return server;
}

async function firewalled(rules) {
  const input = `table ip cut { chain out { type filter hook output priority 0;\n${rules.map((rule) => `${rule} drop`).join('\n')}\n}\n}`;
  execFileSync('nft', ['-f', '-'], { input });
  await sleep(4000);
  execFileSync('nft', ['delete', 'table', 'ip', 'cut']);
}

async function killed(victim) {
  await victim.kill();
  await sleep(2500);
  await victim.start();
}

/** Reads, and swaps what it read. */
async function work({ maps }, name, id, history, goesOn) {
  for (let count = 0; goesOn(); await sleep(15)) {
    let began = performance.now();
    const map = await maps.get({ name }).catch(() => undefined);
    if (!map) continue;
    history.push({ began, ended: performance.now(), read: map.data.value });
    const to = `${id}-${count++}`;
    began = performance.now();
    const outcome = await maps.update({ ...map, data: { from: map.data.value, value: to } }).then(
      () => 'done',
      ({ code }) => (code === 409 ? 'refused' : 'unknown'),
    );
    history.push({ began, ended: performance.now(), from: map.data.value, to, outcome });
  }
}

/** Resumes where it left off, and lists again only on 410. Each value names the one before, so nothing can go unnoticed. */
async function follow({ maps }, tally, signal) {
  let resourceVersion;
  let latest;
  for (; !signal.aborted; await sleep(50)) {
    try {
      if (!resourceVersion) {
        const { items, metadata } = await maps.list({ namespace: 'default' });
        resourceVersion = metadata.resourceVersion;
        latest = new Map(items.map((each) => [each.metadata.name, each.data.value]));
      }
      for await (const { object } of maps.watch({ namespace: 'default', resourceVersion, signal })) {
        const { metadata, data } = object;
        const isNext =
          data.from === latest.get(metadata.name) && Number(metadata.resourceVersion) > Number(resourceVersion);
        tally[isNext ? 'inOrder' : 'outOfOrder']++;
        resourceVersion = metadata.resourceVersion;
        latest.set(metadata.name, data.value);
      }
    } catch (error) {
      if (error.code === 410) resourceVersion = undefined;
    }
  }
}

test.runIf(LAB)(
  'losing any one member or server keeps history linearizable, and watches whole',
  { timeout: 240_000 },
  async () => {
    const over = new AbortController();
    onTestFinished(() => over.abort());
    const members = await startEtcd(3, { gidOf: (index) => MEMBER_GID + index });
    const servers = await Promise.all([0, 1].map((index) => startServer(index, members, over.signal)));
    for (const name of KEYS) await servers[0].maps.create({ metadata: { name }, data: { value: 'start' } });
    const histories = KEYS.map(() => []);
    const tally = { inOrder: 0, outOfOrder: 0 };
    let goesOn = true;
    const workers = servers.flatMap((server, at) =>
      KEYS.map((name, key) => work(server, name, `${name}${at}`, histories[key], () => goesOn)),
    );
    for (const server of servers) void follow(server, tally, over.signal);

    const ports = (name) => `{ ${members.map((member) => member[name])} }`;
    const misfortunes = [
      // It still answers its clients, from what it had.
      ...members.map(
        ({ peerPort }, index) =>
          () =>
            firewalled([
              `tcp dport ${peerPort}`,
              `tcp sport ${peerPort}`,
              `meta skgid ${MEMBER_GID + index} tcp dport ${ports('peerPort')}`,
            ]),
      ),
      ...servers.map((_, index) => () => firewalled([`meta skgid ${SERVER_GID + index} tcp dport ${ports('port')}`])),
      ...[...members, ...servers].map((victim) => () => killed(victim)),
    ];
    for (const misfortune of misfortunes) {
      await misfortune();
      const since = performance.now();
      const recovered = (at) =>
        histories.flat().some(({ began, outcome, to }) => began > since && outcome === 'done' && to[1] === String(at));
      await expect.poll(() => recovered(0) && recovered(1), { timeout: 30_000 }).toBe(true);
      await sleep(500);
    }
    goesOn = false;
    await Promise.all(workers);

    expect(histories.map((history) => isLinearizable('start', history))).toEqual([true, true, true]);
    expect(tally).toEqual({ inOrder: expect.toSatisfy((count) => count > 500), outOfOrder: 0 });
    // The checker catches one stale read among them all.
    const [history] = histories;
    const [earlier, later] = [0.25, 0.75].map((share) =>
      history.slice(history.length * share).find(({ read }) => read),
    );
    expect(isLinearizable('start', history.with(history.indexOf(later), { ...later, read: earlier.read }))).toBe(false);
  },
);

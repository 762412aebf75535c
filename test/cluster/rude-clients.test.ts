import { createHook } from 'node:async_hooks';
import { once } from 'node:events';
import fs from 'node:fs';
import http2 from 'node:http2';
import net from 'node:net';
import path from 'node:path';
import tls from 'node:tls';
import v8 from 'node:v8';
import vm from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { MAX_BACKLOG } from '../../src/apiserver/backlog.ts';
import { listen } from '../../src/apiserver/http/listener.ts';
import { createAuthority, issueServingCertificate } from '../../src/pki/certificates.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { dice } from '../differential/dice.ts';
import { scratchFolder } from '../harness/programs.ts';
import { rudeClient } from '../harness/rude-clients.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const SOON = { timeout: 14_000, interval: 100 };
v8.setFlagsFromString('--expose-gc');
const collectGarbage = vm.runInNewContext('gc');

/** Counts the timers of ten seconds or more that are set from now on and are still waiting, apart from a poll's own. */
function longTimers() {
  const waiting = new Map();
  const hook = createHook({
    init: (id, type, _, timer) =>
      type === 'Timeout' &&
      timer._idleTimeout >= 10_000 &&
      timer._idleTimeout !== SOON.timeout &&
      waiting.set(id, timer._idleTimeout),
    destroy: (id) => waiting.delete(id),
  }).enable();
  onTestFinished(() => hook.disable());
  return () => [...waiting.values()];
}

async function gaugesAboveZero({ kubeconfig }) {
  const connection = connect(kubeconfig);
  const { body } = await connection
    .send('GET', '/metrics', undefined, { accept: 'text/plain' })
    .finally(connection.close);
  // The request for the metrics is itself one exempt read.
  const gauges = /^apiserver_(?:flowcontrol_current|longrunning|current_inflight).* (?!0$).*$/gm;
  return String(body)
    .match(gauges)
    .filter((line) => !/("exempt"|"readOnly")\} 1$/.test(line));
}

test.each([1, 2])(
  'rude clients leave no seat, timer, socket or buffer behind: seed %i',
  { timeout: 90_000 },
  async (seed) => {
    const tokenAuthFile = path.join(scratchFolder(), 'tokens.csv');
    fs.writeFileSync(tokenAuthFile, 'secret,jane,1\n');
    const cluster = await runningCluster({ apiOnly: true, tokenAuthFile });
    await cluster.client.resource('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding').create({
      metadata: { name: 'jane' },
      roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'User', name: 'jane' }],
    });
    for (let index = 0; index < 120; index++)
      await cluster.client
        .resource('v1', 'ConfigMap')
        .create({ metadata: { name: `m${index}` }, data: { a: 'x'.repeat(2000) } });
    if (seed === 2) await cluster.faults.add({ type: 'latency', delay: '30ms', user: 'jane' });
    const sockets = () => process.getActiveResourcesInfo().filter((type) => type === 'TCPSocketWrap').length;
    const buffered = () => {
      collectGarbage();
      return process.memoryUsage().arrayBuffers;
    };
    const before = { sockets: sockets(), buffered: buffered() };
    const timers = longTimers();

    const random = dice(seed);
    const port = Number(new URL(cluster.url).port);
    const hangUps = await Promise.all(
      Array.from({ length: 60 }, () => rudeClient(random, 'secret')).map((client) => client({ port })),
    );
    for (const hangUp of hangUps) hangUp();

    await expect.poll(() => gaugesAboveZero(cluster), SOON).toEqual([]);
    await expect.poll(sockets, SOON).toBeLessThanOrEqual(before.sockets);
    // One timer checks the connections of HTTP/1.1 every few seconds, and is shorter than these.
    await expect.poll(timers, SOON).toEqual([]);
    // Each object's encoding is kept, as is the memory of one large list.
    await expect.poll(buffered, SOON).toBeLessThan(before.buffered + 3 * 2 ** 20);
    expect(cluster.errors.splice(0).filter((line) => !/^(Timeout or abort|Post-timeout)/.test(line))).toEqual([]);
  },
);

test('a client that never finishes its handshake or its headers is cut off', async () => {
  const authority = createAuthority();
  const serving = issueServingCertificate(authority, 'a', ['127.0.0.1']);
  const { port, close } = await listen(
    { host: '127.0.0.1', port: 0, serving, clientCa: authority.cert, headersTimeoutMs: 500 },
    () => {},
  );
  onTestFinished(close);
  const secure = (protocol) => tls.connect({ port, host: '127.0.0.1', ca: authority.cert, ALPNProtocols: [protocol] });
  const clients = [
    [net.connect(port, '127.0.0.1'), '\x16\x03'],
    [secure('http/1.1'), ''],
    [secure('http/1.1'), 'GET / HTTP/1.1\r\nHost'],
    [secure('h2'), 'PRI * HTTP/2.0\r\n'],
  ];
  for (const [socket, text] of clients)
    socket
      .on('error', () => {})
      .resume()
      .write(text);
  await expect.poll(() => clients.map(([socket]) => socket.closed), SOON).toEqual([true, true, true, true]);
});

test('a stream that is reset without an error while its answer waits for room is let go', async () => {
  const authority = createAuthority();
  const serving = issueServingCertificate(authority, 'a', ['127.0.0.1']);
  let isOver = false;
  const { port, close } = await listen(
    { host: '127.0.0.1', port: 0, serving, clientCa: authority.cert },
    (exchange) => {
      exchange.whenOver(() => {
        isOver = true;
      });
      exchange.respond(200, {}, Buffer.alloc(200_000));
    },
  );
  onTestFinished(close);
  const session = http2.connect(`https://127.0.0.1:${port}`, {
    ca: authority.cert,
    settings: { initialWindowSize: 0 },
  });
  const stream = session.on('error', () => {}).request({ ':path': '/' });
  await once(
    stream.on('error', () => {}),
    'response',
  );
  stream.close();
  await expect.poll(() => isOver, SOON).toBe(true);
});

test('a connection that is reset just before it is written to is let go', async () => {
  const authority = createAuthority();
  const serving = issueServingCertificate(authority, 'a', ['127.0.0.1']);
  let isOver = false;
  const { port, close } = await listen(
    { host: '127.0.0.1', port: 0, serving, clientCa: authority.cert },
    async (exchange) => {
      exchange.whenOver(() => {
        isOver = true;
      });
      const { output } = await exchange.open({}, undefined);
      await answered;
      raw.resetAndDestroy();
      output.write('lost', () => output.write('never finished'));
    },
  );
  onTestFinished(close);
  const raw = net.connect(port, '127.0.0.1');
  const createConnection = () =>
    tls.connect({ socket: raw, host: '127.0.0.1', ca: authority.cert, ALPNProtocols: ['h2'] }).on('error', () => {});
  const session = http2.connect(`https://127.0.0.1:${port}`, { createConnection }).on('error', () => {});
  const answered = once(
    session.request({ ':path': '/' }).on('error', () => {}),
    'response',
  );
  await expect.poll(() => isOver, SOON).toBe(true);
});

test('many cancelled watches never end a connection with an error', async () => {
  const cluster = await runningCluster({ apiOnly: true });
  const connection = connect(cluster.kubeconfig);
  onTestFinished(connection.close);
  const lasting = connection.open('GET', `${MAPS}?watch=1`);
  const watches = Array.from({ length: 1500 }, () => connection.open('GET', `${MAPS}?watch=1`).on('error', () => {}));
  await Promise.all(watches.map((stream) => once(stream, 'response')));
  for (const stream of watches) stream.close(http2.constants.NGHTTP2_CANCEL);
  await expect.poll(() => gaugesAboveZero(cluster), SOON).toEqual([expect.stringMatching(/longrunning.* 1$/)]);
  await cluster.client.resource('v1', 'ConfigMap').create({ metadata: { name: 'a' } });
  expect(String(await once(lasting, 'data'))).toContain('"ADDED"');
});

test('a watcher that does not read is cut off at its limit in bytes, and when its time is up', async () => {
  const cluster = await runningCluster({ apiOnly: true });
  const connection = connect(cluster.kubeconfig);
  onTestFinished(connection.close);
  const open = (query) =>
    once(
      connection.open('GET', `${MAPS}?watch=1${query}`).on('error', () => {}),
      'response',
    );
  const maps = cluster.client.resource('v1', 'ConfigMap');
  const write = async (count) => {
    for (let round = 0; round < count; round++)
      await maps.update({ metadata: { name: 'a' }, data: { a: `${round}`.padEnd(1e6) } });
  };
  await maps.create({ metadata: { name: 'a' } });
  await Promise.all([open(''), open('&timeoutSeconds=2')]);
  await write(10);
  await expect.poll(() => gaugesAboveZero(cluster), SOON).toEqual([expect.stringMatching(/longrunning.* 1$/)]);
  await write(MAX_BACKLOG.bytes / 1e6 + 1);
  await expect.poll(() => gaugesAboveZero(cluster), SOON).toEqual([]);
});

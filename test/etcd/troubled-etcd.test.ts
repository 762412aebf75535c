import { once } from 'node:events';
import net from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../src/base/log.ts';
import { EtcdClient } from '../../src/storage/etcd/client.ts';
import { MAX_BUMP } from '../../src/storage/etcd/continuity.ts';
import { EtcdStore } from '../../src/storage/etcd/etcd-store.ts';
import { Replica } from '../../src/storage/etcd/replica.ts';
import { HISTORY } from '../../src/storage/history.ts';
import { Compacted, revisionOf } from '../../src/storage/store.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { startUpstream } from '../../tools/upstream/start.ts';
import { upstreamMode } from '../harness/compare.ts';
import { startEtcd } from '../harness/etcd.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const THINGS = 'a.b/things';
const MAPS = '/api/v1/namespaces/default/configmaps';
const thing = (name, value) => ({ metadata: { name }, value });
const create = (store, name, value) => store.put(THINGS, name, thing(name, value), { expected: 0 });

/** An address whose etcd can be slowed, or changed for another. */
async function proxyTo({ port }) {
  const sockets = new Set();
  const proxy = {
    delayMs: 0,
    switchTo(member) {
      port = member.port;
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = net.createServer((client) => {
    const etcd = net.connect(port, '127.0.0.1');
    client.pipe(etcd).on('data', (chunk) => setTimeout(() => client.write(chunk), proxy.delayMs));
    for (const socket of [client, etcd])
      sockets.add(socket.on('error', () => {}).on('close', () => client.destroy() && etcd.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close() && proxy.switchTo({}));
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}` });
}

async function storeOn({ url }) {
  const store = await EtcdStore.open({ servers: [url] }, { log: silentLog });
  onTestFinished(() => store.close());
  return store;
}

function sender({ kubeconfig }) {
  const connection = connect(kubeconfig);
  onTestFinished(connection.close);
  return async (...request) => (await connection.send(...request)).status;
}

describe.runIf(upstreamMode)('on an etcd in trouble', { timeout: 180_000 }, () => {
  test.each([
    ['is behind', 0],
    ['has caught up by another way', 20],
  ])('one that is restored and %s is read again', async (_, writes) => {
    const [[live], [backup]] = await Promise.all([startEtcd(), startEtcd()]);
    const proxy = await proxyTo(live);
    const [store, other] = await Promise.all([storeOn(proxy), storeOn(backup)]);
    await Promise.all([create(store, 'same', 'live'), create(other, 'same', 'backup')]);
    await store.settle('/coracle/identity', 'ours');
    for (let index = 0; index < 10; index++) await create(store, `lost${index}`);
    for (let index = 0; index < writes; index++) await other.settle(`/filler/${index}`, '');
    const before = store.revision;
    const seen = new Map((await store.list(THINGS)).objects.map((each) => [each.metadata.name, each.value]));
    const onGap = vi.fn();
    store.watch(
      THINGS,
      before,
      ({ key, object }) => (object ? seen.set(key, object.value) : seen.delete(key)),
      undefined,
      onGap,
    );

    proxy.switchTo(backup);
    expect((await store.list(THINGS)).objects).toMatchObject([thing('same', 'backup')]);
    expect(revisionOf(await create(store, 'new', 1))).toBeGreaterThan(before);
    expect(Object.fromEntries(seen)).toEqual({ same: 'backup', new: 1 });
    expect(onGap).toHaveBeenCalledOnce();
    expect(() => store.watch(THINGS, before, () => {})).toThrow(Compacted);
    expect(await other.settle('/coracle/identity', 'theirs')).toBe('ours');
  });

  test('one that is too far behind to bring forward is read again too', async () => {
    const [member] = await startEtcd();
    await create(await storeOn(member), 'a');
    const etcd = new EtcdClient({ servers: [member.url] });
    const over = new AbortController();
    onTestFinished(() => over.abort() ?? etcd.close());
    const replica = new Replica(etcd, { log: silentLog });
    const present = await etcd.revision();
    replica.revision = present + MAX_BUMP;
    void replica.follow(over.signal, async () => {});
    expect([await replica.reaches(0, 60_000), replica.revision]).toEqual([true, present]);
    expect(() => replica.watch(THINGS, present + 1, () => {})).toThrow(Compacted);
  });

  test('a broken connection ends no watch, a slow one fails no request, and idle history ages', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const [member] = await startEtcd();
    const proxy = await proxyTo(member);
    const store = await storeOn(proxy);
    const first = store.revision;
    await Promise.all(Array.from({ length: HISTORY.fewest + 1 }, (_, index) => create(store, `t${index}`)));
    const onGap = vi.fn();
    store.watch(THINGS, first, () => {}, undefined, onGap);
    proxy.switchTo(member);
    proxy.delayMs = 1200;
    expect(await store.get(THINGS, 'slow')).toBeUndefined();
    expect(await create(store, 'slow', 1)).toMatchObject({ value: 1 });
    expect(onGap).not.toHaveBeenCalled();
    vi.advanceTimersByTime(HISTORY.keepMs + 60_000);
    expect(() => store.watch(THINGS, first, () => {})).toThrow(Compacted);
  });

  test('unreadable keys, and then no etcd, get the answers that upstream gives', async () => {
    const [member] = await startEtcd();
    const store = await storeOn(member);
    for (const key of ['secrets/default/bad', 'pods/default/bad', 'other/thing'])
      await store.settle(`/registry/${key}`, 'junk');
    const cluster = await runningCluster({ store: 'etcd', etcdServers: [member.url] });
    expect(cluster.errors.splice(0)).toEqual(Array(3).fill(expect.stringContaining('cannot be read')));
    const secrets = '/api/v1/namespaces/default/secrets';
    const paths = [`${secrets}/bad`, secrets, `${secrets}/none`, '/api/v1/namespaces/kube-public/secrets', MAPS];
    const answers = (send) => Promise.all(paths.map((path) => send('GET', path)));
    const ours = sender(cluster);
    expect(await answers(ours)).toEqual([500, 500, 404, 200, 200]);

    // Upstream gets its key once it has started, since its readiness waits for its own lists.
    const [second] = await startEtcd();
    const upstream = await startUpstream({ etcd: second.url });
    onTestFinished(upstream.stop);
    const theirs = sender(upstream);
    await (await storeOn(second)).settle('/registry/secrets/default/bad', 'junk');
    expect(await answers(theirs)).toEqual(await answers(ours));

    await Promise.all([member.kill(), second.kill()]);
    for (const send of [ours, theirs])
      expect([await send('GET', `${MAPS}?resourceVersion=0`), await send('GET', '/readyz')]).toEqual([200, 500]);
  });
});

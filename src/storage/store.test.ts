import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../base/log.ts';
import { SteppedClock } from '../base/stepped-clock.ts';
import { openDataDirectory } from './disk/data-directory.ts';
import { HISTORY } from './history.ts';
import { LocalStore } from './local-store.ts';
import { Compacted, revisionOf } from './store.ts';

const BACKENDS = {
  memory: async () => undefined,
  async disk() {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-store-'));
    const { journal, unlock } = await openDataDirectory(folder, (json) => json, silentLog);
    onTestFinished(() => {
      unlock();
      fs.rmSync(folder, { recursive: true });
    });
    return journal;
  },
};

const thing = (name, value = 0) => ({ metadata: { name }, value });
const names = ({ objects }) => objects.map(({ metadata }) => metadata.name);

describe.each(Object.keys(BACKENDS))('the Store contract, on %s', (backend) => {
  async function open() {
    const clock = new SteppedClock(0);
    const store = new LocalStore({ clock, journal: await BACKENDS[backend](), freeze: true });
    onTestFinished(() => store.close());
    const put = async (key, value, options) =>
      store.put('c', key, thing(key, value), { expected: revisionOf(await store.get('c', key)), ...options });
    return { store, clock, put };
  }

  test('of racing writes that expect one revision, one wins', async () => {
    const { store } = await open();
    const created = await Promise.all(
      [1, 2, 3].map((value) => store.put('c', 'a', thing('a', value), { expected: 0 })),
    );
    expect(created.map((object) => object?.value)).toEqual([1, undefined, undefined]);
    const expected = revisionOf(created[0]);
    const [deleted, updated] = await Promise.all([
      store.delete('c', 'a', expected),
      store.put('c', 'a', thing('a'), { expected }),
    ]);
    expect([deleted, updated, await store.get('c', 'a')]).toEqual([expected + 1, undefined, undefined]);
  });

  test('lists a range in the order of its keys', async () => {
    const { store, put } = await open();
    for (const key of ['b/2', 'a/1', 'b/1', 'b-/1', 'c/1', 'b/10']) await put(key);
    expect(names(await store.list('c', { prefix: 'b/' }))).toEqual(['b/1', 'b/10', 'b/2']);
    expect(names(await store.list('c', { prefix: 'b/', after: 'b/1' }))).toEqual(['b/10', 'b/2']);
    expect(names(await store.list('other'))).toEqual([]);
  });

  test('every past revision lists as it was, and a watch from it replays the rest', async () => {
    const operation = fc.tuple(fc.constantFrom('a', 'b', 'c', 'd'), fc.option(fc.nat(), { freq: 3 }));
    const property = fc.asyncProperty(fc.array(operation, { maxLength: 15 }), async (operations) => {
      const { store, put } = await open();
      const snapshots = [await store.list('c')];
      for (const [key, value] of operations) {
        if (value === null) await store.delete('c', key, revisionOf(await store.get('c', key)));
        else await put(key, value);
        snapshots.push(await store.list('c'));
      }
      for (const snapshot of snapshots) {
        expect(await store.list('c', { revision: snapshot.revision })).toEqual(snapshot);
        const state = new Map(snapshot.objects.map((object) => [object.metadata.name, object]));
        store.watch('c', snapshot.revision, ({ key, object }) =>
          object ? state.set(key, object) : state.delete(key),
        )();
        expect(new Set(state.values())).toEqual(new Set(snapshots.at(-1).objects));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test('a bucketed watch sees objects arrive and leave, and nothing after it has ended', async () => {
    const { store, put } = await open();
    const seen = [];
    const stop = store.watch('c', store.revision, ({ object }) => seen.push(object.value), {
      read: ({ value }) => value,
      value: 'x',
    });
    for (const value of ['w', 'x', 'y', 'z']) await put('a', value);
    stop();
    await put('a', 'x');
    expect(seen).toEqual(['x', 'y']);
  });

  test('history is bounded by age, and by compaction', async () => {
    const { store, clock, put } = await open();
    const first = revisionOf(await put('old'));
    await put('older');
    await clock.advance(HISTORY.keepMs);
    await Promise.all(Array.from({ length: HISTORY.fewest }, (_, index) => put(`k${index}`)));
    expect(() => store.watch('c', first, () => {})).toThrow(Compacted);
    expect(names(await store.list('c', { revision: first + 1 }))).toEqual(['old', 'older']);
    store.compact(store.revision);
    await expect(store.list('c', { revision: store.revision - 1 })).rejects.toThrow(Compacted);
  });

  test('history is bounded by number', async () => {
    const { store, put } = await open();
    const start = store.revision;
    await Promise.all(Array.from({ length: HISTORY.most + 1 }, (_, index) => put(`k${index}`)));
    expect(() => store.watch('c', start, () => {})).toThrow(Compacted);
    expect((await store.list('c', { revision: start + 1 })).objects).toHaveLength(1);
  });

  test('an object goes when its TTL has passed since its last write', async () => {
    const { store, clock, put } = await open();
    await Promise.all(['a', 'b'].map((key) => put(key, 0, { ttlSeconds: 10 })));
    await clock.advance(5000);
    await put('a', 1, { ttlSeconds: 10 });
    await clock.advance(6000);
    await expect.poll(async () => names(await store.list('c'))).toEqual(['a']);
    await clock.advance(5000);
    await expect.poll(async () => names(await store.list('c'))).toEqual([]);
  });
});

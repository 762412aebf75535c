import { expect, onTestFinished, test } from 'vitest';
import { SteppedClock } from '../base/stepped-clock.ts';
import { HISTORY } from './history.ts';
import { LocalStore } from './local-store.ts';
import { Compacted, revisionOf } from './store.ts';

const MIB = 2 ** 20;

function open(options) {
  const clock = new SteppedClock(0);
  const store = new LocalStore({ clock, ...options });
  onTestFinished(() => store.close());
  const put = async (key, bytes, collection = 'c', metadata = {}) =>
    store.put(
      collection,
      key,
      { metadata, text: 'x'.repeat(bytes) },
      { expected: revisionOf(await store.get(collection, key)) },
    );
  const remembers = (collection, revision) =>
    store.list(collection, { revision }).then(Boolean, (error) => !(error instanceof Compacted));
  return { store, clock, put, remembers };
}

test('history is bounded in bytes, at the cost of the collection that has most', async () => {
  const { put, remembers } = open();
  const quiet = revisionOf(await put('a', 10, 'quiet'));
  await put('a', 11, 'quiet');
  const revisions = [];
  for (let round = 0; round < HISTORY.bytes / MIB + 5; round++) revisions.push(revisionOf(await put('big', MIB)));
  expect([
    await remembers('c', revisions[0]),
    await remembers('c', revisions[10]),
    await remembers('quiet', quiet),
  ]).toEqual([false, true, true]);
});

test('history ages out with no further write', async () => {
  const { put, clock, remembers } = open();
  const first = revisionOf(await put('big', MIB));
  for (let round = 0; round < 3; round++) await put('big', MIB);
  expect(await remembers('c', first)).toBe(true);
  await clock.advance(2 * HISTORY.keepMs);
  expect(await remembers('c', first)).toBe(false);
});

test('a full store refuses creates and large growth, and has room again after a delete', async () => {
  const { store, put } = open({ capacity: 4 * MIB });
  for (const key of 'abc') await put(key, MIB);
  const full = { code: 507, message: expect.stringContaining('holds at most 4 MiB') };
  await expect(put('d', MIB)).rejects.toMatchObject(full);
  await put('a', 2.5 * MIB);
  await expect(put('d', 1)).rejects.toMatchObject(full);
  await expect(put('b', 2 * MIB)).rejects.toMatchObject(full);
  await put('b', 2 * MIB, 'c', { deletionTimestamp: '2020-01-01T00:00:00Z' });
  await store.delete('c', 'a', revisionOf(await store.get('c', 'a')));
  expect(await put('d', 1)).toBeDefined();
});

test('a watcher that throws costs the others nothing, and is reported', async () => {
  const errors = [];
  const { store, put } = open({ log: { error: (_, message) => errors.push(message) } });
  const keys = [];
  store.watch('c', store.revision, () => {
    throw new Error('broken');
  });
  store.watch('c', store.revision, ({ key }) => keys.push(key));
  await put('a', 1);
  expect([keys, errors]).toEqual([['a'], ['A watcher failed: broken']]);
});

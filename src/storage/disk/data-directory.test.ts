import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { modeHere, posixTest } from '../../../test/harness/systems.ts';
import { systemClock } from '../../base/clock.ts';
import { silentLog } from '../../base/log.ts';
import { LocalStore } from '../local-store.ts';
import { Compacted, revisionOf } from '../store.ts';
import { openDataDirectory } from './data-directory.ts';
import { JournalFile } from './journal-file.ts';

function newFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-disk-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

async function open(folder) {
  const directory = await openDataDirectory(folder, (json) => json, silentLog);
  await directory.saveIdentity({});
  const store = new LocalStore({ clock: systemClock, journal: directory.journal });
  const put = async (key, value, options) =>
    store.put('c', key, { metadata: {}, value }, { expected: revisionOf(await store.get('c', key)), ...options });
  const close = () => store.close().finally(directory.unlock);
  onTestFinished(close);
  return { store, put, close };
}

const files = (folder) => fs.readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
const contents = (folder) =>
  Object.fromEntries(files(folder).map(({ name }) => [name, fs.readFileSync(path.join(folder, name), 'latin1')]));

/** What a crash at this instant would leave. */
function crashCopy(folder) {
  const copy = newFolder();
  for (const { name } of files(folder)) fs.copyFileSync(path.join(folder, name), path.join(copy, name));
  return copy;
}

/** Holds every append, as a stalled disk would, until the returned function is called. */
function stall() {
  const { append } = JournalFile.prototype;
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const spy = vi.spyOn(JournalFile.prototype, 'append').mockImplementation(function (frame) {
    return released.then(() => append.call(this, frame));
  });
  return () => {
    spy.mockRestore();
    release();
  };
}

test('objects keep their versions across a restart, and earlier watches expire', async () => {
  const folder = newFolder();
  const before = await open(folder);
  await before.put('big', 2n ** 63n - 1n);
  await before.put('text', 'é\n😀', { volatile: true });
  await before.store.delete('c', 'gone', revisionOf(await before.put('gone')));
  const { objects, revision } = await before.store.list('c');
  await before.close();

  const { store } = await open(folder);
  expect((await store.list('c')).objects).toEqual(objects);
  expect(store.revision).toBeGreaterThan(revision);
  expect(() => store.watch('c', revision, () => {})).toThrow(Compacted);
});

test('a crash just after an acknowledgement loses nothing and repeats no revision', async () => {
  const folder = newFolder();
  const { put, store: before } = await open(folder);
  const first = await put('a', 1);
  await put('b', 2);
  await put('a', 3, { volatile: true });
  const copy = crashCopy(folder);
  fs.appendFileSync(path.join(copy, 'journal'), '0badf00d {"ceiling":1,"rev');

  const { store } = await open(copy);
  expect(await store.get('c', 'a')).toEqual(first);
  expect((await store.get('c', 'b')).value).toBe(2);
  expect(revisionOf(await store.get('c', 'b'))).toBeGreaterThan(before.revision);
});

test('a stalled disk holds up only durable writes and their keys', async () => {
  const { store, put } = await open(newFolder());
  const lease = await put('lease', 'first holder');
  await put('other', 1);
  const resume = stall();
  const takeover = put('lease', 'second holder');
  await new Promise(setImmediate);
  const renewal = store.put(
    'c',
    'lease',
    { metadata: {}, value: 'renewed' },
    { expected: revisionOf(lease), volatile: true },
  );

  const published = await put('other', 2, { volatile: true });
  expect((await store.list('c')).objects).toEqual([lease, published]);
  resume();
  expect(revisionOf(await takeover)).toBe(revisionOf(published) + 1);
  expect(await renewal).toBeUndefined();
});

test('a write that fails is not published, and later ones succeed', async () => {
  const folder = newFolder();
  const { store, put, close } = await open(folder);
  const spy = vi.spyOn(JournalFile.prototype, 'append').mockRejectedValue(new Error('no space left on device'));
  await expect(put('a', 1)).rejects.toThrow('no space');
  spy.mockRestore();
  expect(await store.get('c', 'a')).toBeUndefined();
  const kept = await put('a', 2);
  await close();
  expect(await (await open(folder)).store.get('c', 'a')).toEqual(kept);
});

test('the journal is not rewritten for growing, but is once its objects have gone', async () => {
  const journal = path.join(newFolder(), 'journal');
  const { store, put, close } = await open(path.dirname(journal));
  const { ino } = fs.statSync(journal);
  const objects = [];
  for (let count = 0; count < 25; count++) objects.push(await put(`${count}`, 'a'.repeat(400_000)));
  expect(fs.statSync(journal).ino).toBe(ino);
  for (const [count, { metadata }] of objects.entries())
    await store.delete('c', `${count}`, Number(metadata.resourceVersion));
  await close();
  expect(fs.statSync(journal).size).toBeLessThan(6 * 2 ** 20);
});

test('the journal does not grow with updates', async () => {
  const folder = newFolder();
  const { put, close } = await open(folder);
  let last;
  for (let round = 0; round < 40; round++) last = await put('a', `${round}`.repeat(400_000));
  await close();
  expect(fs.statSync(path.join(folder, 'journal')).size).toBeLessThan(10 * 2 ** 20);
  expect(await (await open(folder)).store.get('c', 'a')).toEqual(last);
});

const edit = (name, change) => (folder) =>
  fs.writeFileSync(path.join(folder, name), change(fs.readFileSync(path.join(folder, name), 'latin1')), 'latin1');

test.each([
  ['a changed byte', edit('journal', (text) => text.replace('first', 'fir5t')), /damaged.*checksum/],
  [
    'a changed byte in the last write',
    edit('journal', (text) => text.replace('second', 'sec0nd')),
    /damaged.*checksum/,
  ],
  ['a lost end', edit('journal', (text) => text.slice(0, text.indexOf('second'))), /damaged.*cut short/],
  ['an emptied journal', edit('journal', () => ''), /damaged/],
  ['a missing journal', (folder) => fs.rmSync(path.join(folder, 'journal')), /damaged.*journal is missing/],
  ['a missing format', (folder) => fs.rmSync(path.join(folder, 'format.json')), /damaged.*format.json is missing/],
  ['an unreadable identity', edit('identity.json', () => '{'), /damaged.*identity.json/],
  ['a later format', edit('format.json', () => '{"format":2}'), /format version 2/],
])('%s is refused, and nothing is overwritten', async (_, damage, message) => {
  const folder = newFolder();
  const { put, close } = await open(folder);
  await put('a', 'first');
  await put('b', 'second');
  await close();
  damage(folder);
  const before = contents(folder);
  await expect(open(folder)).rejects.toThrow(message);
  expect(contents(folder)).toEqual(before);
});

test('the directory is private and locked, however long its path', async () => {
  const folder = path.join(newFolder(), 'x'.repeat(150));
  fs.mkdirSync(folder, { mode: 0o755 });
  const { close } = await open(folder);
  expect(fs.statSync(folder).mode & 0o777).toBe(modeHere(0o700));
  await expect(open(folder)).rejects.toThrow('locked by another running cluster');
  await close();
  await open(folder);
});

posixTest("a shared folder with someone else's files is left alone", async () => {
  const folder = newFolder();
  fs.chmodSync(folder, 0o755);
  fs.writeFileSync(path.join(folder, 'notes.txt'), '');
  await expect(open(folder)).rejects.toThrow('holds other files');
  expect([fs.statSync(folder).mode & 0o777, fs.readdirSync(folder)]).toEqual([0o755, ['notes.txt']]);
});

test.each(['journal/monday.txt', 'kubeconfig', 'nodes/notes.txt'])(
  'a private folder with its own %s is left alone',
  async (name) => {
    const folder = newFolder();
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), 'mine');
    await expect(open(folder)).rejects.toThrow("which is not a cluster's");
    expect(fs.readdirSync(folder)).toEqual([name.split('/')[0]]);
  },
);

test('frames are bounded in bytes, as they are appended and as they are rewritten', async () => {
  const folder = newFolder();
  const longestLine = () =>
    Math.max(
      ...contents(folder)
        .journal.split('\n')
        .map((line) => line.length),
    );
  const { put, close } = await open(folder);
  await Promise.all(Array.from({ length: 12 }, (_, index) => put(`${index}`, 'x'.repeat(400_000))));
  await close();
  expect(longestLine()).toBeLessThan(1_300_000);
  expect((await open(folder)).store.count('c')).toBe(12);
  expect(longestLine()).toBeLessThan(1_300_000);
});

function withNoRoomForACopy() {
  const spy = vi
    .spyOn(JournalFile.prototype, 'rewrite')
    .mockRejectedValue(Object.assign(new Error('no space'), { code: 'ENOSPC' }));
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test('with no room for a second copy, it goes on from a journal that a crash cut short', async () => {
  const folder = newFolder();
  await (await open(folder)).put('a', 1);
  const copy = crashCopy(folder);
  fs.appendFileSync(path.join(copy, 'journal'), `0badf00d {"ceiling":1,${'x'.repeat(500)}\n`);
  const spy = withNoRoomForACopy();
  const cramped = await open(copy);
  const { revision } = cramped.store;
  const later = await cramped.put('b', 2);
  await cramped.close();
  spy.mockRestore();
  const { store } = await open(copy);
  expect([(await store.get('c', 'a')).value, await store.get('c', 'b')]).toEqual([1, later]);
  expect(store.revision).toBeGreaterThan(revision);
});

test('several writes are made all together or not at all', async () => {
  const folder = newFolder();
  const { store, put } = await open(folder);
  const before = [await put('a', 1), await put('b', 2, { volatile: true })];
  const plan = async () => [
    { collection: 'c', key: 'a' },
    { collection: 'c', key: 'z', object: { metadata: {} } },
  ];
  const spy = withNoRoomForACopy();
  await expect(store.writeAll(plan)).rejects.toThrow('the disk is full');
  expect((await store.list('c')).objects).toEqual(before);
  spy.mockRestore();
  await store.writeAll(plan);
  const { objects } = await store.list('c');
  expect(objects).toEqual([before[1], { metadata: { resourceVersion: String(store.revision) } }]);
  expect((await (await open(crashCopy(folder))).store.list('c')).objects).toEqual(objects);
});

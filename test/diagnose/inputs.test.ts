import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { packTar } from 'modern-tar';
import { describe, expect, test } from 'vitest';
import { diagnoseFiles, diagnosePaths, essence, folderOf, incident, ofKind } from '../harness/diagnosis.ts';
import { corpus } from '../harness/shared.ts';
import { asKubectl, pods, stalledLog } from './samples.ts';

const eachLine = (decorate) => (text) => text.replace(/^.+$/gm, decorate);
const SAVED = {
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'a BOM': (text) => `\ufeff${text}`,
  'UTF-16': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16, big-endian': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  colours: eachLine((line) => `\x1b[36m${line.slice(0, 5)}\x1b[0m${line.slice(5)}`),
  "kubectl's prefixes": eachLine((line) => `[pod/x/y] 2026-06-02T14:00:00.123456789Z ${line}`),
  "a runner's timestamps": eachLine((line) => `2026-06-02T14:00:00.1234567Z ${line}`),
  "a runner's columns": eachLine((line) => `e2e\tDump\t2026-06-02T14:00:00.1234567Z ${line}`),
  'CRI lines': eachLine((line) => `2026-06-02T14:00:00.123456789Z stderr F ${line}`),
  'no line breaks': (text) => text.replace(/\s+/g, ' '),
  "a web page's spaces and dashes": (text) => text.replaceAll(' - ', ' \u2013 ').replaceAll(' ', '\u00a0'),
  gzip: (text) => gzipSync(text),
  'a tarball': async (text) => {
    const body = Buffer.from(text);
    return gzipSync(await packTar([{ header: { name: '../logs/a', size: body.length }, body }]));
  },
};

const samples = { log: stalledLog, pods: asKubectl(pods) };
for (const name of corpus ? ['apiserver-log.txt', 'operator-pod.txt', 'pod-list.txt'] : [])
  samples[name] = fs.readFileSync(incident(name), 'utf8');

describe.each(Object.keys(samples))('%s', (name) => {
  test.each(Object.keys(SAVED))('gives the same findings with %s', async (how) => {
    const clean = samples[name];
    const saved = await SAVED[how](samples[name]);
    const expected = essence(await diagnoseFiles({ file: clean }));
    expect(expected.length).toBeGreaterThan(1);
    expect(essence(await diagnoseFiles({ file: saved }))).toEqual(expected);
  });
});

test('objects are read from JSON too, as a List or one after another', async () => {
  const expected = essence(await diagnoseFiles({ file: asKubectl(pods) }));
  const json = (value) => JSON.stringify(value, null, 4);
  for (const file of [json({ apiVersion: 'v1', items: pods, kind: 'List' }), pods.map(json).join('\n')])
    expect(essence(await diagnoseFiles({ file }))).toEqual(expected);
});

test('what cannot be read is named, and the rest is used', async () => {
  const result = await diagnoseFiles({
    binary: Buffer.from([1, 0, 0, 0, 2, 0, 0, 0, 0, 0]),
    cut: gzipSync(stalledLog + 'I0309 10:20:00.000000 1 a.go:1] noise\n'.repeat(50_000)).subarray(0, -20),
    empty: '',
    prose: 'Hello.\n',
  });
  expect(ofKind(result, 'storage-stall')).toHaveLength(1);
  expect(result.notes.map((note) => note.replace(/\/.*\//, ''))).toEqual([
    'Not read: binary: it is not text.',
    'Not read: cut: unexpected end of file.',
    'Not read: empty: it is empty.',
    'Not read: prose: it is neither a log nor Kubernetes objects.',
  ]);
});

test('an archive is read only up to its limit, and only so deep', async () => {
  const nested = [1, 2, 3, 4, 5].reduce((inner) => gzipSync(inner), stalledLog);
  const { notes } = await diagnosePaths([folderOf({ big: gzipSync(stalledLog.repeat(2000)), nested })], 1 << 20);
  expect(notes).toEqual([expect.stringContaining('more than the limit'), expect.stringContaining('too many archives')]);
});

import { comparisons } from '../harness/compare.ts';
import { subject } from '../harness/ownership.ts';

const compare = comparisons(import.meta.filename);

async function tryAll(api, type, patches) {
  const map = subject(api, 'v1', 'ConfigMap', 'a', ({ data, metadata }) => ({ data, list: metadata.finalizers }));
  await map.seed('m', { metadata: { finalizers: ['a/a', 'a/b', 'a/c'] }, data: { a: '1', b: '2' } });
  for (const [index, patch] of patches.entries()) await map.patch(`m${index}`, type, patch, '?dryRun=All');
}

const LIST = '/metadata/finalizers';

compare('JSON patch operations on keys', (api) =>
  tryAll(
    api,
    'json',
    [
      ...['add', 'replace', 'remove', 'test'].flatMap((op) => [
        ...['/data/a', '/data/c', '/none/c', '/data/a/b', '', 'data', 'x/data/a', undefined].map((path) => ({
          op,
          path,
          value: '1',
        })),
        { op, path: '/data/a' },
        { op, path: '/data/c', value: null },
      ]),
      ...['move', 'copy'].flatMap((op) =>
        ['/data/a', '/data/c', '', undefined].map((from) => ({ op, from, path: '/data/b' })),
      ),
      { op: 'add', path: '/data/constructor', value: 'x' },
      { op: 'add', path: '/data/__proto__', value: 'x' },
      { op: 'remove', path: '/data/constructor' },
      { op: 'test', path: '/data', value: { b: '2', a: '1' } },
      { op: 'test', path: '/data', value: { a: '1' } },
      { op: 'test', path: '/data', value: { a: '1', b: '2', c: null } },
      { op: 'add', path: '', value: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } } },
      { op: 'replace', path: '', value: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } } },
      { op: 'replace', path: '', value: '1' },
      { op: 'move', from: '/data', path: '/data/b' },
      { op: 'Add', path: '/data/c', value: '1' },
      {},
    ].map((operation) => [operation]),
  ),
);

compare('JSON patch operations on lists', (api) =>
  tryAll(api, 'json', [
    ...['add', 'replace', 'remove', 'test'].flatMap((op) =>
      ['0', '3', '4', '-', '-1', '-3', '-4', '-5', '01', '+1', 'x', ''].map((index) => [
        { op, path: `${LIST}/${index}`, value: 'a/c' },
      ]),
    ),
    [{ op: 'move', from: `${LIST}/0`, path: `${LIST}/2` }],
    [{ op: 'move', from: `${LIST}/0`, path: `${LIST}/3` }],
    [{ op: 'copy', from: `${LIST}/-1`, path: `${LIST}/-` }],
    [
      { op: 'add', path: '/metadata/labels', value: {} },
      { op: 'add', path: '/metadata/labels/a~1b', value: 'c' },
      { op: 'move', from: '/metadata/labels/a~1b', path: '/data/c' },
      { op: 'copy', from: '/data', path: '/metadata/labels' },
      { op: 'remove', path: '/metadata/labels/a' },
    ],
  ]),
);

compare('JSON patches that are malformed or too big', (api) => {
  const check = { op: 'test', path: '/data/a', value: '1' };
  const copies = (count) => [
    { op: 'add', path: '/data/big', value: 'x'.repeat(100_000) },
    ...Array(count).fill({ op: 'copy', from: '/data/big', path: '/data/big' }),
    { op: 'remove', path: '/data/big' },
  ];
  return tryAll(api, 'json', [
    ...['[]', 'null', '{}', '1', '"a"', '[1]', '[[]]', '[null]', '[{"op":1}]', '[{"op":"add","path":{}}]'],
    Array(10_000).fill(check),
    Array(10_001).fill(check),
    copies(31),
    copies(32),
  ]);
});

compare('merge patches', (api) =>
  tryAll(api, 'merge', [
    ...['{}', 'null', '[]', '1', '"a"', '{"data":{"__proto__":"x","constructor":null}}'],
    { data: { a: null, c: '3', d: null } },
    { data: null },
    { data: {} },
    { metadata: { finalizers: ['a/d'] } },
    { metadata: { finalizers: [] } },
    { binaryData: { x: null } },
  ]),
);

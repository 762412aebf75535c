import { afterEach, expect, test, vi } from 'vitest';
import { TimeSlice } from '../base/time-slice.ts';
import { encodeObject } from './encoding.ts';
import { encodeList, encodeMetadataList, encodeText } from './list-encoding.ts';

const TEXTS = ['plain', 'ends\n\n', ' a\n  b\n', '"items":[', '\nitems:\n- 0\n', 'é😀'];
const FORMS = [{ format: 'json' }, { format: 'json', pretty: true }, { format: 'yaml' }];
const itemsOf = (kind, apiVersion) =>
  TEXTS.map((text, index) => ({ kind, apiVersion, metadata: { name: `n${index}`, annotations: { text } } }));

afterEach(() => vi.restoreAllMocks());

test.each(FORMS)('an item at a time gives the bytes of the whole: %o', async (form) => {
  const all = itemsOf('A', 'v1');
  for (const field of ['items', 'rows']) {
    for (let count = 0; count <= all.length; count++) {
      const document = { kind: 'List', [field]: all.slice(0, count), metadata: {} };
      const bytes = await encodeText(document, field, document[field], form);
      expect(String(bytes)).toBe(String(encodeObject(document, form)));
    }
  }
});

test.each(['meta.k8s.io/v1', 'meta.k8s.io/v1beta1'])('so it does for metadata in protobuf: %s', async (apiVersion) => {
  const items = itemsOf('PartialObjectMetadata', apiVersion);
  const list = { kind: 'PartialObjectMetadataList', apiVersion, metadata: { resourceVersion: '1' }, items };
  const form = { format: 'protobuf' };
  expect(await encodeMetadataList(list, form)).toEqual(encodeObject(list, form));
});

test.each([...FORMS, { format: 'protobuf' }])('a list gives way between its items: %o', async (form) => {
  vi.spyOn(TimeSlice.prototype, 'isSpent', 'get').mockReturnValue(true);
  const renew = vi.spyOn(TimeSlice.prototype, 'renew');
  const items = itemsOf('ConfigMap', 'v1').map((item) => ({ ...item, data: { a: 'a'.repeat(40_000) } }));
  for (const custom of form.format === 'protobuf' ? [false] : [false, true]) {
    renew.mockClear();
    await encodeList({ kind: 'ConfigMapList', apiVersion: 'v1', metadata: {}, items }, form, custom);
    expect(renew.mock.calls.length).toBeGreaterThanOrEqual(items.length - 1);
  }
});

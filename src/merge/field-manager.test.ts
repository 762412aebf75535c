import { expect, test } from 'vitest';
import { structShape } from '../api/schema.ts';
import { deepFreeze } from '../base/json.ts';
import { applyConfiguration, managedFieldsProblem, trackUpdate } from './field-manager.ts';

function customShape(fieldShapes) {
  const fields = Object.entries({ metadata: structShape('meta.v1.ObjectMeta'), ...fieldShapes }).map(
    ([name, shape]) => ({ name, shape, number: 0, pointer: true, omitEmpty: true, omitZero: false, facts: {} }),
  );
  const byName = new Map(fields.map((field) => [field.name, field]));
  return { type: 'struct', id: 'W', fields, declared: fields, byName, atomic: false, additional: { type: 'json' } };
}

/** An object whose `size` in v1 is its `count` in v2. */
function widget(shape = customShape({})) {
  const convert = async ({ size, count, ...rest }, apiVersion) => {
    const value = size ?? count;
    return { ...rest, apiVersion, ...(value && { [apiVersion === 'x/v1' ? 'size' : 'count']: value }) };
  };
  const self = {
    shape,
    object: { apiVersion: 'x/v1', kind: 'W', metadata: {} },
    writer: (manager, apiVersion = 'x/v1') => {
      const version = (name) => (name === 'x/v1' || name === 'x/v2' ? { shape: self.shape } : undefined);
      return { manager, apiVersion, subresource: '', now: 0, version, convert };
    },
    async apply(manager, fields, { apiVersion = 'x/v1', force = true } = {}) {
      const live = deepFreeze(await convert(self.object, apiVersion));
      const config = deepFreeze({ apiVersion, kind: 'W', ...fields });
      self.object = await applyConfiguration(live, config, self.writer(manager, apiVersion), force);
      return self.object;
    },
    owners: () => Object.fromEntries(self.object.metadata.managedFields.map((e) => [e.manager, e.fieldsV1])),
  };
  return self;
}

test('untyped JSON has granular objects and atomic lists', async () => {
  const { apply, owners } = widget(customShape({ j: { type: 'json' } }));
  await apply('a', { j: { a: { b: 1, c: [{ d: 1 }] }, e: null, f: {} } });
  expect(owners()).toEqual({ a: { 'f:j': { 'f:a': { '.': {}, 'f:b': {}, 'f:c': {} }, 'f:e': {}, 'f:f': {} } } });
  expect((await apply('b', { j: { a: 1, e: { x: 1 } } })).j).toEqual({ a: 1, e: { x: 1 }, f: {} });
  expect(owners().a).toEqual({ 'f:j': { 'f:e': {}, 'f:f': {} } });
  expect((await apply('a', { j: { a: { z: 1 } } })).j).toEqual({ a: { z: 1 }, e: { x: 1 } });
  expect((await apply('b', { j: { a: null, e: {} } })).j).toEqual({ a: { z: 1 }, e: null });
  expect((await apply('b', {})).j).toEqual({ a: { z: 1 } });
});

test('managers conflict and prune across versions', async () => {
  const { apply, owners } = widget();
  await apply('a', { size: 1, other: 1 });
  await expect(apply('b', { count: 2 }, { apiVersion: 'x/v2', force: false })).rejects.toThrow('with "a": .size');
  await apply('b', { count: 1 }, { apiVersion: 'x/v2' });
  expect(await apply('a', { other: 1 })).toMatchObject({ size: 1 });
  expect(await apply('b', {})).not.toHaveProperty('size');
  expect(owners()).toEqual({ a: { 'f:other': {} } });
});

test('owning part of a map that became atomic is owning all of it', async () => {
  const mapOf = (atomic) => customShape({ m: { type: 'map', values: { type: 'string' }, atomic } });
  const subject = widget(mapOf(false));
  await subject.apply('a', { m: { x: '1' } });
  subject.shape = mapOf(true);
  await expect(subject.apply('b', { m: { y: '1' } }, { force: false })).rejects.toThrow(/with "a": \.m$/);
});

test('an item needs at least one of its keys', async () => {
  const list = { type: 'list', listType: 'map', keys: ['b', 'a'], items: customShape({}) };
  const { apply, owners } = widget(customShape({ list }));
  await expect(apply('a', { list: [{ c: 1 }] })).rejects.toThrow('omits all key fields ["b" "a"]');
  await apply('a', { list: [{ a: 1 }] });
  expect(owners().a).toEqual({ 'f:list': { 'k:{"a":1}': { '.': {}, 'f:a': {} } } });
});

test('an update that changes nothing keeps the very same entries', async () => {
  const { apply, writer } = widget();
  const live = await apply('a', { size: 1 });
  expect(await trackUpdate(live, structuredClone(live), writer('b'))).toBe(live.metadata.managedFields);
});

test('entries that cannot be decoded are explained', () => {
  const entry = { operation: 'Apply', apiVersion: 'v1', fieldsType: 'FieldsV1' };
  expect(managedFieldsProblem([entry])).toBeUndefined();
  expect(managedFieldsProblem([entry, { ...entry, fieldsType: '' }])).toBe(
    'missing fieldsType in managed fields entry 1',
  );
});

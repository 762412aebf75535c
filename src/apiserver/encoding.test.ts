import { expect, test } from 'vitest';
import { atRevision } from '../storage/store.ts';
import { jsonOf, reuseJson } from './encoding.ts';

test.each([{ a: 'é' }, { resourceVersion: '0' }])('the JSON that was stored gets its revision, beside %j', (data) => {
  const unnumbered = atRevision({ data, metadata: { name: 'a' } }, 0);
  const object = atRevision(unnumbered, 17);
  reuseJson({ object, json: JSON.stringify(unnumbered) });
  expect(String(jsonOf(object))).toBe(`${JSON.stringify(object)}\n`);
});

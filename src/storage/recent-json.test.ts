import { expect, test } from 'vitest';
import { notePublished, recentJson } from './recent-json.ts';
import { atRevision } from './store.ts';

test.each([{}, { data: { resourceVersion: '0' } }])('reused JSON has the revision in the right place: %j', (before) => {
  const draft = atRevision({ ...before, metadata: { name: 'a' } }, 0);
  const object = atRevision(draft, 42);
  notePublished(object, draft);
  expect(recentJson(object)).toBe(JSON.stringify(object));
});

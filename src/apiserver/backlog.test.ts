import { expect, test } from 'vitest';
import { Backlog, MAX_BACKLOG } from './backlog.ts';

test('a backlog takes so many changes, besides the objects that its watch began with', () => {
  const backlog = new Backlog();
  const add = (size) => backlog.add({ type: 'ADDED', object: { metadata: {} }, size });
  const sizes = [...Array(10).fill(0), ...Array(MAX_BACKLOG.events + 1).fill(1)];
  expect(sizes.findIndex((size) => !add(size))).toBe(sizes.length - 1);
  for (let count = 0; count < 11; count++) backlog.take();
  expect([add(1), add(1)]).toEqual([true, false]);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Collection } from './collection.ts';
import { HistoryBudget } from './history.ts';

test('a page at any revision is that part of all that there was then', () => {
  const key = fc.tuple(fc.constantFrom('a/', 'b/', 'c/'), fc.nat(6)).map((parts) => parts.join(''));
  const writes = fc.array(fc.tuple(key, fc.boolean()), { maxLength: 60, size: 'max' });
  const range = fc.record({
    prefix: fc.constantFrom('', 'b/', 'b/3'),
    after: fc.oneof(fc.constant(''), key),
    limit: fc.integer({ min: 1, max: 8 }),
  });
  fc.assert(
    fc.property(writes, range, (changes, { prefix, after, limit }) => {
      const collection = new Collection(0, new HistoryBudget());
      const states = changes.map(([name, exists], index) => {
        const object = exists ? { metadata: { name, resourceVersion: `${index + 1}` } } : undefined;
        collection.history.add(collection.set(name, object, 1, index + 1), 0);
        return new Map(collection.objects);
      });
      for (const [index, state] of states.entries()) {
        const keys = [...state.keys()].filter((each) => each.startsWith(prefix) && each > after).sort();
        const { objects, more = 0 } = collection.read({ prefix, after, limit, revision: index + 1 });
        expect(objects).toEqual(keys.slice(0, limit).map((each) => state.get(each)));
        expect(objects.length + more).toBe(keys.length);
      }
    }),
    { seed: 1 },
  );
});

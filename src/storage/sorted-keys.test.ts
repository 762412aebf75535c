import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SortedKeys } from './sorted-keys.ts';

test('keys are in order however many changes come between reads', () => {
  const batches = fc.array(fc.array(fc.integer({ min: 0, max: 150 }).map(String), { maxLength: 120, size: 'max' }));
  fc.assert(
    fc.property(batches, (changes) => {
      const keys = new SortedKeys();
      const model = new Set();
      for (const batch of changes) {
        for (const key of batch) {
          keys.toggle(key);
          if (!model.delete(key)) model.add(key);
        }
        expect(keys.between('11', '8').keys).toEqual([...model].filter((key) => key >= '11' && key < '8').sort());
      }
    }),
    { seed: 1 },
  );
});

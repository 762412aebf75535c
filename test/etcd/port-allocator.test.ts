import { expect, test } from 'vitest';
import { silentLog } from '../../src/base/log.ts';
import { SkippingClock } from '../../src/base/skipping-clock.ts';
import { LEAK_AFTER_MS, sharedPortAllocator } from '../../src/resources/service/port-allocator.ts';
import { LocalStore } from '../../src/storage/local-store.ts';

test('a node port that no Service holds is freed, once no write can still be about to use it', async () => {
  const store = new LocalStore({ clock: new SkippingClock(), log: silentLog });
  const service = { metadata: { name: 'a', uid: 'a' }, spec: { type: 'NodePort', ports: [{ nodePort: 30_001 }] } };
  await sharedPortAllocator(store).update(undefined, (holders) => holders.set(30_001, 'a').set(30_002, 'crashed'));
  await store.put('services/specs', 'default/a', service, { expected: 0 });

  let now = 0;
  const allocator = sharedPortAllocator(store, () => now);
  await allocator.start();
  const takenAt = async (time, from = allocator) => {
    now = time;
    let taken;
    await from.update(undefined, (holders) => {
      taken = [...holders.keys()].sort();
    });
    return taken;
  };
  expect(await takenAt(LEAK_AFTER_MS - 1)).toEqual([30_001, 30_002]);
  expect(await takenAt(LEAK_AFTER_MS)).toEqual([30_001]);
  expect(await takenAt(0, sharedPortAllocator(store)), 'for other servers too').toEqual([30_001]);
  await store.close();
});

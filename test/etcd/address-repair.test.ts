import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../src/base/log.ts';
import { SteppedClock } from '../../src/base/stepped-clock.ts';
import { repairAtStart, repairLater } from '../../src/cluster/address-repair.ts';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { recordAddress, recordsOf } from '../../src/resources/service/ip-records.ts';
import { LEAK_AFTER_MS } from '../../src/resources/service/port-allocator.ts';

test('a server that starts on a shared store frees no address whose Service may be on its way', async () => {
  const clock = new SteppedClock(Math.floor(Date.now() / 1000) * 1000);
  const { client, stop } = await assembleCluster({ apiOnly: true, clock });
  onTestFinished(stop);
  const record = (address, name) => recordAddress(client, address, { metadata: { namespace: 'default', name } });
  const recorded = async () => (await recordsOf(client).list()).items.map(({ metadata }) => metadata.name);
  const advance = () => clock.advance(LEAK_AFTER_MS, async () => {});
  await record('10.96.0.5', 'crashed');
  await advance();
  await record('10.96.0.6', 'coming');
  await record('10.96.0.7', 'kubernetes');

  await repairAtStart(client, { isShared: true, now: clock.now() });
  expect(await recorded()).toEqual(['10.96.0.1', '10.96.0.6']);
  repairLater(client, clock, silentLog);
  await advance();
  await expect.poll(recorded).toEqual(['10.96.0.1']);
});

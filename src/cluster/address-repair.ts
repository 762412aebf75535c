// When the records of cluster IPs are put right.
import type { IPAddress } from '../api/generated/networking-v1.ts';
import { keyOf } from '../api/object.ts';
import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import type { Client } from '../client/client.ts';
import { repairAddresses } from '../resources/service/ip-records.ts';
import { LEAK_AFTER_MS } from '../resources/service/port-allocator.ts';

const isRecent = ({ metadata }: IPAddress, now: number): boolean =>
  now - Date.parse(metadata.creationTimestamp ?? '') < LEAK_AFTER_MS;

/** No server can start while that Service's address is held, and servers that race for it try again. */
const isForKubernetes = ({ spec }: IPAddress): boolean => keyOf(spec.parentRef ?? {}) === 'default/kubernetes';

/** On a shared store, a recent record may be that of a Service which another server is creating. */
export const repairAtStart = (
  client: Client,
  { isShared = false, now }: { isShared?: boolean; now: number },
): Promise<void> => repairAddresses(client, (record) => isShared && isRecent(record, now) && !isForKubernetes(record));

/** Frees what was spared at the start, if its Service never came. */
export function repairLater(client: Client, clock: Clock, log: Log): void {
  clock.after(LEAK_AFTER_MS, () => {
    const now = clock.now();
    repairAddresses(client, (record) => isRecent(record, now)).catch((error) =>
      log.error(error, 'Failed to repair the records of cluster IPs'),
    );
  });
}

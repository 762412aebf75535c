// The record of when Secret tokens were used, by which unused ones are cleaned up.

import type { Secret } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import type { Clock } from '../../base/clock.ts';
import type { Log } from '../../base/log.ts';
import type { Random } from '../../base/random.ts';
import type { Client } from '../../client/client.ts';
import { keepConfigMap } from '../../registry/system-config-map.ts';
import { DAY_MS, formatDay, LAST_USED, parseDay, TRACKING } from '../../rules/legacy-tokens.ts';
import type { Store } from '../../storage/store.ts';

/** Keeps up the ConfigMap that says since when uses have been recorded. */
export const publishTracking = (
  store: Store,
  clock: Clock,
  random: Random,
  log: Log,
  signal: AbortSignal,
): Promise<void> =>
  keepConfigMap({ store, clock, random, log, signal }, TRACKING, (data) =>
    parseDay(data?.since) === undefined ? { ...data, since: formatDay(clock.now()) } : data,
  );

/** Labels a token's Secret with today's date. A failure to do so does not count against the token. */
export function useRecorder(client: () => Client, clock: Clock, log: Log): (secret: Secret) => Promise<void> {
  // A webhook that is asked about the label may itself use the token.
  const underWay = new Set<string | undefined>();
  return async ({ metadata }) => {
    const { uid, labels } = metadata;
    const today = formatDay(clock.now());
    // Another server's clock may have passed midnight.
    const isRecorded = [today, formatDay(clock.now() + DAY_MS)].includes(labels?.[LAST_USED] ?? '');
    if (isRecorded || underWay.has(uid)) return;
    underWay.add(uid);
    await client()
      .resource('v1', 'Secret')
      .patch(metadata, { metadata: { uid, labels: { [LAST_USED]: today } } })
      .catch((error) => log.error(error, 'Could not record the use of a token', { secret: keyOf(metadata) }));
    underWay.delete(uid);
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from '../api/go-format.ts';
import { type StatusError, timeout, unclassified } from '../api/status.ts';
import type { Store } from '../storage/store.ts';

const FUTURE_WAIT_MS = 3000;

/** 0 for none. */
export function parseRevision(
  text: string | undefined,
  refuse: (message: string) => StatusError = unclassified,
): number {
  if (!text) return 0;
  const problem = !/^\d+$/.test(text)
    ? 'invalid syntax'
    : text.length > 20 || BigInt(text) >= 2n ** 64n
      ? 'value out of range'
      : '';
  if (!problem) return Number(text);
  throw refuse(`resourceVersion: Invalid value: ${quote(text)}: strconv.ParseUint: parsing ${quote(text)}: ${problem}`);
}

/** A read of a revision that does not exist yet waits a little for it. */
export async function untilRevision(store: Store, revision: number): Promise<void> {
  for (
    const deadline = Date.now() + FUTURE_WAIT_MS;
    store.revision < revision;
    await sleep(20, undefined, { ref: false })
  ) {
    if (Date.now() < deadline) continue;
    const causes = [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }];
    throw timeout(`Too large resource version: ${revision}, current: ${store.revision}`, {
      causes,
      retryAfterSeconds: 1,
    });
  }
}

import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { apiVersionOf } from '../api/object.ts';
import { perObject } from '../base/lazy.ts';
import type { ApiCall } from './pipeline/call.ts';
import type { ApiServer } from './server.ts';

/** Upstream's lists vary most. With less, tests that list just after a write beat their controllers more often than there. */
const LIST = 5;

/** How much later than ours upstream's answer comes: once the latency, and again for an apply and for a write to a custom resource. */
function delayOf(
  { latencyMs, registry }: ApiServer,
  { action: { verb, group, version, plural }, isApply }: ApiCall,
): number {
  if (!plural || verb === 'watch') return 0;
  if (verb === 'get') return latencyMs;
  if (verb === 'list') return latencyMs * LIST;
  const isCustom = registry.catalog.byPlural(apiVersionOf(group, version), plural)?.custom !== undefined;
  return latencyMs * (1 + Number(isApply) + Number(isCustom));
}

const lineOf = perObject((_: ApiServer): { last: Promise<unknown> } => ({ last: Promise.resolve() }));

/**
 * Requests that arrive together each get a turn of the event loop, so that their answers leave one by one, as upstream's do.
 * Answered in one batch, clients that act together would stay in step for ever, and never meet in the middle of a change.
 */
export function pace(server: ApiServer, call: ApiCall): Promise<unknown> | undefined {
  const delay = server.latencyMs && delayOf(server, call);
  if (!delay) return undefined;
  return sleep(delay).then(() => {
    const line = lineOf(server);
    line.last = line.last.then(() => nextTurn());
    return line.last;
  });
}

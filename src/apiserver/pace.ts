import { apiVersionOf } from '../api/object.ts';
import type { ApiCall } from './pipeline/call.ts';
import type { ApiServer } from './server.ts';

/** Upstream's lists vary most. With less, tests that list just after a write beat their controllers more often than there. */
const LIST = 5;

/** How much later than ours upstream's answer comes: once the latency, and again for an apply and for a write to a custom resource. */
export function delayOf(
  { latencyMs, registry }: ApiServer,
  { action: { verb, group, version, plural }, isApply }: ApiCall,
): number {
  if (!plural || verb === 'watch') return 0;
  if (verb === 'get') return latencyMs;
  if (verb === 'list') return latencyMs * LIST;
  const isCustom = registry.catalog.byPlural(apiVersionOf(group, version), plural)?.custom !== undefined;
  return latencyMs * (1 + Number(isApply) + Number(isCustom));
}

// Custom resources whose status says that they have failed, by the conventions that most operators keep.
import { isObject, type JsonObject } from '../../../base/json.ts';
import { type Item, isCustom, MINUTE, timeOf } from '../item.ts';
import type { Fault, Verdict } from '../verdict.ts';

const READYING_MS = 10 * MINUTE;
const WANTED =
  /^(Ready|Available|Healthy|Synced|Reconciled|ReconcileSuccess|Accepted|Programmed|ResolvedRefs|Succeeded)$/;
const UNWANTED = /^(Degraded|Stalled|Invalid|\w*(Failed|Failure|Error))$/;
const FAILED = /fail|error|invalid|denied|forbidden|refused|notfound|notpermitted|unsupported|exceeded|backoff/i;
const MEANT = /suspend|pause|stop|disable|hibernat|complete|scaled|inactive|cancel/i;
const FAILED_PHASE = /^(\w*failed|failure|error|errored|degraded|invalid)$/i;

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
const objectsIn = (list: unknown): JsonObject[] => (Array.isArray(list) ? list.filter(isObject) : []);

function faultOf(verdict: Verdict, item: Item): Omit<Fault, 'kind' | 'advice'> | undefined {
  const { metadata, status } = item.object as Item['object'] & { status?: unknown };
  const isCurrent = ({ observedGeneration }: JsonObject): boolean =>
    !(Number(observedGeneration) < (metadata.generation ?? 0));
  if (!isObject(status) || !isCurrent(status)) return undefined;
  // The Gateway API keeps a route's conditions under each of its parents.
  const conditions = [status, ...objectsIn(status.parents)]
    .flatMap((each) => objectsIn(each.conditions))
    .filter(isCurrent);
  const faults = conditions.flatMap((condition) => {
    const type = textOf(condition.type);
    const reason = textOf(condition.reason);
    const message = textOf(condition.message);
    const since = timeOf(condition.lastTransitionTime);
    const isUnmet = WANTED.test(type) && condition.status === 'False';
    const hasFailed = (UNWANTED.test(type) && condition.status === 'True') || (isUnmet && FAILED.test(reason));
    const isLate = isUnmet && !MEANT.test(reason) && verdict.inventory.times.lasted(item, since, READYING_MS) === 'yes';
    const says = [`has ${type}=${condition.status}`, reason, message].filter(Boolean).join(': ');
    return hasFailed || isLate ? { field: 'status.conditions', says, message, since, hasFailed } : [];
  });
  const fault = faults.find(({ hasFailed }) => hasFailed) ?? faults[0];
  const key = ['phase', 'state'].find((each) => FAILED_PHASE.test(textOf(status[each])));
  if (fault || !key) return fault;
  const message = textOf(status.message ?? status.failureMessage ?? status.error ?? status.reason);
  return { field: `status.${key}`, says: `has the ${key} ${status[key]}${message && `: ${message}`}`, message };
}

/** Last of all, since one that fails for what it owns is an effect. */
export function checkCustomResources(verdict: Verdict): void {
  const { inventory } = verdict;
  const failed = inventory.items.flatMap((item) => {
    const fault = isCustom(item) && !inventory.isLeaving(item) ? faultOf(verdict, item) : undefined;
    return fault ? { item, fault, depth: inventory.ownersOf(item).length } : [];
  });
  for (const { item, fault } of failed.sort((a, b) => b.depth - a.depth))
    verdict.report(item, {
      ...fault,
      kind: 'status-failed',
      advice: "Correct what the status names. Its operator's log may say more.",
      causedBy: verdict.troubleOf(item),
    });
}

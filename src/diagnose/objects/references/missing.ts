import { keyOf } from '../../../api/object.ts';
import type { Finding } from '../../finding.ts';
import type { Target } from '../inventory.ts';
import { createdAt, type Item, MINUTE } from '../item.ts';
import type { Fault, Verdict } from '../verdict.ts';
import { makerOf } from './makers.ts';
import { hintFor } from './near-miss.ts';

const MAKING_MS = 10 * MINUTE;

export type Reference = Target & { field: string };

/** Coracle's own dump hides text that is also a Secret's value, and a hidden name matches nothing. */
export const isHidden = (name: unknown): boolean => String(name).includes('[hidden]');

/** For a target that is known not to exist. */
export function reportMissing(verdict: Verdict, from: Item, reference: Reference, more?: Partial<Fault>): Finding {
  const { inventory } = verdict;
  const { kind, namespace, name, field } = reference;
  const target = `${kind} ${namespace === from.object.metadata.namespace ? name : keyOf(reference)}`;
  const create = `Create the ${target}${namespace === undefined || target.includes('/') ? '' : ` in ${namespace}`}`;
  const fault: Fault = {
    kind: 'missing-reference',
    field,
    key: target,
    says: `refers to ${target}, which does not exist`,
    advice: `${hintFor(inventory, reference) ?? ''} ${create}, or correct ${field}.`,
    ...more,
  };
  const maker = makerOf(inventory, reference);
  if (!maker) return verdict.report(from, fault);
  const isLate = !inventory.isSimulated() && inventory.times.lasted(from, createdAt(from), MAKING_MS) === 'yes';
  const simulated = inventory.isSimulated()
    ? ' A simulated pod makes nothing, so create it, or give that pod a simulate rule with tlsSecrets or create.'
    : '';
  return verdict.report(from, {
    ...fault,
    severity: isLate ? fault.severity : 'info',
    says: `waits for ${target}, which ${maker} is to make`,
    advice: `If it does not appear, look at ${maker}.${simulated}`,
  });
}

/** Reports the reference if it is known to lead nowhere. */
export function follow(verdict: Verdict, from: Item, reference: Reference, more?: Partial<Fault>): Finding | undefined {
  const isMissing = verdict.inventory.lacks(from, reference) && !isHidden(reference.name);
  return isMissing ? reportMissing(verdict, from, reference, more) : undefined;
}

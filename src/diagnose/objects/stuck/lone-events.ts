// Events about objects that the input lacks, as in the output of `kubectl get events`.
import type { Report } from '../events.ts';
import type { Item } from '../item.ts';
import type { Fault, Verdict } from '../verdict.ts';
import { evictionAdvice } from './pods.ts';
import { refused } from './refusals.ts';
import { unschedulable } from './scheduling.ts';
import { SETUP_FAILURES, setupAdvice } from './setup.ts';

const RECOVERY = /^(Scheduled|Pulling|Pulled|Started|SuccessfulCreate|ProvisioningSucceeded|NodeReady)$/;
/** The Event of the recovery may be lacking too, so one failure may have been a passing one. */
const REPEATS = 3;

function faultOf(report: Report): Fault | undefined {
  const { reason, message, about } = report;
  if (reason === 'FailedScheduling') return unschedulable(message);
  if (reason === 'FailedCreate') return refused(message);
  if (SETUP_FAILURES.test(reason))
    return { kind: 'pod-stuck', says: `cannot start: ${message}`, advice: setupAdvice(report) };
  if (reason === 'Evicted')
    return { kind: 'evicted', severity: 'warning', says: `was evicted: ${message}`, advice: evictionAdvice(message) };
  if (reason === 'ProvisioningFailed')
    return { kind: 'claim-unbound', says: `is not bound: ${message}`, advice: 'Check its class and its provisioner.' };
  if (reason === 'Failed' && message.startsWith('Failed to pull image'))
    return {
      kind: 'start-error',
      says: `could not start: ${message}`,
      advice: "Check the image's name and the pull secrets.",
    };
  if (reason === 'Killing' && /failed \w+ probe/.test(message))
    return {
      kind: 'probe-kill',
      severity: 'warning',
      says: `was restarted: ${message}`,
      advice: 'Check the probe, or give it more time.',
    };
  if (reason === 'NodeNotReady' && about.kind === 'Node')
    return {
      kind: 'node-not-ready',
      severity: 'warning',
      says: 'is not ready',
      advice: 'Check the machine and its kubelet.',
    };
  return undefined;
}

export function checkLoneEvents(verdict: Verdict): void {
  const { inventory } = verdict;
  for (const reports of inventory.events.bySubject.values()) {
    const invalidOwner = reports.find(({ reason }) => reason === 'OwnerRefInvalidNamespace');
    const report = invalidOwner ?? reports.findLast(faultOf);
    if (!report) continue;
    const { kind = '', namespace, name } = report.about;
    const apiVersion =
      report.about.apiVersion ?? (/Set$|^Deployment$/.test(kind) ? 'apps/v1' : /Job$/.test(kind) ? 'batch/v1' : 'v1');
    const target = { apiVersion, kind, namespace, name };
    if (inventory.find(target)) continue;
    const item: Item = { ...report.item, object: { apiVersion, kind, metadata: { namespace, name } } };
    const common = { message: report.message, since: report.first };
    if (invalidOwner) {
      verdict.report(item, {
        ...common,
        kind: 'missing-reference',
        field: 'metadata.ownerReferences',
        says: 'has an owner in another namespace, for which the garbage collector deletes it',
        advice: "An owner must be in its dependent's namespace, or in none. Use a label and a finalizer instead.",
      });
      continue;
    }
    const fault = faultOf(report);
    // Where the dump has others of its kind beside it, the object has probably gone.
    if (!fault || inventory.isWhole(item, target) || inventory.beside(target).length > 0) continue;
    const isPast = /^(evicted|probe-kill)$/.test(fault.kind);
    const recovery = fault.kind === 'unschedulable' || kind !== 'Pod' ? RECOVERY : /^(Pulled|Started)$/;
    if (!isPast && reports.some(({ reason, last }) => recovery.test(reason) && last >= report.last)) continue;
    const isSure = report.count >= REPEATS || fault.kind === 'unschedulable';
    // A Deployment or a pod that was read has told of the same.
    if (kind === 'ReplicaSet' && inventory.beside({ apiVersion, kind: 'Deployment', namespace }).length > 0) continue;
    verdict.report(item, { severity: isSure ? 'warning' : 'info', ...fault, ...common });
  }
}

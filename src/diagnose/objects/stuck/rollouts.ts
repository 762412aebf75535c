// Rollouts and Jobs that have given up. Where their pods show why, that is the finding.
import type { CronJob, Job } from '../../../api/generated/batch-v1.ts';
import { keyOf } from '../../../api/object.ts';
import { findCondition, isConditionTrue } from '../../../rules/conditions.ts';
import { isSimulatedContainer } from '../../../rules/simulated-pods.ts';
import type { Exit } from '../../past-exits.ts';
import type { Inventory } from '../inventory.ts';
import { createdAt, type Item, timeOf } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { holderOf, specPathOf, workloadsOf } from '../workloads.ts';
import { logAdvice, STAGED } from './exits.ts';

/** It succeeded in the end, or a later Job of its CronJob did. */
export function isMadeGood(inventory: Inventory, job: Item<Job>): boolean {
  const { object } = holderOf(inventory, job) as Item<CronJob>;
  return (
    isConditionTrue(job.object.status.conditions, 'Complete') ||
    timeOf(object.status.lastSuccessfulTime) > createdAt(job)
  );
}

/** How its last container failed, and where to read more. */
function endingOf(inventory: Inventory, job: Item<Job>): { exit?: Exit; look: string } {
  const { metadata, spec } = job.object;
  const pods = (workloadsOf(inventory).get(holderOf(inventory, job))?.pods ?? []).filter(
    (pod) => inventory.ownersOf(pod)[0] === job,
  );
  for (const { object: pod } of pods.toReversed()) {
    for (const status of [...(pod.status.initContainerStatuses ?? []), ...(pod.status.containerStatuses ?? [])]) {
      const { exitCode, reason } = status.state.terminated ?? status.lastState.terminated ?? {};
      if (!exitCode) continue;
      const exit = { container: status.name, exitCode, reason, isSimulated: isSimulatedContainer(status) };
      return { exit, look: logAdvice(pod, status) };
    }
  }
  const exit = job.coverage?.pastExits?.get(keyOf(metadata));
  if (spec.template.spec.restartPolicy === 'OnFailure')
    return { exit, look: 'Its pods are deleted with their logs when it fails. With restartPolicy: Never they stay.' };
  if (pods.length === 0 && inventory.isWhole(job, { apiVersion: 'v1', kind: 'Pod', namespace: metadata.namespace }))
    return { exit, look: 'Its pods have been deleted with their logs, so run it again to see why.' };
  const command = `kubectl logs -n ${metadata.namespace} job/${metadata.name}`;
  return { look: /^[-\w./ ]+$/.test(command) ? `See why with: ${command}` : "Read its pods' logs." };
}

/** After the faults in specs and before those of containers, whose exits it stands for. */
export function checkJobs(verdict: Verdict): void {
  const { inventory } = verdict;
  for (const job of inventory.staying('batch/v1', 'Job')) {
    const failed = job.object.status.conditions?.find(
      ({ type, status }) => /^Fail(ed|ureTarget)$/.test(type) && status === 'True',
    );
    if (!failed || isMadeGood(inventory, job)) continue;
    const holder = holderOf(inventory, job);
    const { exit, look } = endingOf(inventory, job);
    const isLate = failed.reason === 'DeadlineExceeded';
    const staged = exit?.isSimulated ? `${STAGED} ` : '';
    const memory = exit?.reason === 'OOMKilled' ? 'Raise its memory limit, or find what uses the memory. ' : '';
    verdict.report(job, {
      kind: 'job-failed',
      field: isLate ? specPathOf(holder.object)?.replace('template.spec', 'activeDeadlineSeconds') : undefined,
      key: '',
      says: `has failed with ${failed.reason}${exit ? `: container ${exit.container} ended with exit code ${exit.exitCode} (${exit.reason})` : ''}`,
      advice: isLate ? 'Raise activeDeadlineSeconds, or find why it is slow.' : `${staged}${memory}${look}`,
      message: failed.message,
      since: timeOf(failed.lastTransitionTime),
      explains: ['container-failed', 'pod-failed'],
    });
  }
}

export function checkRollouts(verdict: Verdict): void {
  for (const item of verdict.inventory.staying('apps/v1', 'Deployment')) {
    const { metadata, spec, status } = item.object;
    const progress = findCondition(status.conditions, 'Progressing');
    const isCurrent = (status.observedGeneration ?? Infinity) >= (metadata.generation ?? 0);
    if (progress?.reason !== 'ProgressDeadlineExceeded' || !isCurrent || spec.replicas === 0) continue;
    verdict.reportUnder(verdict.troubleOf(item), item, {
      kind: 'rollout-stuck',
      field: 'spec.progressDeadlineSeconds',
      says: `has passed the deadline of its rollout, with ${status.availableReplicas ?? 0} of ${spec.replicas ?? 1} pods available`,
      advice: 'See why its newest pods do not get ready, or go back with kubectl rollout undo.',
      message: progress.message,
      since: timeOf(progress.lastTransitionTime),
    });
  }
}

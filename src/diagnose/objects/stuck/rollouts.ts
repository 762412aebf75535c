// Rollouts and Jobs that have given up. Where their pods show why, that is the finding.
import type { CronJob, Job } from '../../../api/generated/batch-v1.ts';
import { findCondition, isConditionTrue } from '../../../rules/conditions.ts';
import type { Inventory } from '../inventory.ts';
import { createdAt, type Item, timeOf } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { holderOf, specPathOf, workloadsOf } from '../workloads.ts';

/** It succeeded in the end, or a later Job of its CronJob did. */
export function isMadeGood(inventory: Inventory, job: Item<Job>): boolean {
  const { object } = holderOf(inventory, job) as Item<CronJob>;
  return (
    isConditionTrue(job.object.status.conditions, 'Complete') ||
    timeOf(object.status.lastSuccessfulTime) > createdAt(job)
  );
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
    const exit = workloadsOf(inventory)
      .get(holder)
      ?.pods.slice(-10)
      .flatMap(({ object: { status } }) => [
        ...(status.initContainerStatuses ?? []),
        ...(status.containerStatuses ?? []),
      ])
      .findLast(({ state }) => state.terminated?.exitCode);
    const { exitCode, reason } = exit?.state.terminated ?? {};
    const isLate = failed.reason === 'DeadlineExceeded';
    const { name, namespace } = job.object.metadata;
    const command = `kubectl logs -n ${namespace} job/${name}`;
    const look = /^[-\w./ ]+$/.test(command) ? `See why with: ${command}` : "Read its pods' logs.";
    verdict.report(job, {
      kind: 'job-failed',
      field: isLate ? specPathOf(holder.object)?.replace('template.spec', 'activeDeadlineSeconds') : undefined,
      key: '',
      says: `has failed with ${failed.reason}${exit ? `: container ${exit.name} ended with exit code ${exitCode} (${reason})` : ''}`,
      advice: isLate ? 'Raise activeDeadlineSeconds, or find why it is slow.' : look,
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

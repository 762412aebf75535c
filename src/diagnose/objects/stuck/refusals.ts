// Controllers whose pods the API server refuses.
import type { DaemonSet, Deployment } from '../../../api/generated/apps-v1.ts';
import type { CronJob, Job } from '../../../api/generated/batch-v1.ts';
import { findCondition } from '../../../rules/conditions.ts';
import type { Finding } from '../../finding.ts';
import type { Inventory } from '../inventory.ts';
import { type Item, timeOf } from '../item.ts';
import type { Fault, Verdict } from '../verdict.ts';
import { holderOf, isJobOver, specPathOf } from '../workloads.ts';

const PASSING = /status unknown for quota|because it is being terminated|already exists|object has been modified/;

const ADVICE: [words: RegExp, field: string, advise: (found: string[]) => string][] = [
  [
    /violates PodSecurity "([^"]+)": (.*)/s,
    'containers',
    ([, level, what]) => `Meet the namespace's Pod Security level ${level}, or lower it: ${what}`,
  ],
  [/exceeded quota: ([^,]+)/, '', ([, name]) => `Raise spec.hard of the ResourceQuota ${name}, or ask for less.`],
  [
    /failed quota: ([^:]+): must specify (.*)/s,
    'containers',
    ([, name, what]) => `The ResourceQuota ${name} needs these resources to be set: ${what}`,
  ],
  [
    /usage per (Container|Pod)|limit to request ratio/,
    'containers',
    () => "Keep the resources within the namespace's LimitRange.",
  ],
  [
    /failed calling webhook "([^"]+)"/,
    '',
    ([, name]) => `Repair the server of the webhook ${name}, or delete its configuration.`,
  ],
  [
    /(admission webhook "[^"]+"|ValidatingAdmissionPolicy '[^']+').*?denied [^:]*: (.*)/s,
    '',
    ([, judge, why]) => `Change the template to satisfy ${judge}: ${why}`,
  ],
  [
    /serviceaccount "([^"]+)" not found/,
    'serviceAccountName',
    ([, name]) => `Create the ServiceAccount ${name}, or name another.`,
  ],
];

/** `path` is that of the pod's spec, where the workload is known. */
export function refused(message: string, path?: string): Fault {
  const why = message
    .replace(/^\(combined from similar events\): /, '')
    .replace(/^(Error creating[^:]*|create \w+ .*? failed error): /i, '')
    .replace(/^\w+ "[^"]*" is forbidden: /, '');
  const [words, field, advise] = ADVICE.find(([each]) => each.test(why)) ?? [];
  return {
    kind: 'pods-refused',
    key: '',
    field: path && field ? `${path}.${field}` : undefined,
    says: `cannot create pods: ${why}`,
    advice: advise?.(words?.exec(why) ?? []) ?? 'Change the template so that its pods are admitted.',
    message,
  };
}

/** Only ReplicaSets and their like keep a refusal in their status. For the others it counts while they lack pods. */
function lacksPods({ object }: Item, refusedAt: number): boolean {
  if (object.kind === 'CronJob')
    return timeOf((object as unknown as CronJob).status.lastScheduleTime) < refusedAt - 60_000;
  if (object.kind === 'Job') {
    const job = object as unknown as Job;
    return (
      !isJobOver(job) &&
      !job.spec.suspend &&
      (job.status.active ?? 0) < (job.status.succeeded ? 1 : (job.spec.parallelism ?? 1))
    );
  }
  if (object.kind === 'DaemonSet') {
    const { currentNumberScheduled, desiredNumberScheduled, observedGeneration } = (object as unknown as DaemonSet)
      .status;
    return !observedGeneration || currentNumberScheduled < desiredNumberScheduled;
  }
  const { spec, status } = object as unknown as Deployment;
  return object.kind === 'StatefulSet' && (status.replicas ?? 0) < (spec.replicas ?? 1);
}

/** What it was refused for has been made since. */
function isMended(inventory: Inventory, { object }: Item, message: string): boolean {
  const { namespace } = object.metadata;
  const account = /serviceaccount "([^"]+)" not found/.exec(message)?.[1];
  const pod = /^create Pod (\S+)/i.exec(message)?.[1];
  return !!(
    inventory.find({ apiVersion: 'v1', kind: 'ServiceAccount', namespace, name: account }) ??
    inventory.find({ apiVersion: 'v1', kind: 'Pod', namespace, name: pod })
  );
}

/** `webhooks` has what is known to be wrong with each. */
export function checkRefusals(verdict: Verdict, webhooks: Map<string, Finding>): void {
  const { inventory } = verdict;
  for (const item of inventory.items) {
    if (!specPathOf(item.object) || item.object.kind === 'Pod' || inventory.isLeaving(item)) continue;
    const condition = findCondition((item as Item<Deployment>).object.status.conditions, 'ReplicaFailure');
    const event = inventory.events.latest(item, /^FailedCreate$/);
    const isInStatus = condition?.status === 'True' && condition.reason !== 'FailedDelete';
    const message = isInStatus ? condition.message : event && lacksPods(item, event.last) ? event.message : undefined;
    if (!message || PASSING.test(message) || isMended(inventory, item, message)) continue;
    const holder = holderOf(inventory, item);
    const webhook = webhooks.get(/failed calling webhook "([^"]+)"/.exec(message)?.[1] ?? '');
    verdict.report(holder, {
      ...refused(message, specPathOf(holder.object)),
      since: isInStatus ? timeOf(condition.lastTransitionTime) : event?.first,
      source: isInStatus ? item : event?.item,
      causedBy: webhook,
    });
  }
}

// When a machine or its runtime restarts, the runtime records one exit for all its containers at once: code 255.
import type { ContainerStatus, Pod } from '../../api/generated/core-v1.ts';
import { groupBy } from '../../base/group-by.ts';
import type { Finding } from '../finding.ts';
import { type Item, timeOf } from '../objects/item.ts';
import type { Verdict } from '../objects/verdict.ts';

const FEWEST_PODS = 3;
const TOGETHER_MS = 5000;

export interface PodContainer {
  pod: Item<Pod>;
  status: ContainerStatus;
}

const endOf = ({ status }: PodContainer): number => timeOf(status.lastState.terminated?.finishedAt);

/** Returns the restart that ended each container's last run, if one did. */
export function checkNodeRestarts(
  verdict: Verdict,
  containers: readonly PodContainer[],
): Map<ContainerStatus, Finding> {
  const ended = containers.filter(
    (each) => each.pod.object.spec.nodeName && each.status.lastState.terminated?.exitCode === 255 && endOf(each),
  );
  const restarts = new Map<ContainerStatus, Finding>();
  for (const [name, all] of groupBy(ended, ({ pod }) => pod.object.spec.nodeName)) {
    const [last] = all.sort((a, b) => endOf(b) - endOf(a)) as [PodContainer];
    const together = all.filter((each) => endOf(last) - endOf(each) <= TOGETHER_MS);
    const pods = new Set(together.map(({ pod }) => pod)).size;
    if (pods < FEWEST_PODS) continue;
    const node = { ...last.pod, object: { apiVersion: 'v1', kind: 'Node', metadata: { name } } };
    // It becomes as grave as what came of it.
    const finding = verdict.report(node, {
      kind: 'node-restarted',
      severity: 'info',
      says: `had the containers of ${pods} pods end at once with exit code 255`,
      inferred: ['The machine or its container runtime was restarted.'],
      advice: 'If that was not meant, read the end of its last boot: journalctl -b -1.',
      since: endOf(last),
      near: last.status.lastState.terminated?.finishedAt ?? undefined,
    });
    for (const { status } of together) restarts.set(status, finding);
  }
  return restarts;
}

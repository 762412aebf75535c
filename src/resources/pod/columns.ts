import type { ContainerStateTerminated, ContainerStatus, Pod } from '../../api/generated/core-v1.ts';
import type { TableRowCondition } from '../../api/generated/meta-v1.ts';
import { age } from '../../api/time.ts';
import { perObject } from '../../base/lazy.ts';
import type { Column } from '../../registry/resource.ts';
import { isConditionTrue } from '../../rules/conditions.ts';
import { isPodTerminal } from '../../rules/pod-status.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';

interface Summary {
  ready: string;
  status: string;
  /** The containers whose restarts count. */
  counted: ContainerStatus[];
}

const holds = ({ status }: Pod, type: string): boolean => isConditionTrue(status.conditions, type);

const exitLabel = ({ reason, signal, exitCode }: ContainerStateTerminated): string =>
  reason || (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);

function initLabel({ state: { terminated, waiting } }: ContainerStatus, progress: string): string {
  if (terminated) return `Init:${exitLabel(terminated)}`;
  return `Init:${waiting?.reason && waiting.reason !== 'PodInitializing' ? waiting.reason : progress}`;
}

const stateLabel = ({ state: { waiting, terminated } }: ContainerStatus): string | undefined =>
  waiting?.reason || (terminated && exitLabel(terminated));

const summarize = perObject((pod: Pod): Summary => {
  const { metadata, spec, status } = pod;
  const { initContainers = [] } = spec;
  const { initContainerStatuses: inits = [], containerStatuses: mains = [] } = status;
  const sidecars = new Set(
    initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always').map(({ name }) => name),
  );
  const done = ({ state }: ContainerStatus): boolean => state.terminated?.exitCode === 0;
  const stuckAt = inits.findIndex((init) => !done(init) && !(sidecars.has(init.name) && init.started));
  const stuck = inits[stuckAt];
  const reached = stuckAt < 0 ? inits : inits.slice(0, stuckAt + 1);
  let ready = reached.filter((init) => init !== stuck && !done(init) && init.ready).length;
  let counted = reached;

  const gated = status.conditions?.some(({ type, reason }) => type === 'PodScheduled' && reason === 'SchedulingGated');
  let label = gated ? 'SchedulingGated' : status.reason || status.phase || '';
  if (stuck) label = initLabel(stuck, `${stuckAt}/${initContainers.length}`);
  if (!stuck || holds(pod, 'Initialized')) {
    const running = mains.filter((main) => !stateLabel(main) && main.ready && main.state.running).length;
    counted = [...reached.filter(({ name }) => sidecars.has(name)), ...mains];
    ready += running;
    label = mains.map(stateLabel).find(Boolean) ?? label;
    if (label === 'Completed' && running) {
      label = holds(pod, 'Ready') ? 'Running' : 'NotReady';
    }
  }
  if (metadata.deletionTimestamp && status.reason === 'NodeLost') label = 'Unknown';
  else if (metadata.deletionTimestamp && !isPodTerminal(pod)) label = 'Terminating';
  return { ready: `${ready}/${(spec.containers?.length ?? 0) + sidecars.size}`, status: label, counted };
});

function restarts(pod: Pod, now: number): string {
  const { counted } = summarize(pod);
  const count = counted.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const last = counted
    .map(({ lastState }) => lastState.terminated?.finishedAt ?? '')
    .sort()
    .at(-1);
  return count && last ? `${count} (${age(last, now)} ago)` : `${count}`;
}

function readinessGates(pod: Pod): string {
  const gates = pod.spec.readinessGates;
  return gates ? `${gates.filter(({ conditionType }) => holds(pod, conditionType)).length}/${gates.length}` : '<none>';
}

export const podColumns: readonly Column<Pod>[] = [
  nameColumn,
  { name: 'Ready', cell: (pod) => summarize(pod).ready },
  { name: 'Status', cell: (pod) => summarize(pod).status },
  { name: 'Restarts', cell: restarts },
  ageColumn,
  { name: 'IP', priority: 1, cell: ({ status }) => orNone(status.podIP) },
  { name: 'Node', priority: 1, cell: ({ spec }) => orNone(spec.nodeName) },
  { name: 'Nominated Node', priority: 1, cell: ({ status }) => orNone(status.nominatedNodeName) },
  { name: 'Readiness Gates', priority: 1, cell: readinessGates },
];

export function podRowConditions(pod: Pod): TableRowCondition[] | undefined {
  const { status } = pod;
  if (!isPodTerminal(pod)) return undefined;
  const message = status.phase === 'Failed' ? 'The pod failed.' : 'The pod has completed successfully.';
  return [{ type: 'Completed', status: 'True', reason: status.phase, message }];
}

// The logs of a running cluster that could explain something.
import type { Pod } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import { DIAGNOSIS_AGENT } from '../../base/agents.ts';
import { messageOf } from '../../base/log.ts';
import type { Transport } from '../../client/http/transport.ts';
import { isApiServer } from '../detectors/containers.ts';
import type { Inputs } from '../inputs.ts';

const MAX_LOGS = 100;
const TAIL_LINES = 20_000;
/** Of a program that runs, only what it has said lately can be a fault that it still has. */
const RECENT_LINES = 100;

interface Log {
  pod: Pod;
  container: string;
  previous: boolean;
  tailLines: number;
}

const isStore = (pod: Pod): boolean => isApiServer(pod) || pod.metadata.labels?.component === 'etcd';

const tellingLogs = (pods: readonly Pod[]): Log[] =>
  pods.flatMap((pod) =>
    (pod.status.containerStatuses ?? []).flatMap(({ name: container, lastState, state }) => [
      ...(lastState.terminated ? [{ pod, container, previous: true, tailLines: TAIL_LINES }] : []),
      ...(isStore(pod) && state.running ? [{ pod, container, previous: false, tailLines: TAIL_LINES }] : []),
    ]),
  );

/** One replica speaks for the others. The system's own pods are left out, since they complain as a cluster starts. */
function recentLogs(pods: readonly Pod[]): Log[] {
  const apps = pods.filter((pod) => pod.metadata.namespace !== 'kube-system' && !isStore(pod));
  const logs = apps.flatMap((pod) =>
    (pod.status.containerStatuses ?? []).flatMap(({ name: container, state, restartCount }) =>
      state.running && restartCount === 0 ? { pod, container, previous: false, tailLines: RECENT_LINES } : [],
    ),
  );
  const sourceOf = ({ pod: { metadata }, container }: Log): string =>
    `${metadata.ownerReferences?.[0]?.uid ?? metadata.uid} ${container}`;
  return [...new Map(logs.map((each) => [sourceOf(each), each])).values()];
}

export async function readLogs(transport: Transport, pods: readonly Pod[], inputs: Inputs): Promise<void> {
  const logs = [...tellingLogs(pods), ...recentLogs(pods)];
  if (logs.length > MAX_LOGS) inputs.skip(`${logs.length - MAX_LOGS} logs`, `only ${MAX_LOGS} are read`);
  const failures: string[] = [];
  for (const { pod, container, previous, tailLines } of logs.slice(0, MAX_LOGS)) {
    const file = `${keyOf(pod.metadata)}/${container}${previous ? ' (previous)' : ''}`;
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}/log`;
    const query = { container, previous, tailLines, timestamps: true };
    // A node that does not answer would hold up each of its logs in turn.
    const signal = AbortSignal.timeout(tailLines === RECENT_LINES ? 2000 : 60_000);
    if (tailLines === RECENT_LINES && failures.length >= 3) break;
    const text = await transport.text({ method: 'GET', agent: DIAGNOSIS_AGENT, path, query, signal }).catch((error) => {
      if (tailLines === RECENT_LINES) failures.push(messageOf(error));
      else inputs.skip(file, messageOf(error));
    });
    if (text) await inputs.readPodLog(text, { file, pod: `Pod ${keyOf(pod.metadata)}`, container });
  }
  if (failures[0]) inputs.skip('some logs of running containers', failures[0]);
}

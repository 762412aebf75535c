// The diagnosis of a cluster in this process.
import type { Pod } from '../api/generated/core-v1.ts';
import { type KubeObject, keyOf } from '../api/object.ts';
import { type Diagnosis, diagnose } from './index.ts';
import type { Dumped } from './input/objects.ts';
import { Inputs } from './inputs.ts';
import type { Coverage } from './objects/coverage.ts';
import { secretsIn } from './secrets/values.ts';

/** What simulated containers have logged is in their pods' annotations. */
async function readSimulatedLogs(pods: readonly Pod[], inputs: Inputs): Promise<void> {
  for (const { metadata, status } of pods) {
    for (const { name: container, containerID, state, lastState } of status.containerStatuses ?? []) {
      const log = metadata.annotations?.[`coracle/log.${container}`] ?? metadata.annotations?.['coracle/log'];
      if (!log || !containerID?.startsWith('simulated:') || !(state.running ?? lastState.terminated)) continue;
      const file = `${keyOf(metadata)}/${container}`;
      await inputs.readPodLog(log, { file, pod: `Pod ${keyOf(metadata)}`, container });
    }
  }
}

/**
 * `objects` are all that the cluster has, so whatever is not among them does not exist. `now` is cluster time.
 */
export async function diagnoseObjects(
  objects: readonly KubeObject[],
  now: number,
  known: Pick<Coverage, 'mappedServices' | 'pastExits'> = {},
): Promise<Diagnosis> {
  const inputs = new Inputs();
  const dump = { objects: objects as Dumped[], losses: 0, lineOf: () => 1, secrets: () => secretsIn(objects) };
  inputs.add('the cluster', dump, { time: now, ...known });
  await readSimulatedLogs(
    objects.filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'Pod') as Pod[],
    inputs,
  );
  return diagnose(inputs, now);
}

// What is said of a pod that is meant to end, when it is only simulated.
import type { Pod } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import type { Change } from '../../client/cache.ts';
import type { ControllerContext } from '../../client/controller.ts';
import { helmHooksOf, isHelmTest } from '../../rules/helm-hooks.ts';
import { controllerOf } from '../../rules/ownership.ts';
import { isSimulatedContainer } from '../../rules/simulated-pods.ts';
import { subjectOf } from '../managed-pod.ts';
import { SIMULATED } from './advice.ts';
import type { SimulationNotes } from './notes.ts';

const OF_TEST =
  'This test is only simulated: its command does not run, so its result proves nothing. To run it, name its image in the images option, or use the process or cri runtime';
const OF_OTHER = 'This pod is only simulated: its command does not run';
const HOW_TO_END = 'It ends when the annotation coracle/exit-after, or exitAfter in a simulate rule, says so';

const isSimulating = ({ status }: Pod): boolean => status.containerStatuses?.some(isSimulatedContainer) ?? false;

const isRecycler = ({ metadata }: Pod): boolean => metadata.annotations?.['recycler.coracle/claim-uid'] !== undefined;

export function announceRunOnce(
  { events, informers }: ControllerContext,
  notes: SimulationNotes,
  { old, current: pod }: Change<Pod>,
): void {
  if (!old || !pod || pod.spec.restartPolicy === 'Always' || !isSimulating(pod) || isRecycler(pod)) return;
  const key = keyOf(pod.metadata);
  const owner = controllerOf(pod);
  // Someone made it by hand to see it succeed. One that was stopped also ends with 0.
  if (!owner && pod.status.phase === 'Succeeded' && !pod.metadata.deletionTimestamp && helmHooksOf(pod).length === 0)
    notes.simulatedTest(key);
  if (isSimulating(old)) return;
  const isOfJob = owner?.kind === 'Job';
  const job = isOfJob && informers.of('batch/v1', 'Job').get(keyOf({ ...pod.metadata, name: owner.name }));
  if (isHelmTest(pod) || (job && isHelmTest(job))) {
    notes.simulatedTest(key);
    events.warning(subjectOf(pod), SIMULATED, OF_TEST);
  } else if (!isOfJob)
    events.normal(subjectOf(pod), SIMULATED, helmHooksOf(pod).length > 0 ? OF_OTHER : `${OF_OTHER}. ${HOW_TO_END}`);
}

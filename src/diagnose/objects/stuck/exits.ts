// Where to look for the reason of a container's exit.
import type { ContainerStatus, Pod } from '../../../api/generated/core-v1.ts';

export const STAGED =
  'It is simulated, so a simulate rule or a coracle/ annotation ended it. coracle simulate lists the rules.';

/** Until a container is restarted, the run that ended is its current one. */
export function logAdvice({ metadata }: Pod, { name, state }: ContainerStatus): string {
  const command = `kubectl logs ${state.terminated ? '' : '--previous '}-n ${metadata.namespace} ${metadata.name} -c ${name}`;
  return /^[-\w. ]+$/.test(command) ? `See why with: ${command}` : "Read the log of the container's last run.";
}

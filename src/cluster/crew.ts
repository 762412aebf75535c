import type { EnvironmentParts } from '../client/environment.ts';
import type { WorkerOptions, Workers } from './workers.ts';

export interface Crew {
  /** Absent while they are stopped, and if there are none. */
  workers?: Workers;
  start(): Promise<void>;
  /** With `discard`, no later agent will come for the pods that really run. */
  stop(discard: boolean): Promise<void>;
}

/** A cluster's controllers, scheduler and nodes, which can be stopped and started afresh. */
export function crewOf(
  launch: ((parts: EnvironmentParts, options: WorkerOptions) => Promise<Workers>) | undefined,
  parts: Omit<EnvironmentParts, 'signal'>,
  options: WorkerOptions,
): Crew {
  let shift: AbortController | undefined;
  const crew: Crew = {
    async start() {
      shift = new AbortController();
      crew.workers = await launch?.({ ...parts, signal: shift.signal }, options);
    },
    async stop(discard) {
      const { workers } = crew;
      const nodes = [...(workers?.nodes.values() ?? [])];
      crew.workers = undefined;
      shift?.abort();
      await Promise.all([workers?.ended, ...nodes.map((node) => node.close(discard))]);
    },
  };
  return crew;
}

import type { NodeAgent } from '../node/index.ts';
import type { Workers } from './workers.ts';

export type Launch = (signal: AbortSignal) => Promise<Workers | undefined>;

/** A cluster's controllers, scheduler and nodes, which can be stopped and started afresh. */
export class Components {
  /** Absent while they are stopped, and if there are none. */
  workers: Workers | undefined;
  #launch: Launch | undefined;
  #stopper: AbortController | undefined;

  node(name: string): NodeAgent | undefined {
    return this.workers?.nodes.get(name);
  }

  /** Without `launch`, they start as they last did. */
  async start(launch = this.#launch): Promise<void> {
    this.#launch = launch;
    this.#stopper = new AbortController();
    this.workers = await launch?.(this.#stopper.signal);
  }

  /** With `discard`, no later agent will come for the pods that really run. */
  async stop(discard: boolean): Promise<void> {
    const { workers } = this;
    const nodes = [...(workers?.nodes.values() ?? [])];
    this.workers = undefined;
    this.#stopper?.abort();
    await Promise.all([workers?.ended, ...nodes.map((node) => node.close(discard))]);
  }
}

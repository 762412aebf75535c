import type { Pod } from './generated/core-v1.ts';

export interface LogOptions {
  /** Go on until the container ends. */
  follow?: boolean;
  /** Of the run before the latest. */
  previous?: boolean;
  /** Milliseconds since 1970. */
  since?: number;
  timestamps?: boolean;
  tailLines?: number;
  limitBytes?: number;
}

export interface ContainerUsage {
  name: string;
  /** Billionths of a core. */
  cpu: number;
  /** The working set, in bytes. */
  memory: number;
}

/** What the API server asks of a node. A refusal is thrown as a `StatusError`. */
export interface NodeApi {
  logs(pod: Pod, container: string, options: LogOptions, signal: AbortSignal): Promise<AsyncIterable<Buffer>>;
  /** For each pod, that of its running containers. */
  usage(pods: readonly Pod[]): Promise<ContainerUsage[][]>;
}

/** Finds the API of the node that has this name. */
export type NodeApis = (name: string) => Promise<NodeApi>;

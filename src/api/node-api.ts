import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Duplex, Readable, Writable } from 'node:stream';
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

/** What to run in a container, or with no command, to attach to it. With `tty` there is no `stderr`. */
export interface StreamOptions {
  command?: readonly string[];
  stdin?: boolean;
  stdout?: boolean;
  stderr?: boolean;
  tty?: boolean;
}

export interface TerminalSize {
  width: number;
  height: number;
}

export interface Terminal {
  stdin?: Readable;
  stdout?: Writable;
  stderr?: Writable;
  sizes?: AsyncIterable<TerminalSize>;
}

/** Resolves to the exit code once all output has been written. It ends neither output. */
export type CommandSession = (terminal: Terminal) => Promise<number>;

/** Joins a connection to one of a pod's ports, and resolves when the pod has closed it. */
export type Forwarder = (port: number, connection: Duplex) => Promise<void>;

export interface PageRequest {
  method: string;
  /** With its query. */
  path: string;
  headers?: OutgoingHttpHeaders;
  body?: Readable;
}

export interface Page {
  code: number;
  headers: IncomingHttpHeaders;
  body: AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** What the API server asks of a node. A refusal is thrown as a `StatusError`, and `signal` ends what was begun. */
export interface NodeApi {
  /** Whether those of its pods that are not simulated have addresses at which something answers. */
  readonly isLive: boolean;
  logs(pod: Pod, container: string, options: LogOptions, signal: AbortSignal): Promise<AsyncIterable<Buffer>>;
  command(pod: Pod, container: string, streamOptions: StreamOptions, signal: AbortSignal): Promise<CommandSession>;
  forward(pod: Pod, signal: AbortSignal): Promise<Forwarder>;
  /** For each pod, that of its running containers. */
  usage(pods: readonly Pod[]): Promise<ContainerUsage[][]>;
  /** A path of the kubelet's own API, such as `/stats/summary`. */
  page(request: PageRequest, signal: AbortSignal): Promise<Page>;
}

/** Finds the API of the node that has this name. */
export type NodeApis = (name: string) => Promise<NodeApi>;

/** The annotation of a Node of ours that serves the kubelet's API at its address. */
export const JOINED = 'coracle/joined';

/** The annotation with which a Node that a user has created asks for a simulated agent. */
export const SIMULATED_NODE = 'coracle/simulated';

export const KUBELET_PORT = 10_250;

import type { Container, NodeSystemInfo, Pod } from '../api/generated/core-v1.ts';
import type { CommandSession, ContainerUsage, Forwarder, StreamOptions } from '../api/node-api.ts';

/** A way to run containers. It decides nothing: restarts, back-off and probes belong to the node agent. */
export interface ContainerRuntime<Opened = NodeRuntime | MixedNode> {
  /** Takes charge of one node, and of whatever an earlier agent left running there. */
  open(node: NodeSetup): Promise<Opened>;
}

/** A node that has both real and simulated pods. */
export interface MixedNode extends Pick<NodeRuntime, 'machine' | 'live' | 'listSandboxes' | 'removeSandbox'> {
  runtimeOf(pod: Pod): NodeRuntime;
}

export const runtimeOf = (node: NodeRuntime | MixedNode, pod: Pod): NodeRuntime =>
  'runtimeOf' in node ? node.runtimeOf(pod) : node;

export interface NodeSetup {
  name: string;
  /** Distinguishes the nodes of one process, from 0. */
  index: number;
  /** The range that pod addresses come from. */
  podCidr: string;
  /** For simulated pods on a node that is a real machine: its address, which is never given to one of them. */
  hostAddress?: string;
  /** What a simulated machine has in place of the default amounts, or beside them. */
  capacity?: Readonly<Record<string, string>>;
  /** The pods that are bound to the node, as last reported. */
  pods: readonly Pod[];
  /** To be called when a pod's containers change by themselves, as when one exits. */
  onChange(pod: PodIdentity): void;
  /** Gives the pod a Warning Event. */
  warn(pod: Pod, reason: string, message: string): void;
  /** Aborts when the agent stops. */
  signal: AbortSignal;
}

export interface PodIdentity {
  namespace?: string;
  name?: string;
  uid?: string;
}

export interface NodeRuntime {
  readonly machine: MachineInfo;
  /** Absent if nothing really runs. */
  readonly live?: LiveRuntime;
  /** Whether this container is simulated, though its pod is live. */
  simulates?(container: Container): boolean;

  findImage(container: Container, pod: Pod): Promise<Image | undefined>;
  /** Each of the credentials is tried in turn. */
  pullImage(container: Container, pod: Pod, credentials: readonly RegistryLogin[], signal: AbortSignal): Promise<Image>;

  /** The pods that have a sandbox, whether or not the API server still has them. */
  listSandboxes(): Promise<PodIdentity[]>;
  /** A snapshot, which later changes leave alone. */
  findSandbox(pod: Pod): Promise<Sandbox | undefined>;
  createSandbox(pod: Pod, dns?: DnsConfig): Promise<void>;
  /** Gives up its address, but keeps the record of its containers. */
  stopSandbox(uid: string): Promise<void>;
  /** Kills and forgets everything of the pod. It is no error if there is nothing. */
  removeSandbox(uid: string): Promise<void>;

  /** Throws if the container cannot be made. If it is made but cannot start, that is a run, and this resolves to why. */
  startContainer(pod: Pod, launch: Launch, runOptions: RunOptions): Promise<string | undefined>;
  /** Asks the container to stop, kills it after the grace period, and resolves once it has ended. */
  stopContainer(uid: string, name: string, graceSeconds: number): Promise<void>;

  readLog(pod: Pod, container: Container, run: Run, range: LogRange): AsyncIterable<LogLine>;
  /** Of the containers that are running. */
  usage(pod: Pod): Promise<ContainerUsage[]>;
}

/** Reaches into running containers. */
export interface StreamingRuntime {
  command(uid: string, name: string, streamOptions: StreamOptions, signal: AbortSignal): Promise<CommandSession>;
  /** For probes and hooks. There is no result if the time runs out. */
  execute(uid: string, name: string, command: readonly string[], seconds: number): Promise<ExecResult | undefined>;
  forward(uid: string, signal: AbortSignal): Promise<Forwarder>;
}

export interface LiveRuntime extends StreamingRuntime {
  /** Whether pods share this machine's network, or each has its own. */
  readonly network: 'loopback' | 'cni';
  /** Whether the node may mount file systems and give files away, and its containers see that. */
  readonly isPrivileged: boolean;
  /** The node's folder, in which `pods/UID` is the agent's to fill and remove. */
  readonly directory: string;
  /** With `discard`, no later agent will come for what is running. */
  close(discard: boolean): Promise<void>;
}

export interface ExecResult {
  code: number;
  output: string;
}

export interface RegistryLogin {
  username?: string;
  password?: string;
}

export interface DnsConfig {
  servers: string[];
  searches: string[];
  options: string[];
}

export interface Mount {
  /** That of its volume, if it has one. */
  name?: string;
  hostPath: string;
  containerPath: string;
  readOnly?: boolean;
  /** `Enabled`, `IfPossible` or `Disabled`. */
  recursiveReadOnly?: string;
  propagation?: string;
}

/** What a container runs with, once its references are resolved. */
export interface RunOptions {
  command: string[];
  args: string[];
  env: Map<string, string>;
  mounts: Mount[];
}

/** A failure that knows which waiting reason it is to show as. */
export class RuntimeError extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

export interface LogRange {
  tailLines?: number;
  /** If given, lines keep coming until the run ends or this aborts. */
  follow?: AbortSignal;
}

export interface LogLine {
  /** RFC 3339, with nine decimals. */
  time: string;
  /** A line with its line break, or a part of a long one. */
  bytes: Buffer;
}

export interface MachineInfo {
  address: string;
  /** Where the kubelet's API is served. */
  port?: number;
  capacity: Record<string, string>;
  /** False if containers have users, but cannot be kept from the groups that their image gives them. */
  supplementalGroupsPolicy?: boolean;
  info: Omit<NodeSystemInfo, 'kubeletVersion' | 'kubeProxyVersion'>;
}

export interface Image {
  /** The full name, such as `docker.io/library/nginx:latest`. */
  name: string;
  id: string;
  bytes: number;
}

export interface Sandbox {
  /** False once it is stopped. */
  ready: boolean;
  address?: string;
  /** Whether its mounts can be read-only all the way down. Absent if nothing is mounted. */
  recursiveReadOnly?: boolean;
  /** The latest run of each container, by name. */
  runs: ReadonlyMap<string, Run>;
}

/** What the agent asks for. The runtime keeps the counts with the container, so that they survive the agent. */
export interface Launch {
  container: Container;
  image: Image;
  restartCount: number;
  /** How many short runs came directly before this one. */
  streak: number;
}

/** One run of a container. Times are milliseconds since 1970. */
export interface Run extends Omit<Launch, 'container'> {
  /** With the runtime's scheme, such as `containerd://`. */
  id: string;
  /** The image as the pod's spec named it. */
  requestedImage?: string;
  startedAt: number;
  /** What probes have found. A runtime that runs nothing says here what they would. Absent counts as true. */
  ready?: boolean;
  started?: boolean;
  /** The probe whose failure is to end this run, or has. */
  failedProbe?: 'liveness' | 'startup';
  exit?: Exit;
  previous?: Run;
}

export interface Exit {
  code: number;
  /** Such as `Completed`, `Error` or `OOMKilled`. */
  reason: string;
  message?: string;
  finishedAt: number;
}

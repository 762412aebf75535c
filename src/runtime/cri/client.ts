// The Container Runtime Interface, and the parts of its answers that are read. A field that is zero is absent.
import { decodePlain, encodePlain, type ServiceTable } from '../../codec/protobuf/plain.ts';
import { GRPC, GrpcChannel, GrpcError } from '../../streams/grpc.ts';
import service from './generated/service.json' with { type: 'json' };

const { methods, messages } = service as unknown as ServiceTable;
const CALL_WITHIN_SECONDS = 120;

type Int64 = number | bigint;

export const CREATED = 0;
export const RUNNING = 1;

export interface CriContainer {
  id: string;
  state?: number;
  metadata: { name: string; attempt?: number };
  labels: Record<string, string>;
  annotations: Record<string, string>;
}

export interface CriStatus extends CriContainer {
  startedAt?: Int64;
  finishedAt?: Int64;
  exitCode?: number;
  reason?: string;
  message?: string;
  image?: { image?: string };
  imageRef?: string;
}

export interface CriSandbox {
  id: string;
  /** Absent while it is ready. */
  state?: number;
  metadata: { name: string; namespace: string; uid: string; attempt?: number };
}

export interface CriImage {
  id: string;
  size?: Int64;
  uid?: { value?: number };
  username?: string;
}

interface Answers {
  Attach: { url: string };
  ContainerStatus: { status: CriStatus };
  CreateContainer: { containerId: string };
  Exec: { url: string };
  ExecSync: { stdout?: Buffer; stderr?: Buffer; exitCode?: number };
  ImageStatus: { image?: CriImage };
  ListContainers: { containers?: CriContainer[] };
  ListContainerStats: {
    stats?: {
      attributes: CriContainer;
      cpu?: { usageCoreNanoSeconds?: { value?: Int64 } };
      memory?: { workingSetBytes?: { value?: Int64 } };
    }[];
  };
  ListPodSandbox: { items?: CriSandbox[] };
  PodSandboxStatus: { status: { network?: { ip?: string } } };
  PortForward: { url: string };
  RunPodSandbox: { podSandboxId: string };
  /** The driver is absent for systemd. */
  RuntimeConfig: { linux?: { cgroupDriver?: number } };
  Status: {
    info?: Record<string, string>;
    /** The default has no name. */
    runtimeHandlers?: { name?: string; features?: { recursiveReadOnlyMounts?: boolean } }[];
    features?: { supplementalGroupsPolicy?: boolean };
  };
  Version: { runtimeName: string; runtimeVersion: string };
}

type Method = keyof typeof service.methods;

export interface CriClient {
  /** `limit` is a number of seconds, or a signal. */
  call<M extends Method>(
    method: M,
    request: object,
    limit?: number | AbortSignal,
  ): Promise<M extends keyof Answers ? Answers[M] : unknown>;
  close(): void;
}

export function criClient(endpoint: string): CriClient {
  const socket = endpoint.replace(/^unix:\/\//, '');
  const channel = new GrpcChannel('http://localhost', { path: socket });
  return {
    async call(method, request, limit = CALL_WITHIN_SECONDS) {
      const [path = '', input = '', output = ''] = methods[method] ?? [];
      const signal = typeof limit === 'number' ? AbortSignal.timeout(Math.min(limit * 1000, 2 ** 31 - 1)) : limit;
      return decodePlain(messages, output, await channel.call(path, encodePlain(messages, input, request), signal));
    },
    close: () => channel.close(),
  };
}

/** For a `catch`: what is not there needs no stopping or removing. */
export function unlessGone(error: unknown): void {
  if (!(error instanceof GrpcError && error.code === GRPC.notFound)) throw error;
}

// etcd's gRPC API over several members, and the parts of its answers that are read. A field that is zero is absent.
import { decodePlain, encodePlain, type ServiceTable } from '../../codec/protobuf/plain.ts';
import { GRPC, GrpcChannel, GrpcError } from '../../streams/grpc.ts';
import service from './generated/service.json' with { type: 'json' };

const { methods, messages } = service as unknown as ServiceTable;
/** Or a member that is cut off from the rest would keep a watch open and silent. */
const NEEDS_LEADER = { hasleader: 'true' };

export interface EtcdAccess {
  servers: readonly string[];
  /** PEM. */
  ca?: string;
  cert?: string;
  key?: string;
}

export interface KeyValue {
  key: Buffer;
  value?: Buffer;
  modRevision: number;
}

interface Answers {
  Range: { kvs?: KeyValue[]; more?: boolean };
  Txn: { succeeded?: boolean };
  LeaseGrant: { ID: number | bigint };
  Compact: object;
}

export interface WatchAnswer {
  canceled?: boolean;
  compactRevision?: number;
  /** `type` is 1 for a delete. */
  events?: { type?: number; kv: KeyValue }[];
}

export const isUnreachable = (error: unknown): boolean =>
  error instanceof GrpcError && (error.code === GRPC.unavailable || error.code === GRPC.deadlineExceeded);

export class EtcdClient {
  readonly #channels: GrpcChannel[];
  #current = 0;
  #leaving = new AbortController();

  constructor({ servers, ...tls }: EtcdAccess) {
    this.#channels = servers.map((server) => new GrpcChannel(server, tls, NEEDS_LEADER));
  }

  /** Asks the member in use. If that cannot answer, the next is used from then on, and this throws. */
  async call<M extends keyof Answers>(
    method: M,
    request: object,
    withinMs: number,
  ): Promise<Answers[M] & { header: { revision: number } }> {
    const [[path = '', input = '', output = ''] = [], member] = [methods[method], this.#current];
    const expiry = new AbortController();
    const timer = setTimeout(() => expiry.abort(), withinMs);
    try {
      return decodePlain(
        messages,
        output,
        await this.#channel.call(path, encodePlain(messages, input, request), expiry.signal),
      );
    } catch (error) {
      if (isUnreachable(error)) this.#leave(member);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Ends, or throws, when the member in use is left. */
  async *watch(createRequest: object): AsyncGenerator<WatchAnswer> {
    const [[path = '', input = '', output = ''] = [], member] = [methods.Watch, this.#current];
    try {
      for await (const bytes of this.#channel.stream(
        path,
        encodePlain(messages, input, { createRequest }),
        this.#leaving.signal,
      ))
        yield decodePlain(messages, output, bytes);
    } catch (error) {
      this.#leave(member);
      throw error;
    }
  }

  /** For a member that answers, but has fallen behind. */
  moveOn(): void {
    this.#leave(this.#current);
  }

  close(): void {
    for (const channel of this.#channels) channel.close();
  }

  get #channel(): GrpcChannel {
    return this.#channels[this.#current % this.#channels.length] as GrpcChannel;
  }

  #leave(member: number): void {
    if (member !== this.#current) return;
    this.#leaving.abort();
    this.#leaving = new AbortController();
    this.#channel.retire();
    this.#current++;
  }
}

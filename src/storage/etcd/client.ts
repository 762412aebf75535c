// etcd's gRPC API over several members, and the parts of its answers that are read. A field that is zero is absent.
import { setMaxListeners } from 'node:events';
import { decodePlain, encodePlain, type ServiceTable } from '../../codec/protobuf/plain.ts';
import { GRPC, GrpcChannel, GrpcError } from '../../streams/grpc.ts';
import service from './generated/service.json' with { type: 'json' };

const { methods, messages } = service as unknown as ServiceTable;
/** Or a member that is cut off from the rest would keep a watch open and silent. */
const NEEDS_LEADER = { hasleader: 'true' };
/** How long a member has to answer: several times as long as answers have been taking, within these bounds. */
const PATIENCE = { leastMs: 1000, mostMs: 32_000, factor: 4 };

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

export const isSilence = (error: unknown): boolean =>
  error instanceof GrpcError && error.code === GRPC.deadlineExceeded;

export const isUnreachable = (error: unknown): boolean =>
  error instanceof GrpcError && (error.code === GRPC.unavailable || error.code === GRPC.deadlineExceeded);

function newLeaving(): AbortController {
  const leaving = new AbortController();
  // Each read under way listens.
  setMaxListeners(0, leaving.signal);
  return leaving;
}

export class EtcdClient {
  /** It doubles with each silence, so that an etcd that is slow is not for ever taken for one that is gone. */
  patienceMs = PATIENCE.leastMs;
  readonly #channels: GrpcChannel[];
  #current = 0;
  #leaving = newLeaving();

  constructor({ servers, ...tls }: EtcdAccess) {
    this.#channels = servers.map((server) => new GrpcChannel(server, tls, NEEDS_LEADER));
  }

  /** Asks the member in use. If that cannot answer, the next is used from then on, and this throws. */
  async call<M extends keyof Answers>(
    method: M,
    request: object,
    atLeastMs = 0,
  ): Promise<Answers[M] & { header: { revision: number } }> {
    const [path = '', input = '', output = ''] = methods[method] ?? [];
    const member = this.#current;
    const began = performance.now();
    const expiry = new AbortController();
    const abort = (): void => expiry.abort();
    const timer = setTimeout(abort, Math.max(atLeastMs, this.patienceMs));
    // A read is better asked again of the next member. A write cannot be.
    const leaving = method === 'Range' ? this.#leaving.signal : undefined;
    leaving?.addEventListener('abort', abort);
    try {
      const answer = await this.#channel.call(path, encodePlain(messages, input, request), expiry.signal);
      this.#setPatience(Math.max(this.patienceMs / 2, PATIENCE.factor * (performance.now() - began)));
      return decodePlain(messages, output, answer);
    } catch (error) {
      if (expiry.signal.aborted && member === this.#current) this.#setPatience(2 * this.patienceMs);
      if (isUnreachable(error)) this.leave(member);
      throw error;
    } finally {
      clearTimeout(timer);
      leaving?.removeEventListener('abort', abort);
    }
  }

  /** That of the latest write, as a quorum knows it. */
  async revision(): Promise<number> {
    return (await this.call('Range', { key: Buffer.from('/'), countOnly: true })).header.revision;
  }

  /** Changes whenever a member is left. */
  get member(): number {
    return this.#current;
  }

  /** Ends, or throws, when the member in use is left. */
  async *watch(createRequest: object): AsyncGenerator<WatchAnswer> {
    const [path = '', input = '', output = ''] = methods.Watch ?? [];
    const member = this.#current;
    try {
      for await (const bytes of this.#channel.stream(
        path,
        encodePlain(messages, input, { createRequest }),
        this.#leaving.signal,
      ))
        yield decodePlain(messages, output, bytes);
    } catch (error) {
      this.leave(member);
      throw error;
    }
  }

  close(): void {
    for (const channel of this.#channels) channel.close();
  }

  get #channel(): GrpcChannel {
    return this.#channels[this.#current % this.#channels.length] as GrpcChannel;
  }

  #setPatience(ms: number): void {
    this.patienceMs = Math.min(PATIENCE.mostMs, Math.max(PATIENCE.leastMs, ms));
  }

  /** Goes on to the next member, unless that has happened already. */
  leave(member: number): void {
    if (member !== this.#current) return;
    this.#leaving.abort();
    this.#leaving = newLeaving();
    this.#channel.retire();
    this.#current++;
  }
}

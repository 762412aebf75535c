// The client's side of gRPC, on node:http2. Messages go in and come out as bytes.
import http2 from 'node:http2';
import { openSession, type SessionOptions } from './http2-session.ts';

export const GRPC = { deadlineExceeded: 4, notFound: 5, unavailable: 14 };
const CODE_NAMES: Record<number, string> = {
  1: 'Canceled',
  2: 'Unknown',
  3: 'InvalidArgument',
  4: 'DeadlineExceeded',
  5: 'NotFound',
  12: 'Unimplemented',
  14: 'Unavailable',
};

export class GrpcError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }

  /** As Go prints it. */
  get full(): string {
    return `rpc error: code = ${CODE_NAMES[this.code] ?? this.code} desc = ${this.message}`;
  }
}

function framed(message: Buffer): Buffer {
  const head = Buffer.alloc(5);
  head.writeUInt32BE(message.length, 1);
  return Buffer.concat([head, message]);
}

/** One server. A connection is made on first use, and again after it is lost. */
export class GrpcChannel {
  readonly #connect: () => http2.ClientHttp2Session;
  readonly #metadata: http2.OutgoingHttpHeaders;
  readonly #sessions = new Set<http2.ClientHttp2Session>();
  #session: http2.ClientHttp2Session | undefined;
  #closed = false;

  /** `metadata` goes with every call. */
  constructor(origin: string, options?: SessionOptions, metadata: http2.OutgoingHttpHeaders = {}) {
    this.#metadata = metadata;
    this.#connect = () => openSession(origin, options);
  }

  async call(path: string, request: Buffer, signal?: AbortSignal): Promise<Buffer> {
    let answer: Buffer = Buffer.alloc(0);
    for await (const message of this.stream(path, request, signal, true)) answer = message;
    return answer;
  }

  /** Sends one message, and yields those that come back. Without `isLast` the request stays open. Throws a GrpcError. */
  async *stream(path: string, request: Buffer, signal?: AbortSignal, isLast = false): AsyncGenerator<Buffer> {
    if (this.#closed) throw new GrpcError(GRPC.unavailable, 'the connection is closed');
    const headers = { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' };
    const stream = this.#open()
      .request({ ...headers, ...this.#metadata }, { signal })
      .on('error', () => {});
    const verdict: http2.IncomingHttpHeaders = {};
    for (const event of ['response', 'trailers']) stream.on(event, (more) => Object.assign(verdict, more));
    stream[isLast ? 'end' : 'write'](framed(request));
    let chunks: Buffer[] = [];
    let size: number = 0;
    let needed: number = 5;
    try {
      for await (const chunk of stream as AsyncIterable<Buffer>) {
        chunks.push(chunk);
        size += chunk.length;
        while (size >= needed) {
          const all = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
          const end = 5 + all.readUInt32BE(1);
          [chunks, size, needed] = end > size ? [[all], size, end] : [[all.subarray(end)], size - end, 5];
          if (needed === 5) yield all.subarray(5, end);
        }
      }
    } catch (error) {
      if (signal?.aborted) throw new GrpcError(GRPC.deadlineExceeded, 'context deadline exceeded');
      const { cause = error } = error as Error;
      throw new GrpcError(GRPC.unavailable, `connection error: ${(cause as Error).message}`);
    } finally {
      stream.close(http2.constants.NGHTTP2_CANCEL);
      stream.destroy();
    }
    const code = Number(verdict['grpc-status'] ?? GRPC.unavailable);
    const message = String(verdict['grpc-message'] ?? 'the server ended the call');
    if (code !== 0)
      throw new GrpcError(
        code,
        message.replace(/(%[\dA-F]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString()),
      );
  }

  /** The calls under way may finish, and the next makes another connection. */
  retire(): void {
    this.#session?.close();
  }

  close(): void {
    this.#closed = true;
    for (const session of this.#sessions) session.destroy();
  }

  #open(): http2.ClientHttp2Session {
    if (this.#session && !this.#session.closed && !this.#session.destroyed) return this.#session;
    const session = this.#connect();
    this.#sessions.add(session.on('close', () => this.#sessions.delete(session)));
    this.#session = session;
    return session;
  }
}

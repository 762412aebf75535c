import http2 from 'node:http2';
import type { Readable } from 'node:stream';
import type { Status } from '../../api/object.ts';
import { StatusError } from '../../api/status.ts';
import { stringify } from '../../base/json.ts';
import { parseJson } from '../../codec/json.ts';
import { openSession } from '../../streams/http2-session.ts';
import type { Access } from './access.ts';

/** A little over the minute after which the server gives up, so that its answer arrives first. */
const ANSWER_WITHIN_MS = 70_000;
const PING_EVERY_MS = 30_000;

export interface HttpRequest {
  method: string;
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  /** JSON unless given. */
  accept?: string;
  /** The user agent, which is also the default field manager. */
  agent?: string;
  /** The server gives it no deadline, so it is waited for as long as the connection lives. */
  isLongRunning?: boolean;
  signal?: AbortSignal;
}

export const errorOf = ({ code = 500, reason = '', message = '', details }: Status): StatusError =>
  new StatusError(code, reason, message, details);

const REASONS: Record<number, string> = { 401: 'Unauthorized', 403: 'Forbidden', 404: 'NotFound' };

export function refusal(code: number, text: string): StatusError {
  try {
    const status = JSON.parse(text) as Status;
    if (status.kind === 'Status') return errorOf({ code, ...status });
  } catch {
    // Proxies and unknown paths answer in plain text.
  }
  return new StatusError(code, REASONS[code] ?? '', text.trim() || `the server answered ${code}`);
}

/** With its question mark, or empty. */
export function searchOf({ query = {} }: HttpRequest): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  return search.size ? `?${search}` : '';
}

export async function* jsonLines<T>(stream: Readable): AsyncGenerator<T> {
  let rest = '';
  for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line) yield parseJson(line).value as T;
  }
}

async function bytesOf(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of stream) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** JSON requests over HTTP/2. A connection is made on first use, and again after it is lost. */
export class Transport {
  readonly #access: Access;
  /** Watches have their own, so that however many are open a write still finds a free stream. */
  readonly #sessions = new Map<'calls' | 'watches', http2.ClientHttp2Session>();
  readonly #signal: AbortSignal;

  constructor(access: Access, signal: AbortSignal) {
    this.#access = access;
    this.#signal = signal;
    signal.addEventListener('abort', () => {
      for (const session of this.#sessions.values()) session.destroy();
    });
  }

  async call<T>(request: HttpRequest): Promise<T> {
    return parseJson(await this.text(request)).value as T;
  }

  async text(request: HttpRequest): Promise<string> {
    return String(await this.bytes(request));
  }

  async bytes(request: HttpRequest): Promise<Buffer> {
    const stream = this.#open('calls', request);
    const giveUp = (): unknown => stream.destroy(new Error(`no answer to ${request.method} ${request.path}`));
    const timer = request.isLongRunning ? undefined : setTimeout(giveUp, ANSWER_WITHIN_MS);
    try {
      await this.#accepted(stream);
      return await bytesOf(stream);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Each line of the answer, until the server ends it or the request's signal aborts. */
  async *lines<T>(request: HttpRequest): AsyncGenerator<T> {
    const stream = this.#open('watches', request);
    try {
      await this.#accepted(stream);
      yield* jsonLines<T>(stream);
    } catch (error) {
      if (!request.signal?.aborted && !this.#signal.aborted) throw error;
    } finally {
      stream.close(http2.constants.NGHTTP2_CANCEL);
    }
  }

  async #accepted(stream: http2.ClientHttp2Stream): Promise<void> {
    const code = await new Promise<number>((resolve, reject) => {
      stream.on('response', (headers) => resolve(Number(headers[':status']))).on('error', reject);
      stream.on('close', () => reject(new Error(`${this.#access.server} closed the request without an answer`)));
    });
    if (code >= 300) throw refusal(code, String(await bytesOf(stream)));
  }

  #open(purpose: 'calls' | 'watches', request: HttpRequest): http2.ClientHttp2Stream {
    this.#signal.throwIfAborted();
    const { method, path, body, contentType = 'application/json', agent = 'coracle', signal } = request;
    const { server, token } = this.#access;
    const headers = {
      ':method': method,
      ':path': `${new URL(server).pathname.replace(/\/$/, '')}${path}${searchOf(request)}`,
      accept: request.accept ?? 'application/json',
      'user-agent': agent,
      ...(body !== undefined && { 'content-type': contentType }),
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const stream = this.#session(purpose).request(headers, { endStream: body === undefined, signal });
    if (body !== undefined) stream.end(Buffer.isBuffer(body) ? body : stringify(body));
    return stream;
  }

  #session(purpose: 'calls' | 'watches'): http2.ClientHttp2Session {
    const existing = this.#sessions.get(purpose);
    if (existing && !existing.closed && !existing.destroyed) return existing;
    const { server, ca, cert, key, serverName, insecure } = this.#access;
    const session = openSession(server, { ca, cert, key, servername: serverName, rejectUnauthorized: !insecure });
    // A peer that vanishes sends nothing, and a watch would wait for it for ever.
    let answered = true;
    const pinger = setInterval(() => {
      if (!answered) session.destroy(new Error(`${server} has stopped answering`));
      else answered = false;
      if (!session.destroyed && !session.connecting)
        session.ping((error) => {
          answered = !error;
        });
    }, PING_EVERY_MS).unref();
    session.on('close', () => clearInterval(pinger));
    this.#sessions.set(purpose, session);
    return session;
  }
}

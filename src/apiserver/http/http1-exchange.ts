import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import type { Peer } from '../../registry/authenticator.ts';
import type { Upgrade } from '../../streams/upgrade.ts';
import type { BodyReader, Channel, Exchange } from './exchange.ts';

function closing(stream: Writable, withinMs: number): Promise<void> {
  if (stream.closed || stream.destroyed) return Promise.resolve();
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(void stream.destroy()), withinMs).unref();
    stream.once('close', () => resolve(clearTimeout(timer)));
  });
}

function whenClosed(stream: Writable, callback: () => void): void {
  if (stream.closed || stream.destroyed) callback();
  else stream.once('close', callback);
}

/** Node takes new memory for all of a write, twice over. In pieces, the same memory is used again and stays in the cache. */
const WRITE_BYTES = 256 * 1024;

function finish(output: Writable, body: Buffer, sent?: () => void): void {
  if (body.length <= WRITE_BYTES && !sent) output.end(body);
  else
    output.write(body.subarray(0, WRITE_BYTES), (error) => {
      if (error || output.destroyed || output.writableEnded) return;
      if (body.length > WRITE_BYTES) return finish(output, body.subarray(WRITE_BYTES), sent);
      sent?.();
      output.end();
    });
}

export class Http1Exchange implements Exchange {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly rawHeaders: readonly string[];
  readonly peer: Peer;
  readonly input: IncomingMessage;
  readonly protocol = 'HTTP/1.1';
  status = 0;
  onAnswered?: () => void;
  readonly #response: ServerResponse;
  #taken = false;

  constructor(request: IncomingMessage, response: ServerResponse, peer: Peer) {
    this.method = request.method ?? 'GET';
    this.url = request.url ?? '/';
    this.headers = request.headers;
    this.rawHeaders = request.rawHeaders;
    this.peer = peer;
    this.input = request;
    this.#response = response;
  }

  get #answerable(): boolean {
    return !this.#taken && !this.#response.headersSent && !this.input.socket.destroyed;
  }

  /** What closes when this request is over. Node does not tell an upgrade's response that it has been sent. */
  get #carrier(): Writable {
    return this.upgrade() || this.input.socket.destroyed ? this.input.socket : this.#response;
  }

  get hasBody(): boolean {
    return Boolean(this.headers['transfer-encoding'] || Number(this.headers['content-length']));
  }

  receive({ data, end, cut }: BodyReader): void {
    const { input } = this;
    // A stream that has nothing in it ends whether or not anybody listens.
    if (input.readableEnded && !input.aborted) end();
    else if (input.aborted || input.destroyed) cut();
    else input.on('data', data).on('end', end).on('aborted', cut).on('close', cut);
  }

  abort(): void {
    this.input.socket.destroy();
  }

  whenOver(callback: () => void): void {
    whenClosed(this.#carrier, callback);
  }

  delivered(withinMs: number): Promise<void> {
    return closing(this.#carrier, withinMs);
  }

  upgrade(): Upgrade | undefined {
    const take = (): Socket => {
      this.#taken = true;
      this.status = 101;
      this.#response.detachSocket(this.input.socket);
      return this.input.socket;
    };
    return (this.input as { upgrade?: boolean }).upgrade ? { request: this.input, take } : undefined;
  }

  respond(status: number, headers: OutgoingHttpHeaders, body: Buffer, sent?: () => void): void {
    this.onAnswered?.();
    if (this.#answerable)
      finish(this.#response.writeHead(status, { ...headers, 'content-length': body.length }), body, sent);
  }

  async open(headers: OutgoingHttpHeaders, binary: boolean | undefined, status = 200): Promise<Channel | undefined> {
    if (!this.#answerable) return undefined;
    this.status = status;
    const upgrade = this.upgrade();
    if (upgrade && binary !== undefined && this.headers.upgrade?.toLowerCase() === 'websocket') {
      const output = await (await import('./websocket.ts')).messageWriter(upgrade, binary);
      return output && { output, framed: true };
    }
    // Only a connection that is being read shows when its client has gone.
    if (upgrade) this.input.socket.on('drain', () => this.#response.emit('drain')).resume();
    this.#response.writeHead(status, headers).flushHeaders();
    return { output: this.#response, framed: false };
  }
}

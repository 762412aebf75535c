import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Readable, Writable } from 'node:stream';
import { badRequest, tooLarge } from '../../api/status.ts';
import type { Peer } from '../../registry/authenticator.ts';
import type { Upgrade } from '../../streams/upgrade.ts';

const MAX_BODY_BYTES = 3 * 1024 * 1024;

/** A message-oriented connection, after an upgrade to WebSocket. */
export interface Channel {
  output: Writable;
  /** Each write is one message, so events cannot be batched. */
  framed: boolean;
}

export interface BodyReader {
  data(chunk: Buffer): void;
  end(): void;
  /** The rest will not come. It may also be called after `end`. */
  cut(): void;
}

/** One request and its answer, over either version of HTTP. */
export interface Exchange {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  /** Names and values by turns, as they were sent. */
  readonly rawHeaders: readonly string[];
  readonly peer: Peer;
  readonly hasBody: boolean;
  /** The body, to pass it on. */
  readonly input: Readable;
  readonly protocol: string;
  /** The code of the answer, or 0 until there is one. */
  status: number;
  /** Called when the request is answered. Whoever is still reading its body then stops. */
  onAnswered?: () => void;
  /** Gives the body to `reader` as fast as it comes, in place of `input`. */
  receive(reader: BodyReader): void;
  /** Ends it without an answer. */
  abort(): void;
  /** Calls back once the answer is over or the client has gone, which may be at once. */
  whenOver(callback: () => void): void;
  /** Resolves when the whole answer has been sent or the client has gone. After `withinMs` the client is cut off. */
  delivered(withinMs: number): Promise<void>;
  /**
   * Does nothing if the request has been answered already, or its client has gone. It may modify `headers`. `sent` is
   * called only if the whole of `body` has been written.
   */
  respond(status: number, headers: OutgoingHttpHeaders, body: Buffer, sent?: () => void): void;
  /**
   * Begins an answer of unknown length. It is a WebSocket if the client asked for one and `binary` says what messages
   * it has. Undefined if the client has gone.
   */
  open(headers: OutgoingHttpHeaders, binary: boolean | undefined, status?: number): Promise<Channel | undefined>;
  /** Undefined unless the client asked for another protocol. */
  upgrade?(): Upgrade | undefined;
}

const cutShort = (): Error => badRequest('unexpected EOF');

/**
 * Always settles: at the body's end, when the client goes, or when the request is answered without it, as by a timeout.
 * Any of those may have happened already. It refuses an oversized body as soon as that is known, and discards the rest.
 */
export function readBody(exchange: Exchange, limit = MAX_BODY_BYTES): Promise<Buffer> {
  if (exchange.status) return Promise.reject(cutShort());
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] | undefined = [];
    let size = 0;
    const refuse = (why: () => Error): void => {
      if (chunks) reject(why());
      chunks = undefined;
    };
    const oversized = (): Error => tooLarge(`limit is ${limit}`);
    const giveUp = (): void => refuse(cutShort);
    if (Number(exchange.headers['content-length']) > limit) refuse(oversized);
    exchange.onAnswered = giveUp;
    exchange.receive({
      data(chunk) {
        size += chunk.length;
        if (size > limit) refuse(oversized);
        chunks?.push(chunk);
      },
      end() {
        if (chunks) resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
        chunks = undefined;
      },
      cut: giveUp,
    });
  });
}

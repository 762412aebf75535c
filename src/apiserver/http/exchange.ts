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

/** One request and its answer, over either version of HTTP. */
export interface Exchange {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  /** Names and values by turns, as they were sent. */
  readonly rawHeaders: readonly string[];
  readonly peer: Peer;
  readonly input: Readable;
  readonly protocol: string;
  /** The code of the answer, or 0 until there is one. */
  status: number;
  /** Resolves when the whole answer has been sent or the client has gone, and at the latest after `withinMs`. */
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

/** Refuses an oversized body as soon as that is known, and discards the rest of it. */
export function readBody({ input, headers }: Exchange, limit = MAX_BODY_BYTES): Promise<Buffer> {
  // A stream that has nothing in it may have ended before anybody listened.
  if (input.readableEnded) return Promise.resolve(Buffer.alloc(0));
  return new Promise((resolve, reject) => {
    if (input.destroyed) reject(badRequest('unexpected EOF'));
    const chunks: Buffer[] = [];
    let size = 0;
    const refuse = (): void => reject(tooLarge(`limit is ${limit}`));
    if (Number(headers['content-length']) > limit) refuse();
    input.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limit) chunks.push(chunk);
      else if (size - chunk.length <= limit) refuse();
    });
    input.on('end', () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
    input.on('aborted', () => reject(badRequest('unexpected EOF')));
  });
}

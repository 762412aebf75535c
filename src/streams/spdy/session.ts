// As much of SPDY/3.1 as Kubernetes uses: streams that the client opens, with no flow control but the socket's own.
import { Duplex } from 'node:stream';
import { headerReader, headerWriter, type SpdyHeaders } from './headers.ts';

const SYN_STREAM = 1;
const SYN_REPLY = 2;
const RST_STREAM = 3;
const PING = 6;
const FIN = 1;
const CONTROL_V3 = 0x8003_0000;
const REFUSED = 3;
const CANCEL = 5;
const MAX_DATA_BYTES = 1 << 20;
const MAX_STREAMS = 2000;

function words(...values: number[]): Buffer {
  const bytes = Buffer.alloc(values.length * 4);
  for (const [index, value] of values.entries()) bytes.writeUInt32BE(value, index * 4);
  return bytes;
}

export class SpdySession {
  readonly closed: Promise<void>;
  readonly #socket: Duplex;
  readonly #onStream: ((stream: Duplex, headers: SpdyHeaders) => void) | undefined;
  readonly #streams = new Map<number, Duplex>();
  /** The streams whose other side has finished. */
  readonly #finished = new WeakSet<Duplex>();
  /** The streams that have more waiting than their reader wants. While there is one, nothing is read. */
  readonly #full = new Set<Duplex>();
  readonly #replies = new Map<number, () => void>();
  readonly #write = headerWriter();
  readonly #read = headerReader();
  #nextId = 1;

  /** With `onStream` it is the server's side. */
  constructor(socket: Duplex, onStream?: (stream: Duplex, headers: SpdyHeaders) => void) {
    this.#socket = socket;
    this.#onStream = onStream;
    let pending: Buffer = Buffer.alloc(0);
    socket.on('data', (chunk: Buffer) => {
      pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
      try {
        while (pending.length >= 8 && pending.length >= 8 + pending.readUIntBE(5, 3)) {
          const frame = pending.subarray(0, 8 + pending.readUIntBE(5, 3));
          pending = pending.subarray(frame.length);
          this.#receive(frame.readUInt32BE(0), frame.readUInt8(4), frame.subarray(8));
        }
      } catch {
        socket.destroy();
      }
    });
    socket.on('error', () => socket.destroy()).on('end', () => socket.destroy());
    this.closed = new Promise((resolve) => socket.on('close', () => resolve()));
    void this.closed.then(() => {
      for (const [id, stream] of this.#streams) this.#finish(id, stream);
    });
  }

  /** Resolves once the server has accepted the stream, or is gone. */
  async open(headers: SpdyHeaders): Promise<Duplex> {
    const id = this.#nextId;
    this.#nextId += 2;
    const stream = this.#add(id);
    this.#send(CONTROL_V3 + SYN_STREAM, 0, [words(id, 0), Buffer.alloc(2), this.#write(headers)]);
    await Promise.race([this.closed, new Promise<void>((resolve) => this.#replies.set(id, resolve))]);
    this.#replies.delete(id);
    return stream;
  }

  /** Sends what has been written, and hangs up. */
  close(): void {
    this.#socket.end();
    this.#full.clear();
    this.#socket.resume();
  }

  #send(first: number, flags: number, parts: Buffer[], done?: () => void): void {
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    if (this.#socket.writable)
      this.#socket.write(Buffer.concat([words(first, flags * 2 ** 24 + length), ...parts]), () => done?.());
    else done?.();
  }

  #add(id: number): Duplex {
    const relieve = (): void => {
      if (this.#full.delete(stream) && this.#full.size === 0) this.#socket.resume();
    };
    const stream = new Duplex({
      read: relieve,
      write: (chunk: Buffer, _, done) => {
        for (let at = 0; at === 0 || at < chunk.length; at += MAX_DATA_BYTES) {
          const isLast = at + MAX_DATA_BYTES >= chunk.length;
          this.#send(id, 0, [chunk.subarray(at, at + MAX_DATA_BYTES)], isLast ? done : undefined);
        }
      },
      final: (done) => this.#send(id, FIN, [], done),
      destroy: (_, done) => {
        if (!stream.writableFinished) this.#send(CONTROL_V3 + RST_STREAM, 0, [words(id, CANCEL)]);
        this.#streams.delete(id);
        relieve();
        done(null);
      },
    });
    this.#streams.set(id, stream);
    return stream;
  }

  #finish(id: number, stream: Duplex): void {
    if (!this.#finished.has(stream)) stream.push(null);
    this.#finished.add(stream);
    this.#replies.get(id)?.();
  }

  #receive(first: number, flags: number, body: Buffer): void {
    const type = first < 2 ** 31 ? undefined : first & 0xffff;
    // Clients number their pings odd, and we send none.
    if (type === PING) this.#send(first, 0, [body]);
    if (type !== undefined && type > RST_STREAM) return;
    const id = type === undefined ? first : body.readUInt32BE(0);
    if (type === SYN_STREAM) {
      const headers = this.#read(body.subarray(10));
      const accepts = this.#onStream && this.#streams.size < MAX_STREAMS && !this.#streams.has(id);
      if (accepts) this.#send(CONTROL_V3 + SYN_REPLY, 0, [words(id), this.#write({})]);
      else this.#send(CONTROL_V3 + RST_STREAM, 0, [words(id, REFUSED)]);
      if (accepts) this.#onStream?.(this.#add(id), headers);
    } else if (type === SYN_REPLY) {
      this.#read(body.subarray(4));
      this.#replies.get(id)?.();
    }
    const stream = this.#streams.get(id);
    if (!stream) return;
    if (type === undefined && body.length > 0 && !this.#finished.has(stream) && !stream.push(body)) {
      this.#full.add(stream);
      this.#socket.pause();
    }
    if (flags & FIN || type === RST_STREAM) this.#finish(id, stream);
    if (type === RST_STREAM) stream.emit('reset');
  }
}

// The server's side of an HTTP/2 connection (RFC 9113). docs/architecture.md says why it is not node:http2.
import type { Socket } from 'node:net';
import type { Log } from '../../../base/log.ts';
import type { Peer } from '../../../registry/authenticator.ts';
import { type Handle, MAX_HEADER_BYTES, peerOf } from '../connection.ts';
import { FrameReader, type OnFrame, protocolError, sizeError } from './frame-reader.ts';
import {
  Code,
  ConnectionError,
  DEFAULT_WINDOW_BYTES,
  Flag,
  Frame,
  MAX_FRAME_BYTES,
  MAX_WINDOW_BYTES,
  Setting,
  words,
} from './frames.ts';
import { areTrailers, requestHeadOf } from './heads.ts';
import { HeaderDecoder } from './hpack.ts';
import { Outbox } from './outbox.ts';
import { Http2Stream, STREAM_WINDOW_BYTES, type StreamOwner } from './stream.ts';

/** Upstream allows 1,000, past which Go clients open another connection. Node's would wait. */
const MAX_STREAMS = 10_000;
/** Of all the streams that are open. */
const MAX_KEPT_HEADER_BYTES = 32 * MAX_HEADER_BYTES;
/** As upstream's: requests that wait their turn with their bodies do not hold up those that have it. */
const WINDOW_BYTES = 1000 * STREAM_WINDOW_BYTES;
/** As upstream lets an idle connection stay for about three times as long as headers may take. */
const IDLE_FACTOR = 3;
/** For the client to read why its connection ends. */
const LINGER_MS = 2000;
const PRIORITY_BYTES = 5;
const SETTING_BYTES = 6;

const OUR_SETTINGS = Buffer.concat(
  [
    [Setting.MAX_CONCURRENT_STREAMS, MAX_STREAMS],
    [Setting.INITIAL_WINDOW_SIZE, STREAM_WINDOW_BYTES],
    [Setting.MAX_HEADER_LIST_SIZE, MAX_HEADER_BYTES],
  ].map((pair) => words(...pair).subarray(-SETTING_BYTES)),
);

const windowError = (): ConnectionError => new ConnectionError(Code.FLOW_CONTROL_ERROR, 'a window is exceeded');
const wordAt = (payload: Buffer): number => payload.readInt32BE(0) & 0x7fffffff;

export class Http2Session implements StreamOwner {
  readonly peer: Peer;
  readonly outbox: Outbox;
  initialWindow = DEFAULT_WINDOW_BYTES;
  readonly #socket: Socket;
  readonly #handle: Handle;
  readonly #streams = new Map<number, Http2Stream>();
  readonly #decoder = new HeaderDecoder(MAX_HEADER_BYTES);
  #cutOff: NodeJS.Timeout;
  #lastId = 0;
  #headerBytes = 0;
  #receiveWindow = WINDOW_BYTES;
  #taken = 0;
  /** It is draining once the client has said goodbye, until its last stream is over. */
  #state: 'open' | 'draining' | 'closed' = 'open';

  constructor(socket: Socket, handle: Handle, headersTimeoutMs: number, log: Log) {
    this.peer = peerOf(socket);
    this.outbox = new Outbox(socket);
    this.#socket = socket;
    this.#handle = handle;
    this.#cutOff = setTimeout(() => socket.destroy(), IDLE_FACTOR * headersTimeoutMs).unref();
    this.outbox.add(Frame.SETTINGS, 0, 0, OUR_SETTINGS);
    this.outbox.add(Frame.WINDOW_UPDATE, 0, 0, words(WINDOW_BYTES - DEFAULT_WINDOW_BYTES));
    const reader = new FrameReader(this.#onFrame, MAX_HEADER_BYTES);
    socket.on('data', (chunk: Buffer) => {
      try {
        if (this.#state !== 'closed') reader.read(chunk);
      } catch (error) {
        if (error instanceof ConnectionError) return this.#goAway(error.code, error.message);
        log.error(error, 'Could not read an HTTP/2 connection');
        this.#goAway(Code.INTERNAL_ERROR, '');
      }
    });
    socket.on('end', () => socket.destroy()).on('close', () => this.#close());
  }

  credit(bytes: number): void {
    this.#taken += bytes;
    if (this.#taken < STREAM_WINDOW_BYTES) return;
    this.outbox.add(Frame.WINDOW_UPDATE, 0, 0, words(this.#taken));
    this.#receiveWindow += this.#taken;
    this.#taken = 0;
  }

  release(id: number, headerBytes: number): void {
    this.#headerBytes -= headerBytes;
    this.#streams.delete(id);
    this.#endIfDrained();
  }

  #endIfDrained(): void {
    if (this.#state === 'draining' && this.#streams.size === 0) this.#goAway(Code.NO_ERROR, '');
  }

  #goAway(code: number, message: string): void {
    if (this.#state === 'closed') return;
    this.#close();
    this.outbox.add(Frame.GOAWAY, 0, 0, Buffer.concat([words(this.#lastId, code), Buffer.from(message)]));
    this.outbox.whenWritten(() => this.#socket.end());
    this.#cutOff = setTimeout(() => this.#socket.destroy(), LINGER_MS).unref();
  }

  #close(): void {
    this.#state = 'closed';
    clearTimeout(this.#cutOff);
    for (const stream of this.#streams.values()) stream.close();
  }

  /** Undefined if it is over. */
  #streamOf(id: number): Http2Stream | undefined {
    if (id > this.#lastId || id % 2 === 0) throw protocolError(`stream ${id} has not been opened`);
    return this.#streams.get(id);
  }

  readonly #onFrame: OnFrame = (type, flags, id, payload, size) => {
    if (this.#state === 'closed') return;
    if (type === Frame.HEADERS) this.#onHeaders(flags, id, payload);
    else if (type === Frame.DATA) this.#onData(flags, id, payload, size);
    else if (type === Frame.WINDOW_UPDATE) this.#onWindowUpdate(id, wordAt(payload));
    else if (type === Frame.RST_STREAM) this.#streamOf(id)?.close();
    else if (type === Frame.SETTINGS) this.#onSettings(flags, payload);
    else if (type === Frame.PING && !(flags & Flag.ACK)) this.outbox.add(type, Flag.ACK, 0, Buffer.from(payload));
    else if (type === Frame.PRIORITY && wordAt(payload) === id) throw protocolError('a stream depends on itself');
    else if (type === Frame.PUSH_PROMISE) throw protocolError('a client cannot push');
    else if (type === Frame.GOAWAY) {
      this.#state = 'draining';
      this.#endIfDrained();
    }
  };

  #onHeaders(flags: number, id: number, payload: Buffer): void {
    const skipped = flags & Flag.PRIORITY ? PRIORITY_BYTES : 0;
    if (payload.length < skipped) throw sizeError();
    if (skipped && wordAt(payload) === id) throw protocolError('a stream depends on itself');
    const fields = this.#decoder.decode(skipped ? payload.subarray(skipped) : payload);
    const isLast = Boolean(flags & Flag.END_STREAM);
    if (id <= this.#lastId || id % 2 === 0) {
      const stream = this.#streamOf(id);
      if (stream?.isReceiving === false) throw new ConnectionError(Code.STREAM_CLOSED, `stream ${id} has ended`);
      // Trailers can cross our reset of their stream.
      if (isLast && areTrailers(fields)) stream?.onEnd();
      else if (stream) stream.reset(Code.PROTOCOL_ERROR);
      else throw protocolError(`stream ${id} is over`);
      return;
    }
    if (!this.#lastId) clearTimeout(this.#cutOff);
    this.#lastId = id;
    const head = requestHeadOf(fields);
    if (!head || this.#streams.size >= MAX_STREAMS || this.#headerBytes + head.size > MAX_KEPT_HEADER_BYTES) {
      this.outbox.add(Frame.RST_STREAM, 0, id, words(head ? Code.REFUSED_STREAM : Code.PROTOCOL_ERROR));
      return;
    }
    const stream = new Http2Stream(this, id, head, !isLast);
    this.#streams.set(id, stream);
    this.#headerBytes += head.size;
    if (isLast) stream.onEnd();
    if (this.#streams.has(id)) this.#handle(stream);
  }

  #onData(flags: number, id: number, data: Buffer, size: number): void {
    const stream = this.#streamOf(id);
    this.#receiveWindow -= size;
    if (this.#receiveWindow < 0) throw windowError();
    if (stream) stream.onData(data, size, Boolean(flags & Flag.END_STREAM));
    else {
      this.credit(size);
      this.outbox.add(Frame.RST_STREAM, 0, id, words(Code.STREAM_CLOSED));
    }
  }

  #onWindowUpdate(id: number, bytes: number): void {
    if (id) {
      const stream = this.#streamOf(id);
      if (!bytes) stream?.reset(Code.PROTOCOL_ERROR);
      else if (stream?.widen(bytes) === false) stream.reset(Code.FLOW_CONTROL_ERROR);
    } else if (!bytes) throw protocolError('a window update is empty');
    else if (this.outbox.widen(bytes) > MAX_WINDOW_BYTES) throw windowError();
  }

  #onSettings(flags: number, payload: Buffer): void {
    if (flags & Flag.ACK ? payload.length : payload.length % SETTING_BYTES) throw sizeError();
    if (flags & Flag.ACK) return;
    const before = this.initialWindow;
    for (let at = 0; at < payload.length; at += SETTING_BYTES)
      this.#onSetting(payload.readUInt16BE(at), payload.readUInt32BE(at + 2));
    this.outbox.add(Frame.SETTINGS, Flag.ACK, 0, '');
    if (this.initialWindow === before) return;
    for (const stream of this.#streams.values()) if (!stream.widen(this.initialWindow - before)) throw windowError();
  }

  #onSetting(setting: number, value: number): void {
    if (setting === Setting.HEADER_TABLE_SIZE) this.outbox.owesTableSize = true;
    if (setting === Setting.ENABLE_PUSH && value > 1) throw protocolError('ENABLE_PUSH is neither 0 nor 1');
    if (setting === Setting.MAX_FRAME_SIZE && (value < MAX_FRAME_BYTES || value >= 2 ** 24))
      throw protocolError('MAX_FRAME_SIZE is out of range');
    if (setting !== Setting.INITIAL_WINDOW_SIZE) return;
    if (value > MAX_WINDOW_BYTES) throw windowError();
    this.initialWindow = value;
  }
}

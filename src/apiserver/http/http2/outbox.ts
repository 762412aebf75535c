import type { Duplex } from 'node:stream';
import { DEFAULT_WINDOW_BYTES, Flag, FRAME_HEADER_BYTES, Frame, MAX_FRAME_BYTES } from './frames.ts';
import { EMPTY_TABLE } from './hpack.ts';

/** Node takes new memory for all of a write. In pieces, the same memory is used again and stays in the cache. */
const WRITE_BYTES = 256 * 1024;
const WRITE_BUFFER_BYTES = WRITE_BYTES + 2 * MAX_FRAME_BYTES;
/** Only frames that are outside flow control can fill it this far. A client that asks for more must read first. */
const CLOGGED_BYTES = 4 * WRITE_BYTES;
const SPARE_BUFFERS = 2;
const spare: Buffer[] = [];

interface Queued {
  type: number;
  flags: number;
  id: number;
  /** A string has a character for each byte. */
  payload: Buffer | string;
}

/** A stream that has data to send. */
export interface Sender {
  sendMore(): void;
}

/** The frames that a connection is about to send. Those of one turn of the event loop go in one write. */
export class Outbox {
  /** The client has changed the size of its header table, and expects to hear of it. */
  owesTableSize = false;
  readonly #socket: Duplex;
  readonly #waiting = new Set<Sender>();
  #window = DEFAULT_WINDOW_BYTES;
  #frames: Queued[] = [];
  #callbacks: (() => void)[] = [];
  #size = 0;
  #isBusy = false;

  constructor(socket: Duplex) {
    this.#socket = socket;
  }

  /** How many bytes of data the next frame may have. */
  get room(): number {
    return this.#size < WRITE_BYTES ? Math.min(this.#window, MAX_FRAME_BYTES) : 0;
  }

  add(type: number, flags: number, id: number, payload: Buffer | string): void {
    this.#frames.push({ type, flags, id, payload });
    this.#size += FRAME_HEADER_BYTES + payload.length;
    if (type === Frame.DATA) this.#window -= payload.length;
    if (this.#size > CLOGGED_BYTES) this.#socket.pause();
    this.#schedule();
  }

  addHeaders(id: number, fields: string, endsStream: boolean): void {
    const block = this.owesTableSize ? EMPTY_TABLE + fields : fields;
    this.owesTableSize = false;
    for (let at = 0; at < block.length; at += MAX_FRAME_BYTES) {
      const end = at + MAX_FRAME_BYTES;
      const flags = (end >= block.length ? Flag.END_HEADERS : 0) | (endsStream && !at ? Flag.END_STREAM : 0);
      this.add(at ? Frame.CONTINUATION : Frame.HEADERS, flags, id, block.slice(at, end));
    }
  }

  /** Calls back when the socket has taken all that has been added, and never if it closes first. */
  whenWritten(callback: () => void): void {
    this.#callbacks.push(callback);
    this.#schedule();
  }

  /** Senders that wait for room take turns. */
  waitForRoom(sender: Sender): void {
    this.#waiting.add(sender);
  }

  forget(sender: Sender): void {
    this.#waiting.delete(sender);
  }

  /** Returns the connection's new window. */
  widen(bytes: number): number {
    const window = this.#window + bytes;
    this.#window = window;
    this.#serveWaiting();
    return window;
  }

  #serveWaiting(): void {
    for (const sender of this.#waiting) {
      if (this.room <= 0) return;
      this.#waiting.delete(sender);
      sender.sendMore();
    }
  }

  #schedule(): void {
    if (!this.#isBusy) setImmediate(this.#write);
    this.#isBusy = true;
  }

  readonly #write = (): void => {
    const size = this.#size;
    const callbacks = this.#callbacks;
    const isLarge = size > MAX_FRAME_BYTES && size <= WRITE_BUFFER_BYTES;
    const buffer = isLarge ? (spare.pop() ?? Buffer.allocUnsafeSlow(WRITE_BUFFER_BYTES)) : Buffer.allocUnsafe(size);
    fill(buffer, this.#frames);
    this.#frames = [];
    this.#callbacks = [];
    this.#size = 0;
    if (!this.#socket.writable) return;
    this.#socket.write(buffer.subarray(0, size), (error) => {
      if (error || this.#socket.destroyed) return;
      if (isLarge && spare.length < SPARE_BUFFERS) spare.push(buffer);
      for (const callback of callbacks) callback();
      this.#isBusy = false;
      if (this.#size || this.#callbacks.length) this.#schedule();
    });
    this.#serveWaiting();
    if (this.#socket.isPaused()) this.#socket.resume();
  };
}

function fill(buffer: Buffer, frames: Queued[]): void {
  let at = 0;
  for (const { type, flags, id, payload } of frames) {
    const { length } = payload;
    buffer.writeUInt32BE(length * 256 + type, at);
    buffer[at + 4] = flags;
    buffer.writeUInt32BE(id, at + 5);
    at += FRAME_HEADER_BYTES;
    if (typeof payload === 'string') buffer.write(payload, at, 'latin1');
    else buffer.set(payload, at);
    at += length;
  }
}

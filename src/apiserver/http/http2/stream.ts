import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { type Readable, Writable } from 'node:stream';
import type { Peer } from '../../../registry/authenticator.ts';
import type { BodyReader, Channel, Exchange } from '../exchange.ts';
import { Code, Flag, Frame, MAX_WINDOW_BYTES, words } from './frames.ts';
import { answerHead, type RequestHead } from './heads.ts';
import type { Outbox, Sender } from './outbox.ts';
import { RequestBody } from './request-body.ts';

/** How much of a body a client may send before anybody reads it. Upstream's. */
export const STREAM_WINDOW_BYTES = 256 * 1024;
const COPIED_BYTES = 4000;
const NOTHING = Buffer.alloc(0);

/** What a stream needs of its connection. */
export interface StreamOwner {
  readonly peer: Peer;
  readonly outbox: Outbox;
  /** The window that the client gives each new stream. */
  readonly initialWindow: number;
  /** These bytes of data no longer take memory. */
  credit(bytes: number): void;
  release(id: number, headerBytes: number): void;
}

interface Sending {
  data: Buffer;
  at: number;
  isLast: boolean;
  written: () => void;
}

/** One request and its answer. The first group of methods is the connection's, and the second the handler's. */
export class Http2Stream implements Exchange, Sender {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly rawHeaders: readonly string[];
  readonly peer: Peer;
  readonly hasBody: boolean;
  readonly protocol = 'HTTP/2.0';
  status = 0;
  onAnswered?: () => void;
  readonly #id: number;
  readonly #headerBytes: number;
  readonly #owner: StreamOwner;
  readonly #body = new RequestBody((bytes) => this.#credit(bytes));
  #received = 0;
  #receiveWindow = STREAM_WINDOW_BYTES;
  #taken = 0;
  #sendWindow: number;
  #sending: Sending | undefined;
  #input: Readable | undefined;
  #isAnswered = false;
  /** Undefined once it is over. */
  #whenOver: (() => void)[] | undefined = [];

  constructor(owner: StreamOwner, id: number, head: RequestHead, hasBody: boolean) {
    this.method = head.method;
    this.url = head.url;
    this.headers = head.headers;
    this.rawHeaders = head.rawHeaders;
    this.peer = owner.peer;
    this.hasBody = hasBody;
    this.#id = id;
    this.#headerBytes = head.size;
    this.#owner = owner;
    this.#sendWindow = owner.initialWindow;
  }

  get isReceiving(): boolean {
    return this.#body.isOpen;
  }

  /** `size` is what the frame counts for in the windows, with its padding. */
  onData(data: Buffer, size: number, isLast: boolean): void {
    this.#received += data.length;
    this.#receiveWindow -= size;
    const problem = this.#problemWithData(isLast);
    if (problem) {
      this.#owner.credit(size);
      this.reset(problem);
      return;
    }
    if (size > data.length) this.#credit(size - data.length);
    // A few bytes would keep alive all that was read with them.
    if (data.length) this.#body.add(isLast || data.length > COPIED_BYTES ? data : Buffer.from(data));
    if (isLast && this.#body.isOpen) this.#body.end();
  }

  onEnd(): void {
    this.onData(NOTHING, 0, true);
  }

  #problemWithData(isLast: boolean): number | undefined {
    if (!this.#body.isOpen) return Code.STREAM_CLOSED;
    if (this.#receiveWindow < 0) return Code.FLOW_CONTROL_ERROR;
    const declared = this.headers['content-length'];
    const missing = declared === undefined ? 0 : Number(declared) - this.#received;
    return missing < 0 || (isLast && missing > 0) ? Code.PROTOCOL_ERROR : undefined;
  }

  #credit(bytes: number): void {
    this.#owner.credit(bytes);
    this.#taken += bytes;
    if (this.#taken < STREAM_WINDOW_BYTES / 2 || !this.#body.isOpen) return;
    this.#owner.outbox.add(Frame.WINDOW_UPDATE, 0, this.#id, words(this.#taken));
    this.#receiveWindow += this.#taken;
    this.#taken = 0;
  }

  /** False if that makes the window larger than any may be. */
  widen(bytes: number): boolean {
    this.#sendWindow += bytes;
    if (this.#sendWindow > MAX_WINDOW_BYTES) return false;
    this.sendMore();
    return true;
  }

  sendMore(): void {
    const { outbox } = this.#owner;
    while (this.#sending) {
      const { data, at, isLast, written } = this.#sending;
      const size = Math.max(0, Math.min(data.length - at, this.#sendWindow, outbox.room));
      const isAll = at + size === data.length;
      if (!size && !isAll) {
        if (this.#sendWindow > 0) outbox.waitForRoom(this);
        return;
      }
      const payload = size === data.length ? data : data.subarray(at, at + size);
      outbox.add(Frame.DATA, isAll && isLast ? Flag.END_STREAM : 0, this.#id, payload);
      this.#sendWindow -= size;
      this.#sending.at += size;
      if (!isAll) continue;
      this.#sending = undefined;
      outbox.whenWritten(written);
    }
  }

  reset(code: number): void {
    if (this.#whenOver) this.#owner.outbox.add(Frame.RST_STREAM, 0, this.#id, words(code));
    this.close();
  }

  /** Every way that a stream ends comes through here. */
  close(): void {
    const callbacks = this.#whenOver;
    if (!callbacks) return;
    this.#whenOver = this.#sending = undefined;
    this.#owner.outbox.forget(this);
    this.#owner.release(this.#id, this.#headerBytes);
    this.#body.cut();
    for (const callback of callbacks) callback();
  }

  get input(): Readable {
    this.#input ??= this.#wanted().asStream();
    return this.#input;
  }

  receive(reader: BodyReader): void {
    this.#wanted().receive(reader);
  }

  /** A client may wait to hear that its body will be read. */
  #wanted(): RequestBody {
    if (this.headers.expect?.toLowerCase() === '100-continue' && this.#body.isOpen && !this.#isAnswered)
      this.#owner.outbox.addHeaders(this.#id, answerHead(100, {}), false);
    return this.#body;
  }

  abort(): void {
    this.reset(Code.INTERNAL_ERROR);
  }

  whenOver(callback: () => void): void {
    if (this.#whenOver) this.#whenOver.push(callback);
    else callback();
  }

  delivered(withinMs: number): Promise<void> {
    const timer = setTimeout(() => this.abort(), withinMs).unref();
    return new Promise((resolve) => this.whenOver(() => resolve(clearTimeout(timer))));
  }

  respond(status: number, headers: OutgoingHttpHeaders, body: Buffer, sent?: () => void): void {
    this.onAnswered?.();
    if (status !== 304) headers['content-length'] = body.length;
    if (this.#sendHead(status, headers) !== 'body follows') return;
    this.#send(body, true, () => {
      sent?.();
      this.#finish();
    });
  }

  async open(headers: OutgoingHttpHeaders, _binary: boolean | undefined, status = 200): Promise<Channel | undefined> {
    const outcome = this.#sendHead(status, headers);
    if (outcome === 'too late') return undefined;
    this.status = status;
    const output = outcome === 'complete' ? new Writable({ write: (_, __, written) => written() }) : this.#output();
    this.whenOver(() => output.destroy());
    return { output, framed: false };
  }

  #output(): Writable {
    const output = new Writable({
      write: (chunk, _, written) => this.#send(chunk, false, written),
      writev: (writes, written) => this.#send(Buffer.concat(writes.map(({ chunk }) => chunk)), false, written),
      final: (written) => this.#send(NOTHING, true, written),
      destroy: (error, done) => {
        if (output.writableFinished) this.#finish();
        else this.reset(error ? Code.INTERNAL_ERROR : Code.NO_ERROR);
        done(null);
      },
    });
    return output;
  }

  #sendHead(status: number, headers: OutgoingHttpHeaders): 'too late' | 'complete' | 'body follows' {
    if (this.#isAnswered || !this.#whenOver) return 'too late';
    this.#isAnswered = true;
    const { outbox } = this.#owner;
    const isComplete = this.method === 'HEAD' || status === 204 || status === 304;
    outbox.addHeaders(this.#id, answerHead(status, headers), isComplete);
    if (isComplete) outbox.whenWritten(() => this.#finish());
    return isComplete ? 'complete' : 'body follows';
  }

  #send(data: Buffer, isLast: boolean, written: () => void): void {
    if (this.#whenOver) this.#sending = { data, at: 0, isLast, written };
    this.sendMore();
  }

  /** A client that is still sending is told that it need not, as upstream tells it. */
  #finish(): void {
    if (this.#body.isOpen) this.reset(Code.NO_ERROR);
    else this.close();
  }
}

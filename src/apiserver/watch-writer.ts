import type { Status } from '../api/object.ts';
import type { Log } from '../base/log.ts';
import { Backlog, type Pending } from './backlog.ts';
import { encodeEvent } from './encoding.ts';
import { EventEncoder, type EventFormat } from './event-encoder.ts';
import type { Flusher } from './flusher.ts';
import type { Channel } from './http/exchange.ts';
import { normalizeStatus } from './reply.ts';

/** How long a watch that is over waits for a client that reads nothing. */
const LINGER_MS = 2000;
/** The length before a protobuf event, which a WebSocket's message does not need. */
const LENGTH_BYTES = 4;

/** Writes a watch's events as fast as its client reads. None is encoded until the client can take it. */
export class WatchWriter {
  readonly #backlog = new Backlog();
  readonly #format: EventFormat;
  readonly #flusher: Flusher;
  readonly #log: Log;
  #channel: Channel | undefined;
  #ending: { status?: Status } | undefined;
  #isScheduled = false;
  #linger: NodeJS.Timeout | undefined;

  constructor(format: EventFormat, flusher: Flusher, log: Log) {
    this.#format = format;
    this.#flusher = flusher;
    this.#log = log;
  }

  /** A client that is too far behind is cut off. */
  add(event: Pending): void {
    if (this.#backlog.add(event)) this.#schedule();
    else this.#channel?.output.destroy();
  }

  /** Ends the stream after the events that are waiting, and with an ERROR event if there is a `status`. */
  end(status?: Status): void {
    this.#ending ??= { status };
    this.#schedule();
    this.#linger ??= setTimeout(() => this.#channel?.output.destroy(), LINGER_MS).unref();
  }

  /** Resolves when the channel has closed. */
  async writeTo(channel: Channel): Promise<void> {
    this.#channel = channel;
    channel.output.on('drain', this.#flush);
    this.#schedule();
    await new Promise((resolve) => channel.output.on('close', resolve));
    clearTimeout(this.#linger);
  }

  #schedule(): void {
    if (!this.#isScheduled) this.#flusher.add(this.#flush);
    this.#isScheduled = true;
  }

  readonly #flush = (encoder = new EventEncoder()): void => {
    this.#isScheduled = false;
    try {
      if (this.#channel) this.#write(this.#channel, encoder);
    } catch (error) {
      this.#log.error(error, 'Could not send a watch event');
      this.#channel?.output.destroy();
    }
  };

  #write({ output, framed }: Channel, encoder: EventEncoder): void {
    if (output.writableEnded || output.destroyed || output.writableNeedDrain) return;
    this.#linger?.refresh();
    const backlog = this.#backlog;
    const format = this.#format;
    const start = framed && format.protobuf ? LENGTH_BYTES : 0;
    if (backlog.size)
      output.write(framed ? encoder.one(backlog, format).subarray(start) : encoder.batch(backlog, format));
    // What is left does not wait, or a long backlog would trickle.
    if (backlog.size) setImmediate(this.#flush);
    else if (this.#ending?.status)
      output.end(encodeEvent('ERROR', normalizeStatus(this.#ending.status), format.protobuf).subarray(start));
    else if (this.#ending) output.end();
  }
}

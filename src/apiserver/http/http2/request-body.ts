import { Readable } from 'node:stream';
import type { BodyReader } from '../exchange.ts';

/** What has come of a request's body, until somebody reads it. */
export class RequestBody {
  #chunks: Buffer[] = [];
  #state: 'open' | 'ended' | 'cut' = 'open';
  #reader: BodyReader | undefined;
  #isPaused = false;
  readonly #onTaken: (bytes: number) => void;

  /** `onTaken` hears of every byte once, when it has been read or dropped. */
  constructor(onTaken: (bytes: number) => void) {
    this.#onTaken = onTaken;
  }

  get isOpen(): boolean {
    return this.#state === 'open';
  }

  add(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#deliver();
  }

  end(): void {
    this.#state = 'ended';
    this.#deliver();
  }

  cut(): void {
    this.#state = 'cut';
    for (const { length } of this.#chunks.splice(0)) this.#onTaken(length);
    this.#deliver();
  }

  receive(reader: BodyReader): void {
    this.#reader = reader;
    this.#deliver();
  }

  /** As node:http's, it emits `aborted` if the body is cut short. */
  asStream(): Readable {
    const read = (): void => {
      this.#isPaused = false;
      this.#deliver();
    };
    const stream = new Readable({ read });
    this.receive({
      data: (chunk) => {
        this.#isPaused = !stream.push(chunk);
      },
      end: () => stream.push(null),
      cut: () => stream.destroy().emit('aborted'),
    });
    return stream;
  }

  #deliver(): void {
    while (this.#reader && !this.#isPaused && this.#chunks.length) {
      const chunks = this.#chunks;
      const chunk = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      this.#chunks = [];
      this.#onTaken(chunk.length);
      this.#reader.data(chunk);
    }
    const reader = this.#reader;
    if (!reader || this.isOpen || this.#chunks.length) return;
    this.#reader = undefined;
    if (this.#state === 'ended') reader.end();
    else reader.cut();
  }
}

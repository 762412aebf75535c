import type { KubeObject, WatchEvent } from '../api/object.ts';
import type { Backlog } from './backlog.ts';
import { encodeEvent, type Typed } from './encoding.ts';

const BATCH_BYTES = 256 * 1024;

/** How one watch shows its events. */
export interface EventFormat {
  protobuf: boolean;
  /** For a client that asked for another kind than the object's. */
  show?(object: KubeObject): Typed;
}

/** Serves the watches that are flushed together. They mostly want the same events, which it encodes and joins once. */
export class EventEncoder {
  readonly #frames = new Map<Typed, { type: string; protobuf: boolean; bytes: Buffer }>();
  #last: { events: WatchEvent<KubeObject>[]; protobuf: boolean; bytes: Buffer } | undefined;

  /** Takes the first event of a backlog. */
  one(backlog: Backlog, format: EventFormat): Buffer {
    return this.#frame(backlog.take() as WatchEvent<KubeObject>, format);
  }

  /** Takes as many events as make one write. */
  batch(backlog: Backlog, format: EventFormat): Buffer {
    const { protobuf, show } = format;
    if (!show && this.#last?.protobuf === protobuf && backlog.takeIfSame(this.#last.events)) return this.#last.bytes;
    const events: WatchEvent<KubeObject>[] = [];
    const frames: Buffer[] = [];
    for (let size = 0; backlog.size && size < BATCH_BYTES; ) {
      const event = backlog.take() as WatchEvent<KubeObject>;
      const frame = this.#frame(event, format);
      events.push(event);
      frames.push(frame);
      size += frame.length;
    }
    const bytes = frames.length === 1 ? (frames[0] as Buffer) : Buffer.concat(frames);
    if (!show) this.#last = { events, protobuf, bytes };
    return bytes;
  }

  #frame({ type, object }: WatchEvent<KubeObject>, { protobuf, show }: EventFormat): Buffer {
    if (show) return encodeEvent(type, show(object), protobuf);
    const known = this.#frames.get(object);
    if (known?.type === type && known.protobuf === protobuf) return known.bytes;
    const bytes = encodeEvent(type, object, protobuf);
    this.#frames.set(object, { type, protobuf, bytes });
    return bytes;
  }
}

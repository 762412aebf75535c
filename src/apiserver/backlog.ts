import type { KubeObject, WatchEvent } from '../api/object.ts';

/** How far a watcher may fall behind. The objects that a watch begins with are the store's own, and count for nothing. */
export const MAX_BACKLOG = { events: 50_000, bytes: 96 * 2 ** 20 };

export interface Pending extends WatchEvent<KubeObject> {
  /** What it keeps in memory that the store may have let go. */
  size: number;
}

/** The events that a watcher has not read yet. It holds only references: the objects are shared. */
export class Backlog {
  #events: (Pending | undefined)[] = [];
  #head = 0;
  #changes = 0;
  #bytes = 0;

  get size(): number {
    return this.#events.length - this.#head;
  }

  /** False if the watcher is too far behind, and must be cut off. */
  add(event: Pending): boolean {
    if (this.#changes >= MAX_BACKLOG.events || this.#bytes >= MAX_BACKLOG.bytes) return false;
    this.#events.push(event);
    this.#count(event, 1);
    return true;
  }

  take(): WatchEvent<KubeObject> | undefined {
    const event = this.#events[this.#head];
    if (!event) return undefined;
    this.#count(event, -1);
    this.#events[this.#head++] = undefined;
    if (this.#head * 2 >= this.#events.length && (this.#head > 1024 || !this.size)) {
      this.#events = this.#events.slice(this.#head);
      this.#head = 0;
    }
    return { type: event.type, object: event.object };
  }

  /** Empties it if it holds just these events. */
  takeIfSame(events: readonly WatchEvent<KubeObject>[]): boolean {
    const isSame = ({ type, object }: WatchEvent<KubeObject>, index: number): boolean => {
      const own = this.#events[this.#head + index];
      return own?.object === object && own.type === type;
    };
    if (events.length !== this.size || !events.every(isSame)) return false;
    this.#events = [];
    this.#head = this.#changes = this.#bytes = 0;
    return true;
  }

  #count({ size }: Pending, sign: number): void {
    this.#bytes += sign * size;
    if (size) this.#changes += sign;
  }
}

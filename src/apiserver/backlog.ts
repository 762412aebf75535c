import type { KubeObject, WatchEvent } from '../api/object.ts';

/** How many events a watcher may fall behind, besides those that its watch began with. */
const MAX_BACKLOG = 50_000;

/** The events that a watcher has not read yet. It holds only references: the objects are shared. */
export class Backlog {
  #events: WatchEvent<KubeObject>[] = [];
  #head = 0;
  #limit = Infinity;

  get size(): number {
    return this.#events.length - this.#head;
  }

  /** False if the watcher is too far behind, and must be cut off. */
  add(event: WatchEvent<KubeObject>): boolean {
    return this.size < this.#limit && this.#events.push(event) > 0;
  }

  take(): WatchEvent<KubeObject> | undefined {
    if (!this.size) return undefined;
    if (this.#limit === Infinity) this.#limit = this.size + MAX_BACKLOG;
    const event = this.#events[this.#head++];
    if (this.#head * 2 >= this.#events.length && (this.#head > 1024 || !this.size)) {
      this.#events = this.#events.slice(this.#head);
      this.#head = 0;
    }
    return event;
  }
}

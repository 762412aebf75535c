import { backOffDelay } from '../base/back-off.ts';
import type { Enqueue } from '../client/controller.ts';

const RETRY = { firstMs: 100, longestMs: 10_000 };
/** A pod is tried again at once this many times. After that, a busy cluster must not spend itself on retries. */
const PROMPT_RETRIES = 3;

/** The pods that fit nowhere, until the cluster changes in a way that might help. */
export class WaitingRoom {
  readonly #attempts = new Map<string, number>();
  readonly #notBefore = new Map<string, number>();

  admit(key: string, now: number): void {
    const attempts = (this.#attempts.get(key) ?? 0) + 1;
    this.#attempts.set(key, attempts);
    this.#notBefore.set(key, now + backOffDelay(RETRY, attempts - PROMPT_RETRIES));
  }

  forget(key: string): void {
    this.#attempts.delete(key);
    this.#notBefore.delete(key);
  }

  release(enqueue: Enqueue, now: number): void {
    for (const [key, due] of this.#notBefore) enqueue(key, due - now);
    this.#notBefore.clear();
  }
}

import { backOffDelay } from '../base/back-off.ts';
import type { Enqueue } from '../client/controller.ts';
import type { PodInfo } from './pod-info.ts';

const RETRY = { firstMs: 100, longestMs: 10_000 };
/** A pod is tried again at once this many times. After that, a busy cluster must not spend itself on retries. */
const PROMPT_RETRIES = 3;

/** The pods that fit nowhere, until the cluster changes in a way that might help. */
export class UnschedulablePods {
  readonly #attempts = new Map<string, number>();
  readonly #waiting = new Map<string, { notBefore: number; priority: number }>();
  /** Those that another pod's arrival can help. */
  readonly #sociable = new Set<string>();

  admit(key: string, { priority, terms, spec }: PodInfo, now: number): void {
    const attempts = (this.#attempts.get(key) ?? 0) + 1;
    this.#attempts.set(key, attempts);
    this.#waiting.set(key, { notBefore: now + backOffDelay(RETRY, attempts - PROMPT_RETRIES), priority });
    if (spec.topologySpreadConstraints || terms.some(({ weight }) => weight > 0)) this.#sociable.add(key);
  }

  forget(key: string): void {
    this.#attempts.delete(key);
    this.#waiting.delete(key);
    this.#sociable.delete(key);
  }

  /** Lets the pods out, the most important first. */
  release(enqueue: Enqueue, now: number, cause: 'room' | 'arrival'): void {
    const keys = [...(cause === 'room' ? this.#waiting.keys() : this.#sociable)];
    const priorityOf = (key: string): number => this.#waiting.get(key)?.priority ?? 0;
    for (const key of keys.sort((a, b) => priorityOf(b) - priorityOf(a))) {
      enqueue(key, (this.#waiting.get(key)?.notBefore ?? now) - now);
      this.#waiting.delete(key);
      this.#sociable.delete(key);
    }
  }
}

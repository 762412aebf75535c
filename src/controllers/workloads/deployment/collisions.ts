import type { Deployment } from '../../../api/generated/apps-v1.ts';
import { keyOf } from '../../../api/object.ts';

const FREE_COLLISIONS = 3;
const FIRST_WAIT_MS = 1000;

/**
 * A webhook or a feature gate that changes each new ReplicaSet's template makes every one of them a collision, for ever.
 * Upstream is slowed by its rate limits. Here the wait doubles until the Deployment's spec changes.
 */
export class Collisions {
  readonly #streaks = new Map<string, { of: string; count: number; notBefore: number }>();

  /** Counts one, or throws if it is too soon for another. */
  count({ metadata }: Deployment, now: number): void {
    const of = `${metadata.uid} ${metadata.generation}`;
    const earlier = this.#streaks.get(keyOf(metadata));
    const { count, notBefore } = earlier?.of === of ? earlier : { count: 0, notBefore: 0 };
    if (now < notBefore)
      throw new Error(
        'each new ReplicaSet is stored with another template: a webhook, a policy or a feature gate that is off changes it',
      );
    const wait = count < FREE_COLLISIONS ? 0 : FIRST_WAIT_MS * 2 ** (count - FREE_COLLISIONS);
    this.#streaks.set(keyOf(metadata), { of, count: count + 1, notBefore: now + wait });
  }

  forget(key: string): void {
    this.#streaks.delete(key);
  }
}

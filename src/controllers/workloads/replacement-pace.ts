import type { Node, Pod } from '../../api/generated/core-v1.ts';
import { type KubeObject, keyOf } from '../../api/object.ts';
import { backOffDelay } from '../../base/back-off.ts';
import type { Clock } from '../../base/clock.ts';
import { deepEqual } from '../../base/json.ts';
import type { Collection } from '../../client/collection.ts';
import { type ControllerContext, on, type Trigger } from '../../client/controller.ts';
import { findCondition } from '../../rules/conditions.ts';
import type { Dependents } from './dependents.ts';

const RETRY = { firstMs: 1000, longestMs: 300_000 };
const PROMPT_ROUNDS = 5;

interface Streak {
  /** How often pods were made after one was rejected, and when that last was. */
  rounds: number;
  lastAt: number;
  /** One has been rejected since. */
  isOwed: boolean;
}

/** Its node refused it, or a taint drove it out before it began. Its replacement is likely to fare the same. */
const isRejected = ({ status }: Pod): boolean =>
  !status.containerStatuses &&
  (status.message?.startsWith('Pod was rejected') === true ||
    findCondition(status.conditions, 'DisruptionTarget')?.reason === 'DeletionByTaintManager');

const termsOf = (node: Node | undefined): unknown =>
  node && [node.metadata.labels, node.spec.taints, node.status.allocatable];

/**
 * Backs off from replacing pods that are rejected as soon as they are made. Upstream is held back only by its client's
 * rate limit; here that loop would take the whole thread, and no cluster time would pass.
 */
export class ReplacementPace<Owner extends KubeObject> {
  readonly triggers: Trigger[];
  readonly #clock: Clock;
  /** By the owner's key. A change to its spec, or to any node, is a fresh start. */
  readonly #streaks = new Map<string, Streak>();

  constructor({ collection, clock }: ControllerContext, owners: Collection<Owner>, dependents: Dependents<Owner, Pod>) {
    this.#clock = clock;
    this.triggers = [
      on(owners, ({ object, old, current }) => {
        if (old?.metadata.generation !== current?.metadata.generation) this.#streaks.delete(keyOf(object.metadata));
        return [];
      }),
      on(collection('v1', 'Pod'), ({ object, old }) => {
        const owner = old && isRejected(object) && !isRejected(old) ? dependents.ownerOf(object) : undefined;
        if (owner) this.#noteRejection(keyOf(owner.metadata));
        return [];
      }),
      on(collection('v1', 'Node'), ({ old, current }) => {
        if (this.#streaks.size === 0 || deepEqual(termsOf(old), termsOf(current))) return [];
        const keys = [...this.#streaks.keys()];
        this.#streaks.clear();
        return keys;
      }),
    ];
  }

  /** How long the owner must wait before it makes pods. */
  delayFor({ metadata }: Owner): number {
    const streak = this.#streaks.get(keyOf(metadata));
    if (!streak?.isOwed) return 0;
    return Math.max(0, streak.lastAt + backOffDelay(RETRY, streak.rounds - PROMPT_ROUNDS + 1) - this.#clock.now());
  }

  /** To be called before the owner makes pods. */
  noteRound({ metadata }: Owner): void {
    const streak = this.#streaks.get(keyOf(metadata));
    if (!streak?.isOwed) return;
    this.#streaks.set(keyOf(metadata), { rounds: streak.rounds + 1, lastAt: this.#clock.now(), isOwed: false });
  }

  #noteRejection(key: string): void {
    const now = this.#clock.now();
    const streak = this.#streaks.get(key);
    const goesOn = streak && now - streak.lastAt < 2 * RETRY.longestMs;
    this.#streaks.set(key, { ...(goesOn ? streak : { rounds: 0, lastAt: now }), isOwed: true });
  }
}

import type { EventSource, ObjectReference } from '../api/generated/core-v1.ts';
import { RecentMap } from '../base/recent-map.ts';

const REMEMBERED_SUBJECTS = 4096;
const REMEMBERED_MESSAGES = 64;
const BURST = 25;
const REFILL_MS = 300_000;
const COMBINE_AT = 10;
const COMBINE_WITHIN_MS = 600_000;

export interface Occurrence {
  source: EventSource;
  subject: ObjectReference;
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** One Event object, which counts the occurrences that it stands for. */
export interface Tally {
  name: string;
  firstSeen: number;
  count: number;
  /** Its latest write, which the next must follow. */
  written?: Promise<void>;
}

/** What one source has said of one object. */
interface History {
  tokens: number;
  refilled: number;
  reasons: Map<string, { messages: Set<string>; lastSeen: number }>;
  tallies: RecentMap<Tally>;
}

/** Decides which Event an occurrence belongs to: repeats are counted, similar ones combined and floods dropped. */
export class EventLedger {
  readonly #histories = new RecentMap<History>(REMEMBERED_SUBJECTS);
  /** The clock has only milliseconds. Below that, this keeps two processes from choosing the same name. */
  readonly #nanos = BigInt(Math.floor(Math.random() * 900_000));
  #lastStamp = 0n;

  /** Undefined if the occurrence is not to be written. It is still counted in the next one that is. */
  enter(occurrence: Occurrence, now: number): { tally: Tally; message: string } | undefined {
    const { source, subject, type, reason } = occurrence;
    const about = `${source.component} ${source.host} ${subject.kind} ${subject.namespace} ${subject.name} ${subject.uid}`;
    const history = this.#histories.ensure(`${about} ${type}`, () => ({
      tokens: BURST,
      refilled: now,
      reasons: new Map(),
      tallies: new RecentMap(REMEMBERED_MESSAGES),
    }));

    const combined = isOneOfMany(history, occurrence, now);
    const message = `${combined ? '(combined from similar events): ' : ''}${occurrence.message}`;
    const key = combined ? reason : `${reason} ${subject.fieldPath} ${message}`;
    const tally = history.tallies.ensure(key, () => ({ name: this.#name(subject, now), firstSeen: now, count: 0 }));
    tally.count++;

    history.tokens = Math.min(BURST, history.tokens + (now - history.refilled) / REFILL_MS);
    history.refilled = now;
    if (history.tokens < 1) return undefined;
    history.tokens--;
    return { tally, message };
  }

  /** The subject's name and the time in nanoseconds, so that the Events of one object sort in the order they began. */
  #name({ name = '' }: ObjectReference, now: number): string {
    const stamp = BigInt(Math.floor(now)) * 1_000_000n + this.#nanos;
    this.#lastStamp = stamp > this.#lastStamp ? stamp : this.#lastStamp + 1n;
    const prefix = name.length > 236 ? name.slice(0, 236).replace(/[-.]$/, '0') : name;
    return `${prefix}.${this.#lastStamp.toString(16)}`;
  }
}

function isOneOfMany({ reasons }: History, { reason, message }: Occurrence, now: number): boolean {
  const recent = reasons.get(reason);
  const messages = recent && now - recent.lastSeen <= COMBINE_WITHIN_MS ? recent.messages : new Set<string>();
  reasons.set(reason, { messages: messages.add(message), lastSeen: now });
  if (messages.size < COMBINE_AT) return false;
  const [oldest = ''] = messages;
  return messages.delete(oldest);
}

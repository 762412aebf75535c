// All the lines of one log that tell of one cause, in bounded memory.
import type { Evidence } from '../finding.ts';
import type { Sign } from './signatures/signature.ts';
import type { Stamp } from './time.ts';

const MAX_NAMES = 50;
const MAX_EVIDENCE = 6;
/** Kubernetes retries at least this often, so a longer pause means that the trouble had passed. */
const PAUSE_MS = 150_000;

export interface Sighting {
  sign: Sign;
  stamp?: Stamp;
  /** The machine whose journal has it. */
  host?: string;
  /** The pod that said it, or the object that an Event is about. */
  speaker?: string;
  /** It came soon after the start of a kubelet or a control plane. */
  isStarting: boolean;
  /** How long it had gone on, where an Event says so. */
  lastedMs?: number;
  cite(): Evidence;
}

export class Tally {
  sign: Sign;
  readonly host: string | undefined;
  readonly subjects = new Set<string>();
  readonly items = new Set<string>();
  readonly evidence: Evidence[] = [];
  lines = 0;
  first: Stamp | undefined;
  last: Stamp | undefined;
  /** The longest time for which it went on without a pause. */
  lastedMs = 0;
  /** The longest duration that a line gave. */
  longestMs = 0;
  isStarting = true;
  #runMs = 0;

  constructor({ sign, host }: Sighting) {
    this.sign = sign;
    this.host = sign.isOfNode ? host : undefined;
  }

  add({ sign, stamp, speaker, isStarting, lastedMs = 0, cite }: Sighting): void {
    const isClearer = this.sign.isVague && !sign.isVague;
    const isNewItem = sign.item !== undefined && !this.items.has(sign.item) && this.items.size < MAX_NAMES;
    if (isClearer) {
      this.sign = sign;
      this.evidence.unshift(cite());
    } else if (this.evidence.length < (isNewItem ? 2 : 1) * MAX_EVIDENCE) this.evidence.push(cite());
    if (isNewItem && sign.item) this.items.add(sign.item);
    // A controller that tells of an object is not itself in trouble.
    for (const subject of [sign.subject, sign.isInObjects && sign.subject ? undefined : speaker])
      if (subject && this.subjects.size < MAX_NAMES) this.subjects.add(subject);
    this.lines++;
    this.longestMs = Math.max(this.longestMs, sign.ms ?? 0);
    this.isStarting &&= isStarting;
    const step = stamp && this.last ? stamp.time - this.last.time : 0;
    this.#runMs = Math.abs(step) > PAUSE_MS ? 0 : this.#runMs + step;
    this.lastedMs = Math.max(this.lastedMs, this.#runMs, lastedMs);
    this.first ??= stamp;
    this.last = stamp ?? this.last;
  }
}

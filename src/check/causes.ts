// Gathers the plans that have gone wrong by cause, and has one plan of each cause confirmed.
import { type Suspect, shareCause } from './suspect.ts';

export interface Cause {
  /** The plan that is reported: confirmed, unless the cause is accepted. */
  suspect: Suspect;
  others: string[];
  marks: string[];
}

export const idOf = ({ marks, type }: Suspect): string =>
  (marks[0] ?? '').replace(/^object:/, `${type}:`).replace(' ', '/');

export class Causes {
  /** How many suspects were cleared by their repetitions. */
  unconfirmed = 0;
  /** Those that are waiting to be confirmed, or being so. */
  readonly pending = new Set<Suspect>();
  readonly #confirmed: Cause[] = [];
  readonly #confirming = new Map<Suspect, Promise<unknown>>();
  readonly #accepted: ReadonlySet<string>;

  constructor(accepted: readonly string[]) {
    this.#accepted = new Set(accepted);
  }

  /** An id stays good when another plan of its cause comes first. */
  isAccepted({ marks }: Pick<Cause, 'marks'>): boolean {
    const bare = (text: string): string =>
      text.replace(/^(object|end-state|deleted|left-behind|duplicate):/, '').replace(' ', '/');
    return [...this.#accepted].some((id) => marks.some((mark) => bare(mark) === bare(id)));
  }

  /** Causes that a later plan has linked are one. */
  all(): Cause[] {
    const merged: Cause[] = [];
    for (const cause of this.#confirmed) {
      const same = merged.find((each) => shareCause(each, cause));
      same?.others.push(cause.suspect.plan.id, ...cause.others);
      same?.marks.push(...cause.marks);
      if (!same) merged.push({ ...cause, others: [...cause.others], marks: [...cause.marks] });
    }
    return merged;
  }

  addConfirmed(suspect: Suspect): void {
    this.#confirmed.push({ suspect, others: [], marks: [...suspect.marks] });
  }

  async add(suspect: Suspect, confirm: () => Promise<Suspect | undefined>): Promise<void> {
    this.pending.add(suspect);
    for (let ahead = this.#ahead(suspect); ahead; ahead = this.#ahead(suspect)) await ahead;
    const known = this.#confirmed.find((cause) => shareCause(cause, suspect));
    if (known) {
      known.others.push(suspect.plan.id);
      known.marks.push(...suspect.marks);
    } else if (this.isAccepted(suspect)) this.addConfirmed(suspect);
    else {
      const confirming = confirm().then((confirmed) => (confirmed ? this.addConfirmed(confirmed) : this.unconfirmed++));
      const settled = confirming.finally(() => this.#confirming.delete(suspect));
      this.#confirming.set(suspect, settled);
      await settled;
    }
    this.pending.delete(suspect);
  }

  #ahead(suspect: Suspect): Promise<unknown> | undefined {
    return [...this.#confirming].find(([other]) => shareCause(other, suspect))?.[1];
  }
}

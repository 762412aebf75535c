import type { Observation } from '../finding.ts';
import { Observations } from './observations.ts';
import { RewriteCounter, type Rewrites } from './rewrites.ts';
import type { Sink } from './scanner.ts';
import { hasYear } from './time.ts';
import { YearGuesser } from './years.ts';

const MAX_ADDRESSES = 10_000;

interface Batch {
  rewrites: RewriteCounter;
  /** Times with a year, by which to date those without. */
  strong?: number;
  observed?: number;
  weak?: number;
}

export interface Collected {
  observations: Observation[];
  rewrites: Rewrites[];
  /** If nothing that was read gave one. */
  assumedYear?: number;
}

/** What the scanners of all logs have found. */
export class LogCollector {
  readonly #batches: Batch[] = [];
  readonly #observations = new Observations();
  readonly #onSecrets: Sink['secrets'];

  constructor(onSecrets: Sink['secrets']) {
    this.#onSecrets = onSecrets;
  }

  /** The kinds of line of which there were too many separate episodes to keep. */
  get overflows(): string[] {
    return [...this.#observations.overflows];
  }

  /** For one log. `strong` is a time near its own, if one is known. */
  sink(how: 'add' | 'keep', strong?: number): Sink {
    const batch: Batch = { rewrites: new RewriteCounter(), strong };
    const last = new Map<string, number>();
    const source = this.#batches.push(batch) - 1;
    return {
      secrets: this.#onSecrets,
      dated(time, isStrong) {
        batch[isStrong ? 'strong' : 'weak'] ??= time;
      },
      offer: (type, time, subject = '', make) => {
        if (type === 'write' || type === 'conflict') return batch.rewrites.count(subject, time, make);
        // A client that retries says the same many times a second.
        if (type === 'refused' && Math.abs(time - (last.get(subject) ?? Infinity)) < 1000) return;
        const observation = make();
        this.#observations[how](source, observation);
        if (hasYear(observation.time)) batch.observed ??= observation.time;
        if (last.size >= MAX_ADDRESSES) last.clear();
        if (type === 'refused') last.set(observation.subject ?? '', time);
      },
    };
  }

  /** Everything, with its year: that of its own log, of another, or of `fallback`. */
  dated(now: number, fallback: number | undefined): Collected {
    const references = this.#batches.map(({ strong, observed, weak }) => strong ?? observed ?? weak);
    const common = references.find((each) => each !== undefined) ?? fallback;
    const years = new YearGuesser(now);
    const date = (time: number, source: number): number => years.date(time, references[source] ?? common);
    const observations = this.#observations
      .all()
      .map(({ source, observation }) => ({ ...observation, time: date(observation.time, source) }));
    const rewrites = this.#batches.flatMap((batch, source) =>
      batch.rewrites.hot.map((run) => ({ ...run, first: date(run.first, source), last: date(run.last, source) })),
    );
    return { observations, rewrites, assumedYear: years.assumedYear };
  }
}

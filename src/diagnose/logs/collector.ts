import type { Observation } from '../finding.ts';
import { Calendar, type DatedLog } from './calendar.ts';
import { LogClock } from './log-clock.ts';
import { Observations } from './observations.ts';
import { RewriteCounter, type Rewrites } from './rewrites.ts';
import type { Sink } from './scanner.ts';
import { type Sighting, Tally } from './tally.ts';
import { UnexplainedErrors } from './unexplained.ts';

const MAX_ADDRESSES = 10_000;
/** What a starting kubelet or control plane waits for, it asks for more often than this. */
const RETRY_MS = 30_000;
export const MAX_CAUSES = 200;

interface Log extends DatedLog {
  rewrites: RewriteCounter;
  tallies: Map<string, Tally>;
}

/** What one log says about one cause. Those of other logs about the same cause have the same `key`. */
export interface Trouble {
  key: string;
  tally: Tally;
  start: number;
  end: number;
  /** The log goes on without it, or it came with a start. */
  hasPassed: boolean;
  /** It goes on for longer than a retry would have taken. */
  isOver: boolean;
}

export interface Collected {
  observations: Observation[];
  rewrites: Rewrites[];
  troubles: Trouble[];
  /** If nothing that was read gave one. */
  assumedYear?: number;
  /** What was assumed about time zones. */
  notes: string[];
}

/** What the scanners of all logs have found. */
export class LogCollector {
  readonly unexplained = new UnexplainedErrors();
  /** The kinds of finding of which there were too many separate causes to keep. */
  readonly crowded = new Set<string>();
  readonly #logs: Log[] = [];
  readonly #observations = new Observations();
  readonly #causesByKind = new Map<string, Set<string>>();
  readonly #onSecrets: Sink['secrets'];

  constructor(onSecrets: Sink['secrets']) {
    this.#onSecrets = onSecrets;
  }

  /** The kinds of line of which there were too many separate episodes to keep. */
  get overflows(): string[] {
    return [...this.#observations.overflows];
  }

  /** For one log. `endedAt` is known for one that is quoted in an object. */
  sink(file: string, how: 'add' | 'keep', endedAt?: number): Sink {
    const log: Log = { file, endedAt, clock: new LogClock(), rewrites: new RewriteCounter(), tallies: new Map() };
    const last = new Map<string, number>();
    const source = this.#logs.push(log) - 1;
    return {
      clock: log.clock,
      secrets: this.#onSecrets,
      unexplained: this.unexplained,
      sight: (sighting) => this.#count(log, sighting),
      offer: (type, time, subject = '', make) => {
        if (type === 'write' || type === 'conflict') return log.rewrites.count(subject, time, make);
        // A client that retries says the same many times a second.
        if (type === 'refused' && Math.abs(time - (last.get(subject) ?? Infinity)) < 1000) return;
        const observation = make();
        this.#observations[how](source, observation);
        if (last.size >= MAX_ADDRESSES) last.clear();
        if (type === 'refused') last.set(observation.subject ?? '', time);
      },
    };
  }

  #count({ file, tallies }: Log, sighting: Sighting): void {
    const { sign, host = '', speaker = file } = sighting;
    const key = `${sign.kind} ${sign.key ?? sign.seen} ${sign.isOfNode ? host : ''} ${sign.isOfProgram ? speaker : ''}`;
    let tally = tallies.get(key);
    if (!tally) {
      const causes = this.#causesByKind.get(sign.kind) ?? new Set();
      if (causes.size >= MAX_CAUSES && !causes.has(key)) return void this.crowded.add(sign.kind);
      this.#causesByKind.set(sign.kind, causes.add(key));
      tally = new Tally(sighting);
      tallies.set(key, tally);
    }
    tally.add(sighting);
  }

  /** Everything, in UTC and with its year: that of its own log, of another, or of `fallback`. */
  dated(now: number, fallback: number | undefined): Collected {
    const calendar = new Calendar(this.#logs, now, fallback);
    const endOf = (log: Log): number => calendar.date(log.clock.latest ?? {}, log);
    const observations = this.#observations.all().map(({ source, observation }) => {
      const log = this.#logs[source] as Log;
      const time = calendar.date(observation, log);
      const isStarting = observation.isStarting && endOf(log) > time;
      return { ...observation, time, isStarting, isOver: endOf(log) - time > RETRY_MS, isUndated: !observation.time };
    });
    const rewrites = this.#logs.flatMap((log) =>
      log.rewrites.hot.map((run) => {
        const date = (time: number): number => calendar.date({ time, isLocal: run.examples[0]?.isLocal }, log);
        return { ...run, first: date(run.first), last: date(run.last) };
      }),
    );
    const troubles = this.#logs.flatMap((log) => {
      const spans = [...log.tallies].map(([key, tally]) => {
        const times = [tally.first, tally.last].map((stamp) => calendar.date(stamp ?? {}, log));
        return { key, tally, start: Math.min(...times), end: Math.max(...times) };
      });
      // A few lines of errors that someone picked out do not show that any of them had passed.
      const endsWell =
        log.clock.lastError?.time !== log.clock.latest?.time && spans.every(({ end }) => end < endOf(log));
      return spans.map((span) => {
        const quietMs = endOf(log) - span.end;
        const wasStart = span.tally.isStarting && (quietMs > 0 || !!log.endedAt);
        return { ...span, hasPassed: endsWell || wasStart || quietMs > 60_000, isOver: quietMs > RETRY_MS };
      });
    });
    return { observations, rewrites, troubles, assumedYear: calendar.assumedYear, notes: calendar.notes };
  }
}

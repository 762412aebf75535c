// Puts the times of all logs on one axis, and keeps track of what had to be assumed for that.
import type { LogClock } from './log-clock.ts';
import { formatZone, hasYear, inYearOf, latestBefore, type Stamp } from './time.ts';

const MAX_NOTES = 5;
/** A log is from the past, give or take a time zone. */
const AHEAD_MS = 15 * 3_600_000;

export interface DatedLog {
  file: string;
  clock: LogClock;
  /** For a log that is quoted in an object, when it ended. */
  endedAt?: number;
}

export class Calendar {
  /** If a time needed a year, and nothing that was read gave one. */
  assumedYear: number | undefined;
  readonly #now: number;
  readonly #common: number | undefined;
  readonly #zonesOfHosts = new Map<string | undefined, number>();
  readonly #awayFromUtc: DatedLog | undefined;
  readonly #notes = new Set<string>();

  constructor(logs: readonly DatedLog[], now: number, fallback: number | undefined) {
    this.#now = now;
    this.#common = logs.map(({ clock, endedAt }) => endedAt ?? clock.reference).find(Boolean) ?? fallback;
    for (const { clock } of logs)
      if (clock.host && clock.zone !== undefined) this.#zonesOfHosts.set(clock.host, clock.zone);
    this.#awayFromUtc = logs.find(({ clock }) => clock.zone || clock.statedZone);
  }

  get notes(): string[] {
    return [...this.#notes];
  }

  /** In UTC. A line with no time at all is put where the rest of the evidence is. */
  date({ time, isLocal }: Partial<Stamp>, log: DatedLog): number {
    const reference = log.endedAt ?? log.clock.reference ?? this.#common;
    if (!time) return reference ?? this.#now;
    const dated = hasYear(time) ? time : inYearOf(time, reference ?? this.#guessEnd(log, time));
    return isLocal ? dated - this.#zoneOf(log) : dated;
  }

  /** All of a log is dated from its end, so that one that crosses New Year stays in order. */
  #guessEnd({ clock }: DatedLog, time: number): number {
    const end = latestBefore(clock.latest?.time ?? time, this.#now + AHEAD_MS);
    this.assumedYear = new Date(end).getUTCFullYear();
    return end;
  }

  #zoneOf({ file, clock }: DatedLog): number {
    const zone = clock.zone ?? this.#zonesOfHosts.get(clock.host);
    const other = this.#awayFromUtc;
    if (!other || zone === 0 || this.#notes.size >= MAX_NOTES) return zone ?? 0;
    const why =
      zone === undefined
        ? `although ${other.file} has times in ${formatZone(other.clock.zone || other.clock.statedZone || 0)}`
        : `as ${clock.zone === undefined ? 'another log of its host shows' : 'its other times show'}`;
    this.#notes.add(`Times with no zone in ${file} are taken as ${formatZone(zone ?? 0)}, ${why}.`);
    return zone ?? 0;
  }
}

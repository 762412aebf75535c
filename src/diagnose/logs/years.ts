// klog's lines have no year, so they borrow one from whatever else was read.
import { hasYear, inYearOf } from './time.ts';

/** Dates times by `reference`, or else takes them to be recent and notes the year that it assumed. */
export class YearGuesser {
  assumedYear: number | undefined;
  readonly #now: number;

  constructor(now: number) {
    this.#now = now;
  }

  date(time: number, reference: number | undefined): number {
    if (hasYear(time)) return time;
    // A log is from the past, give or take a time zone.
    const dated = Number.isNaN(time)
      ? (reference ?? this.#now)
      : inYearOf(time, reference ?? this.#now - 181 * 86_400_000);
    if (reference === undefined) this.assumedYear = new Date(dated).getUTCFullYear();
    return dated;
  }
}

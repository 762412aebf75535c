// klog and journald write neither a year nor a zone. Both are worked out from the other times in the same log.
import type { Header } from './header.ts';
import { hasYear, inYearOf, type Stamp } from './time.ts';

const ZONE_STEP_MS = 15 * 60_000;
const FARTHEST_ZONE_MS = 14 * 3_600_000;
/** How long a line may take to be collected. A CI runner may print it any time later, so little is allowed there. */
const LAG_MS = { journal: 120_000, other: 5000 };
/** Lines that follow each other are taken to be this close. */
const NEARBY_MS = 7 * 60_000;

const aheadBy = (a: number, b: number): number => (hasYear(a) && hasYear(b) ? a : inYearOf(a, b)) - b;

/** How far one clock is set ahead of another, if the two can have been read at one moment. */
function zoneBetween(a: Stamp, b: Stamp, lagMs: number): number | undefined {
  const ahead = aheadBy(a.time, b.time);
  const zone = Math.round(ahead / ZONE_STEP_MS) * ZONE_STEP_MS || 0;
  return Math.abs(zone) <= FARTHEST_ZONE_MS && Math.abs(ahead - zone) <= lagMs ? zone : undefined;
}

class Votes {
  readonly #counts = new Map<number | undefined, number>();
  #total = 0;

  /** `undefined` is a vote against every zone. */
  add(zone: number | undefined): void {
    this.#counts.set(zone, (this.#counts.get(zone) ?? 0) + 1);
    this.#total++;
  }

  get majority(): number | undefined {
    return [...this.#counts].find(([, count]) => count * 2 > this.#total)?.[0];
  }
}

export class LogClock {
  /** That of the last line that had one. */
  latest: Stamp | undefined;
  /** That of the last line at error level. */
  lastError: Stamp | undefined;
  host: string | undefined;
  /** Times with a year, of which the first is the surest: a trace's, a line's own, and a collector's. */
  readonly #dated: { trace?: number; own?: number; outer?: number } = {};
  readonly #withinLines = new Votes();
  readonly #betweenLines = new Votes();
  #lastLocal: Stamp | undefined;
  #lastZoned: Stamp | undefined;

  /** A time with a year, near the log's own. */
  get reference(): number | undefined {
    return this.#dated.trace ?? this.#dated.own ?? this.#dated.outer;
  }

  /** How far ahead of UTC its local times are, if it shows that. */
  get zone(): number | undefined {
    return this.#withinLines.majority ?? this.#betweenLines.majority;
  }

  /** The zone that its last zoned time named. */
  get statedZone(): number | undefined {
    return this.#lastZoned?.offset;
  }

  /** When a line was written. `traced` is the same moment with a year, on the program's own clock. */
  read({ own, outer, host }: Header, traced?: number): Stamp | undefined {
    this.host ??= host && Buffer.from(host).toString();
    if (traced) this.#dated.trace ??= traced;
    if (own && hasYear(own.time)) this.#dated.own ??= own.time;
    if (outer && hasYear(outer.time)) this.#dated.outer ??= outer.time;
    const lagMs = host ? LAG_MS.journal : LAG_MS.other;
    let stamp = traced ? { time: traced, isLocal: true } : own;
    if (stamp && own && outer) {
      // A program may have another zone than the journal around it. Its time is then put in the journal's.
      if (own.isLocal && outer.isLocal) stamp = { ...stamp, time: stamp.time - (zoneBetween(own, outer, lagMs) ?? 0) };
      else if (own.isLocal) this.#withinLines.add(zoneBetween(own, outer, lagMs));
      else if (outer.isLocal) this.#withinLines.add(zoneBetween(outer, own, lagMs));
    }
    if (stamp) this.#compareWithNeighbour(stamp);
    this.latest = stamp ?? this.latest;
    return this.latest;
  }

  #compareWithNeighbour(stamp: Stamp): void {
    const isSwitch = this.latest?.isLocal !== stamp.isLocal;
    if (stamp.isLocal) this.#lastLocal = stamp;
    else this.#lastZoned = stamp;
    if (!isSwitch || !this.#lastLocal || !this.#lastZoned?.offset) return;
    const ahead = aheadBy(this.#lastLocal.time, this.#lastZoned.time);
    const zone = [this.#lastZoned.offset, 0].find((each) => Math.abs(ahead - each) < NEARBY_MS);
    if (zone !== undefined) this.#betweenLines.add(zone);
  }
}

// What logs of any length say, in bounded memory. Where there is too much, lines that tell of one episode become one.
import { countOf, groupsBy, type Observation, startOf } from '../finding.ts';

/** Of each type, twice this many are held at most. */
export const MAX_EPISODES = 10_000;
/** These may still be growing, so they are not judged yet. */
const RECENT = 2500;
/** Lines that are closer than this are one episode to the detector that reads them. */
const GAP_MS: Partial<Record<Observation['type'], number>> = {
  hang: 2000,
  'lock-error': 5000,
  lost: 15_000,
  slow: 60_000,
  refused: 60_000,
  webhook: Infinity,
};

interface Entry {
  /** Observations from different sources are never joined, since each source is dated by itself. */
  source: number;
  order: number;
  observation: Observation;
}

const topicOf = ({ source, observation: { subject, detail, isEstimate, isLocal, reason } }: Entry): string =>
  `${source} ${subject} ${detail} ${isEstimate} ${isLocal} ${reason?.why}`;

function joined(first: Observation, next: Observation): Observation {
  const time = Math.max(first.time, next.time);
  const isSameRequest = first.auditId !== undefined && first.auditId === next.auditId;
  return {
    ...first,
    time,
    ms: first.ms === undefined ? next.ms : Math.max(first.ms, next.ms ?? 0),
    auditId: next.auditId,
    isStarting: first.isStarting && next.isStarting,
    episode: { lines: countOf(first) + countOf(next) - Number(isSameRequest), ms: time - startOf(first) || 0 },
  };
}

function episodesOf(entries: Entry[], gapMs: number): Entry[] {
  const episodes: Entry[] = [];
  for (const entry of entries.sort((a, b) => (startOf(a.observation) || 0) - (startOf(b.observation) || 0))) {
    const last = episodes.at(-1);
    if (!last || (startOf(entry.observation) || 0) > (last.observation.time || 0) + gapMs) episodes.push(entry);
    else {
      last.observation = joined(last.observation, entry.observation);
      last.order = Math.max(last.order, entry.order);
    }
  }
  return episodes;
}

/** The latest, and of the rest the longest, then each topic's first. */
function weightiest(topics: Entry[][]): Entry[] {
  const firsts = new Set(topics.map(([first]) => first));
  const lengthOf = ({ observation }: Entry): number => observation.time - startOf(observation) || 0;
  const all = topics.flat().sort((a, b) => a.order - b.order);
  const recent = all.splice(-RECENT);
  all.sort((a, b) => lengthOf(b) - lengthOf(a) || Number(firsts.has(b)) - Number(firsts.has(a)));
  return [...all.slice(0, MAX_EPISODES - RECENT), ...recent];
}

export class Observations {
  /** The types of which there were too many separate episodes to keep. */
  readonly overflows = new Set<string>();
  readonly #byType = new Map<string, Entry[]>();
  readonly #kept: Entry[] = [];
  #added = 0;

  add(source: number, observation: Observation): void {
    const { type } = observation;
    const entries = this.#byType.get(type) ?? [];
    this.#byType.set(type, entries);
    if (entries.push({ source, order: this.#added++, observation }) < 2 * MAX_EPISODES) return;
    const topics = groupsBy(entries, topicOf).map((topic) => episodesOf(topic, GAP_MS[type] ?? 0));
    const episodes = topics.flat();
    if (episodes.length > MAX_EPISODES) this.overflows.add(type);
    this.#byType.set(type, episodes.length > MAX_EPISODES ? weightiest(topics) : episodes);
  }

  /** For one that is quoted in an object, and so is in memory anyway. */
  keep(source: number, observation: Observation): void {
    this.#kept.push({ source, order: this.#added++, observation });
  }

  /** In the order in which they were read. */
  all(): Entry[] {
    return [this.#kept, ...this.#byType.values()].flat().sort((a, b) => a.order - b.order);
  }
}

// Everything that has been read, and what could not be.
import type { Event, Pod, Secret } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { type Evidence, type Observation, plural } from './finding.ts';
import { type Dump, type Dumped, holdsObjects, readDump } from './input/objects.ts';
import type { Chunks, Reader } from './input/sources.ts';
import { RewriteCounter, type Rewrites } from './logs/rewrites.ts';
import { type Origin, Scanner, type Sink } from './logs/scanner.ts';
import { hasYear, inYearOf } from './logs/time.ts';

const MOST_OF_A_TYPE = 10_000;
const SHORTEST_SECRET = 4;
const CREDENTIAL = /(Bearer |(?:password|token|secret|api[-_]?key)\\?"?[=:] ?\\?")[^\s"\\]+/gi;

export interface Exhibit<T = Dumped> {
  object: T;
  /** The evidence for something about it. `near` is text of the file, for finding the line. */
  cite(text: string, near?: string): Evidence;
}

interface Batch {
  observations: Observation[];
  rewrites: RewriteCounter;
  /** Times with a year, by which to date those without. */
  strong?: number;
  weak?: number;
}

export const subjectOf = ({ kind, metadata }: Pick<Dumped, 'kind' | 'metadata'>): string =>
  `${kind} ${keyOf(metadata)}`;

export class Dossier implements Reader {
  readonly exhibits: Exhibit[] = [];
  readonly unreadable: { name: string; why: string }[] = [];
  /** How many files gave something. */
  files = 0;
  readonly #batches: Batch[] = [];
  readonly #counts = new Map<string, number>();
  readonly #secrets = new Set<string>();

  skip(name: string, why: string): void {
    this.unreadable.push({ name, why });
  }

  async read(file: string, head: Buffer, chunks: Chunks, origin: Origin = { file }): Promise<void> {
    if (holdsObjects(head)) return this.add(file, await readDump(chunks));
    const scanner = new Scanner(origin, this.#sink());
    await scanner.read(chunks).finally(() => {
      this.files += Number(scanner.isLog);
    });
    if (!scanner.isLog) this.skip(file, head.length > 0 ? 'it is neither a log nor Kubernetes objects' : 'it is empty');
    return undefined;
  }

  add(file: string, { objects, losses, lineOf }: Dump): void {
    if (losses > 0) this.skip(file, `${plural(losses, 'part')} of it could not be read`);
    if (objects.length > 0 || losses === 0) this.files++;
    for (const object of objects) {
      const cite = (text: string, near = ''): Evidence => ({ file, line: lineOf(near, object.metadata.name), text });
      if (object.kind === 'Secret') this.#hide(object as Secret);
      else this.exhibits.push({ object, cite });
      if (object.apiVersion !== 'v1') continue;
      if (object.kind === 'Pod') this.#readLastWords({ object: object as unknown as Pod, cite });
      if (object.kind === 'Event') {
        const { message = '', lastTimestamp, eventTime } = object as unknown as Event;
        this.#readQuote(message, Date.parse(lastTimestamp ?? eventTime ?? ''), { file }, cite);
      }
    }
  }

  /** The observations with their years, and whether any year had to be assumed. */
  dated(now: number): { observations: Observation[]; rewrites: Rewrites[]; assumedYear?: number } {
    const stamps = this.#batches.flatMap(
      ({ strong, weak, observations }) => strong ?? observations.find(({ time }) => hasYear(time))?.time ?? weak ?? [],
    );
    const created = this.exhibits
      .map(({ object }) => Date.parse(object.metadata.creationTimestamp ?? ''))
      .find(hasYear);
    let assumedYear: number | undefined;
    const dating = this.#batches.map(({ strong, weak, observations, rewrites }) => {
      const reference = strong ?? observations.find(({ time }) => hasYear(time))?.time ?? weak ?? stamps[0] ?? created;
      const date = (time: number): number => {
        if (hasYear(time)) return time;
        // A log is from the past, give or take a time zone.
        const dated = Number.isNaN(time) ? (reference ?? now) : inYearOf(time, reference ?? now - 181 * 86_400_000);
        if (reference === undefined) assumedYear = new Date(dated).getUTCFullYear();
        return dated;
      };
      return {
        observations: observations.map((each) => ({ ...each, time: date(each.time) })),
        rewrites: rewrites.hot.map((run) => ({ ...run, first: date(run.first), last: date(run.last) })),
      };
    });
    return {
      observations: dating.flatMap((each) => each.observations),
      rewrites: dating.flatMap((each) => each.rewrites),
      assumedYear,
    };
  }

  /** The kinds of line of which there were too many to keep. */
  get overflows(): string[] {
    return [...this.#counts].flatMap(([type, count]) => (count > MOST_OF_A_TYPE ? type : []));
  }

  redact(text: string): string {
    let result = text.replace(CREDENTIAL, '$1[hidden]');
    for (const secret of this.#secrets) result = result.replaceAll(secret, '[hidden]');
    return result;
  }

  #hide({ data = {}, stringData = {} }: Secret): void {
    const encoded = Object.values(data).map((value) => value ?? '');
    const plain = [...encoded.map((value) => Buffer.from(value, 'base64').toString()), ...Object.values(stringData)];
    for (const value of [...encoded, ...plain.flatMap((each) => each.split('\n'))])
      if (value.trim().length >= SHORTEST_SECRET) this.#secrets.add(value.trim());
  }

  #readLastWords({ object, cite }: Exhibit<Pod>): void {
    const { initContainerStatuses = [], containerStatuses = [] } = object.status;
    for (const { name, state, lastState } of [...initContainerStatuses, ...containerStatuses]) {
      for (const { message, finishedAt } of [lastState.terminated, state.terminated].flatMap((each) => each ?? [])) {
        const origin = { file: '', pod: `Pod ${keyOf(object.metadata)}`, container: name };
        if (message) this.#readQuote(message, Date.parse(finishedAt ?? ''), origin, cite);
      }
    }
  }

  /** Log lines inside an object, which ended at about `time`. */
  #readQuote(text: string, time: number, origin: Origin, cite: Exhibit['cite']): void {
    const sink = this.#sink(time || undefined);
    const offer: Sink['offer'] = (type, when, subject, make) =>
      sink.offer(type, when || time, subject, () => {
        const observation = make();
        const words = observation.evidence.text;
        return { ...observation, time: when || time, evidence: cite(words, words.slice(0, 21)) };
      });
    // One that was quoted twice still has its line breaks spelled out.
    new Scanner(origin, { ...sink, offer }).scan(
      Buffer.from(text.replace(/\\n(?=[IWEF]\d{4} |\d{4}-|\{)/g, '\n')).toString('latin1'),
    );
  }

  #sink(strong?: number): Sink {
    const batch: Batch = { observations: [], rewrites: new RewriteCounter(), strong };
    const last = new Map<string, number>();
    this.#batches.push(batch);
    return {
      dated(time, isStrong) {
        batch[isStrong ? 'strong' : 'weak'] ??= time;
      },
      offer: (type, time, subject = '', make) => {
        if (type === 'write' || type === 'conflict') return batch.rewrites.count(subject, time, make);
        // A client that retries says the same many times a second.
        if (type === 'refused' && Math.abs(time - (last.get(subject) ?? Infinity)) < 1000) return;
        const count = (this.#counts.get(type) ?? 0) + 1;
        this.#counts.set(type, count);
        if (count > MOST_OF_A_TYPE) return;
        const observation = make();
        batch.observations.push(observation);
        if (type === 'refused') last.set(observation.subject ?? '', time);
      },
    };
  }
}

// Everything that has been read, and what could not be.
import type { Event, Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { type Evidence, type Observation, plural } from './finding.ts';
import { type Dump, type Dumped, holdsObjects, readDump } from './input/objects.ts';
import type { Chunks, Reader } from './input/sources.ts';
import { Observations } from './logs/observations.ts';
import { RewriteCounter, type Rewrites } from './logs/rewrites.ts';
import { type Origin, Scanner, type Sink } from './logs/scanner.ts';
import { hasYear, inYearOf } from './logs/time.ts';
import { Redactor } from './secrets/redactor.ts';

const MAX_ADDRESSES = 10_000;

export interface Exhibit<T = Dumped> {
  object: T;
  /** The evidence for something about it. `near` is text of the file, for finding the line. */
  cite(text: string, near?: string): Evidence;
}

interface Batch {
  rewrites: RewriteCounter;
  /** Times with a year, by which to date those without. */
  strong?: number;
  observed?: number;
  weak?: number;
}

export const subjectOf = ({ kind, metadata }: Pick<Dumped, 'kind' | 'metadata'>): string =>
  `${kind} ${keyOf(metadata)}`;

export class Dossier implements Reader {
  readonly exhibits: Exhibit[] = [];
  readonly unreadable: { name: string; why: string }[] = [];
  /** How many files gave something. */
  files = 0;
  readonly redactor = new Redactor();
  readonly #batches: Batch[] = [];
  readonly #observations = new Observations();

  skip(name: string, why: string): void {
    this.unreadable.push({ name, why });
  }

  async read(file: string, head: Buffer, chunks: Chunks, origin: Origin = { file }): Promise<void> {
    if (holdsObjects(head)) return this.add(file, await readDump(chunks));
    const scanner = new Scanner(origin, this.#sink('add'));
    await scanner.read(chunks).finally(() => {
      this.files += Number(scanner.isLog);
    });
    if (!scanner.isLog) this.skip(file, head.length > 0 ? 'it is neither a log nor Kubernetes objects' : 'it is empty');
    return undefined;
  }

  add(file: string, { objects, losses, lineOf, secrets }: Dump): void {
    this.redactor.learn(secrets());
    if (losses > 0) this.skip(file, `${plural(losses, 'part')} of it could not be read`);
    if (objects.length > 0 || losses === 0) this.files++;
    for (const object of objects) {
      const cite = (text: string, near = ''): Evidence => ({ file, line: lineOf(near, object.metadata.name), text });
      if (object.kind !== 'Secret') this.exhibits.push({ object, cite });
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
    const references = this.#batches.map(({ strong, observed, weak }) => strong ?? observed ?? weak);
    const stamp = references.find((each) => each !== undefined);
    const created = this.exhibits
      .map(({ object }) => Date.parse(object.metadata.creationTimestamp ?? ''))
      .find(hasYear);
    let assumedYear: number | undefined;
    const date = (time: number, source: number): number => {
      if (hasYear(time)) return time;
      const reference = references[source] ?? stamp ?? created;
      // A log is from the past, give or take a time zone.
      const dated = Number.isNaN(time) ? (reference ?? now) : inYearOf(time, reference ?? now - 181 * 86_400_000);
      if (reference === undefined) assumedYear = new Date(dated).getUTCFullYear();
      return dated;
    };
    const observations = this.#observations
      .all()
      .map(({ source, observation }) => ({ ...observation, time: date(observation.time, source) }));
    const rewrites = this.#batches.flatMap((batch, source) =>
      batch.rewrites.hot.map((run) => ({ ...run, first: date(run.first, source), last: date(run.last, source) })),
    );
    return { observations, rewrites, assumedYear };
  }

  /** The kinds of line of which there were too many separate episodes to keep. */
  get overflows(): string[] {
    return [...this.#observations.overflows];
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
    const sink = this.#sink('keep', time || undefined);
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

  #sink(how: 'add' | 'keep', strong?: number): Sink {
    const batch: Batch = { rewrites: new RewriteCounter(), strong };
    const last = new Map<string, number>();
    const source = this.#batches.push(batch) - 1;
    return {
      secrets: (values) => this.redactor.learn(values),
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
}

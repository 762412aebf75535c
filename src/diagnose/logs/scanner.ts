// Finds the records that matter in a log of any length. It searches for words, and never splits the rest into lines.
import type { Evidence, Observation } from '../finding.ts';
import { MAX_RECORD_BYTES } from '../input/sections.ts';
import { secretsInText } from '../secrets/values.ts';
import { headerOf } from './header.ts';
import { ERROR_HINTS, isError } from './levels.ts';
import type { LogClock } from './log-clock.ts';
import { PATTERN_WORDS, readRecord } from './patterns.ts';
import { decoded, JOURNAL_WORDS, recordsIn } from './records.ts';
import { SIGNATURE_WORDS, signsOf } from './signatures/index.ts';
import type { Sighting } from './tally.ts';
import { hasYear } from './time.ts';
import type { UnexplainedErrors } from './unexplained.ts';
import { WordSearch } from './word-search.ts';

const MAX_TEXT = 700;
/** So many lines at the start are read for their times, and as many before a line that has none. */
const TIMED_LINES = 50;
/** An audit log may hold whole Secrets, whose values must then be hidden elsewhere. */
const SECRET = '"kind":"Secret';
const STARTS = [
  'Kubelet version',
  'Started kubelet',
  'Starting k3s',
  'Starting rke2',
  'Golang settings',
  'Serving securely on',
];
/** As `set -x`, a prompt or a CI runner shows a command. */
const SHELL_TRACE = /^(?:\xef\xbb\xbf)?(?:\+{1,8} |\$ |##\[group\]|\[command\])\S/m;
const START_UP_MS = 120_000;

const WORDS = new WordSearch([...PATTERN_WORDS, ...SIGNATURE_WORDS, ...JOURNAL_WORDS, ...STARTS, SECRET]);
const HINTS = new RegExp(ERROR_HINTS, 'g');

export interface Sink {
  clock: LogClock;
  unexplained: UnexplainedErrors;
  /** Whether it has a use for an observation. If so, `make` is called for it. */
  offer(type: Observation['type'], time: number, subject: string | undefined, make: () => Observation): void;
  sight(sighting: Sighting): void;
  secrets(values: string[]): void;
}

export interface Origin extends Pick<Observation, 'pod' | 'container'> {
  file: string;
  /** For lines that are quoted in an object: when they ended, and their evidence. */
  quote?: { time: number; cite(text: string): Evidence };
  /** For an Event's message. */
  event?: { subject: string; lastedMs: number; isWarning: boolean; isPrinted: boolean };
}

function nextHint(text: string, from: number): number {
  HINTS.lastIndex = from;
  return HINTS.test(text) ? HINTS.lastIndex - 1 : Infinity;
}

export class Scanner {
  /** Whether any line had a time, something to say, or a command that a shell traced. */
  isLog = false;
  readonly #origin: Origin;
  readonly #sink: Sink;
  #sampled = 0;
  /** When a kubelet or a control plane last started, by the times that have a year and by those that have none. */
  readonly #starts = new Map<boolean, number>();

  constructor(origin: Origin, sink: Sink) {
    this.#origin = origin;
    this.#sink = sink;
  }

  /** `text` is whole records, in Latin-1 and without colours. It begins on the line `firstLine` of its file. */
  scan(text: string, firstLine = 1): void {
    let word = -1;
    let hint = -1;
    let line = firstLine;
    /** Where the lines begin whose times have not been looked at. */
    let unread = 0;
    for (let start = 0; start < text.length; line++) {
      const lineEnd = text.indexOf('\n', start);
      const end = lineEnd < 0 ? text.length : lineEnd;
      if (word < start) word = WORDS.next(text, start);
      if (hint < start) hint = nextHint(text, start);
      const isSampled = this.#sampled++ < TIMED_LINES;
      if (word < end || hint < end || isSampled) {
        const catchUp = (): void => this.#readLastTime(text, unread, start);
        for (const record of recordsIn(text.slice(start, end))) this.#record(record, line, catchUp);
        unread = end;
      }
      start = end + 1;
    }
    this.#readLastTime(text, unread, text.length);
    this.isLog ||= this.#sink.clock.latest !== undefined || SHELL_TRACE.test(text);
  }

  #readLastTime(text: string, from: number, to: number): void {
    for (let end = to, left = TIMED_LINES; end > from && left > 0; left--) {
      const start = end > 1 ? text.lastIndexOf('\n', end - 2) + 1 : 0;
      const header = headerOf(recordsIn(text.slice(start, Math.min(end, start + MAX_RECORD_BYTES))).at(-1) ?? '');
      if (header.own) return void this.#sink.clock.read(header);
      end = start;
    }
  }

  /** A record with no time, such as a panic, has that of the lines before it, which `catchUp` reads. */
  #record(record: string, line: number, catchUp: () => void): void {
    const { file, pod, container, quote, event } = this.#origin;
    const words = WORDS.all(record);
    if (words.includes(SECRET)) this.#sink.secrets(secretsInText(decoded(record)));
    const header = headerOf(record);
    const { began, text, ...reading } = readRecord(record, words) ?? {};
    const read = 'type' in reading ? reading : undefined;
    if (!header.own && line > 1) catchUp();
    const told = this.#sink.clock.read(header, began && began + (read?.ms ?? 0));
    const stamp = told ?? (quote?.time ? { time: quote.time, isLocal: false } : undefined);
    const time = stamp?.time ?? Number.NaN;
    if (words.some((word) => STARTS.includes(word))) this.#starts.set(hasYear(time), time);
    const isStarting = Math.abs(time - (this.#starts.get(hasYear(time)) ?? Infinity)) < START_UP_MS;
    const cite = (): Evidence => {
      const shown = decoded((text ?? record).trim().slice(0, MAX_TEXT));
      return quote?.cite(shown) ?? { file, line, text: shown };
    };

    // An audit log's lines hold whole objects, and a webhook's failures have a finding of their own.
    const isTaken = read?.type === 'webhook' || record.includes('"auditID":"');
    const signs = isTaken || event?.isWarning === false ? [] : signsOf(header.message, words);
    for (const sign of signs) {
      // A table of Events may come without the pod whose status would show the loop.
      if (event && sign.isInObjects && !(event.isPrinted && sign.kind === 'crash-loop')) continue;
      const host = header.host && decoded(header.host);
      this.#sink.sight({
        sign,
        stamp,
        host,
        speaker: pod ?? event?.subject,
        isStarting: isStarting || !!event,
        lastedMs: event?.lastedMs,
        cite,
      });
    }
    // With a cause, it was something else than the API server that could not be reached.
    if (read && (read.type !== 'refused' || signs.every(({ isSymptom }) => isSymptom))) {
      this.#sink.offer(read.type, time, read.subject, () => ({
        ...read,
        pod,
        container,
        subject: read.subject && decoded(read.subject),
        auditId: read.auditId && decoded(read.auditId),
        time,
        isLocal: stamp?.isLocal,
        isStarting,
        evidence: cite(),
      }));
    }
    const isSymptom =
      read?.type === 'lock-error' || read?.isEstimate || record.includes('Process completed with exit code');
    const isGrave = !event && isError(header.message);
    if (isGrave) this.#sink.clock.lastError = told;
    const isUnexplained = isGrave && signs.length === 0 && !isTaken && (!read || isSymptom);
    if (isUnexplained) this.#sink.unexplained.add(header.message, !!isSymptom, cite);
    this.isLog ||= signs.length > 0 || !!read || isUnexplained;
  }
}

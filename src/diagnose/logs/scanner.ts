// Finds the records that matter in a log of any length. It searches for words, and never splits the rest into lines.
import type { Observation } from '../finding.ts';
import { INNER_RECORD, withoutColour } from '../input/decoration.ts';
import type { Chunks } from '../input/sources.ts';
import { secretsInText } from '../secrets/values.ts';
import { readRecord, WORDS } from './patterns.ts';
import { timeOf } from './time.ts';

/** More of one record than this is not read, and no more than this is held back for the next chunk. */
const MAX_RECORD_BYTES = 16 << 10;
const MAX_TEXT = 700;
/** An audit log may hold whole Secrets, whose values must then be hidden elsewhere. */
const SECRET = '"kind":"Secret';

export interface Sink {
  /** Whether it has a use for an observation. If so, `make` is called for it. */
  offer(type: Observation['type'], time: number, subject: string | undefined, make: () => Observation): void;
  /** A time with a year. A `strong` one is from the program that wrote the log. */
  dated(time: number, isStrong: boolean): void;
  secrets(values: string[]): void;
}

export type Origin = Pick<Observation, 'pod' | 'container'> & { file: string };

/** From Latin-1, in which bytes are searched. It is also a copy, so that it does not keep its whole chunk alive. */
const decoded = (text: string): string => Buffer.from(text, 'latin1').toString();

export class Scanner {
  /** Whether any line had a time, or something to say. */
  isLog = false;
  readonly #origin: Origin;
  readonly #sink: Sink;
  readonly #words = new RegExp(`${WORDS}|${SECRET}`, 'g');
  #line = 1;
  #lastTime = Number.NaN;

  constructor(origin: Origin, sink: Sink) {
    this.#origin = origin;
    this.#sink = sink;
  }

  async read(chunks: Chunks): Promise<void> {
    let rest = '';
    try {
      for await (const chunk of chunks) {
        const text = rest + chunk.toString('latin1');
        const tail = Math.max(0, text.length - MAX_RECORD_BYTES);
        const lineEnd = text.lastIndexOf('\n');
        const cut =
          lineEnd >= tail ? lineEnd + 1 : tail + ([...text.slice(tail).matchAll(INNER_RECORD)].at(-1)?.index ?? 0);
        rest = text.slice(cut);
        this.scan(text.slice(0, cut));
      }
    } finally {
      this.scan(rest);
    }
  }

  /** `text` is whole records, in Latin-1. */
  scan(coloured: string): void {
    const text = withoutColour(coloured);
    this.isLog ||= text
      .slice(0, 4096)
      .split('\n')
      .some((line) => timeOf(line).time > 0);
    let start = 0;
    let end = text.indexOf('\n');
    const advanceTo = (at: number): void => {
      for (; end >= 0 && end < at; end = text.indexOf('\n', start)) {
        start = end + 1;
        this.#line = this.#line + 1;
      }
    };
    this.#words.lastIndex = 0;
    while (this.#words.test(text)) {
      advanceTo(this.#words.lastIndex);
      const stop = end < 0 ? text.length : end;
      for (const record of recordsIn(text.slice(start, stop))) this.#record(record);
      this.#words.lastIndex = stop;
    }
    advanceTo(Infinity);
  }

  #record(record: string): void {
    if (record.includes(SECRET)) this.#sink.secrets(secretsInText(decoded(record)));
    const reading = readRecord(record);
    if (!reading) return;
    const { began, text, ...rest } = reading;
    const { time: own, collected } = timeOf(record);
    const time = began ? began + (rest.ms ?? 0) : own || this.#lastTime;
    this.isLog = true;
    this.#lastTime = time;
    if (began || collected) this.#sink.dated(began || collected || 0, !!began);
    const { file, ...origin } = this.#origin;
    const line = this.#line;
    this.#sink.offer(rest.type, time, rest.subject, () => {
      return {
        ...rest,
        ...origin,
        subject: rest.subject && decoded(rest.subject),
        auditId: rest.auditId && decoded(rest.auditId),
        time,
        evidence: { file, line, text: decoded((text ?? record).trim().slice(0, MAX_TEXT)) },
      };
    });
  }
}

/** A line is several records if their line breaks were lost. What stands before a record's header stays with it. */
function recordsIn(line: string): string[] {
  const [first = '', ...others] = line.split(INNER_RECORD);
  const isPrefix =
    others.length > 0 &&
    /^(?:[^\t]*\t)*(?:\[pod\/[^\]\s]+\]|[-+\d:.TZ[\] |\xef\xbb\xbf]|std(?:out|err) [FP])*$/.test(first.slice(0, 400));
  const records = isPrefix ? [`${first} ${others.shift()}`, ...others] : [first, ...others];
  return records.map((record) => record.slice(0, MAX_RECORD_BYTES));
}

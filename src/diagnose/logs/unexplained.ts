// The lines at error level that nothing understood, in groups, in bounded memory.
import type { Evidence } from '../finding.ts';
import { headerOf } from './header.ts';

export const MAX_GROUPS = 2000;
const SHOWN = 10;
const PATTERN_LENGTH = 240;

const HEADER = /^[EF]\d{4} [\d:.]+ +\d+ |(?:"(?:ts|time|timestamp|@timestamp)": ?|^time=)(?:"[^"]*"|[\d.e+]+),? ?/g;
/** From a word with a digit to the end of the name, address or time that it is in. */
const VARYING = /\b(?!k[38]s\b|x509\b|v\d(?:(?:alpha|beta)\d)?\b)[a-z]*\d(?:[-.:]*\w)*/gi;

export const masked = (message: string): string =>
  message
    .slice(0, 2 * PATTERN_LENGTH)
    .replace(HEADER, '')
    .replace(VARYING, '#')
    .slice(0, PATTERN_LENGTH)
    .trim();

export interface ErrorGroup {
  count: number;
  /** Its lines, with ids, numbers and addresses as `#`. */
  pattern: string;
  /** The first of them. */
  evidence: Evidence;
}

interface Group extends Omit<ErrorGroup, 'pattern'> {
  isSymptom: boolean;
}

export class UnexplainedErrors {
  readonly #groups = new Map<string, Group>();
  readonly #lines = { unknown: 0, symptoms: 0 };

  /** A symptom is a line that is understood, but is no finding by itself. */
  add(message: string, isSymptom: boolean, cite: () => Evidence): void {
    this.#lines[isSymptom ? 'symptoms' : 'unknown']++;
    const key = masked(message);
    const group = this.#groups.get(key);
    if (group) group.count++;
    else {
      if (this.#groups.size >= MAX_GROUPS)
        for (const [rare] of this.#ranked().slice(MAX_GROUPS / 2)) this.#groups.delete(rare);
      this.#groups.set(Buffer.from(key).toString(), { count: 1, evidence: cite(), isSymptom });
    }
  }

  /** Secrets are hidden before anything is masked, since a value with its digits masked would not be recognized. */
  summary(withSymptoms: boolean, redact: (cutText: string) => string): { lines: number; groups: ErrorGroup[] } {
    const groups = this.#ranked()
      .filter(([, { isSymptom }]) => withSymptoms || !isSymptom)
      .slice(0, SHOWN)
      .map(([, { count, evidence }]) => {
        const text = redact(evidence.text);
        return { count, pattern: masked(headerOf(text).message).replace(/\s+/g, ' '), evidence: { ...evidence, text } };
      });
    return { lines: this.#lines.unknown + (withSymptoms ? this.#lines.symptoms : 0), groups };
  }

  #ranked(): [string, Group][] {
    return [...this.#groups].sort(([, a], [, b]) => b.count - a.count);
  }
}

import { DecodeError } from './decode-error.ts';

export const TAB = 9;
export const SPACE = 32;

/** YAML 1.1 also breaks lines at NEL and at Unicode's line and paragraph separators. */
export const isBreak = (code: number): boolean =>
  code === 10 || code === 13 || (code > 127 && (code === 0x85 || code === 0x2028 || code === 0x2029));

/** White space, or the end of the text, which reads as NaN. */
export const isGap = (code: number): boolean => !(code > SPACE) || (code > 127 && isBreak(code));

/** A place in YAML text, and the white space and comments between its tokens. */
export class Cursor {
  readonly text: string;
  at = 0;
  /** Counted from 1. */
  line = 1;
  /** Whether a block list or mapping may begin here: first on a line, or after `- `, `? ` or the `: ` of a `? `. */
  fresh = true;
  /** How many brackets are open. */
  brackets = 0;
  #lineStart = 0;

  constructor(text: string) {
    this.text = text;
    if (text.startsWith('\ufeff')) this.at = this.#lineStart = 1;
  }

  copy(): Cursor {
    const copy = Object.assign(new Cursor(''), this);
    copy.#lineStart = this.#lineStart;
    return copy;
  }

  get column(): number {
    return this.at - this.#lineStart;
  }

  get char(): string | undefined {
    return this.text[this.at];
  }

  get code(): number {
    return this.text.charCodeAt(this.at);
  }

  /** Whether this character is here with white space after it. */
  sees(indicator: string): boolean {
    return this.text[this.at] === indicator && isGap(this.text.charCodeAt(this.at + 1));
  }

  seesMarker(marker: '---' | '...'): boolean {
    return this.column === 0 && this.text.startsWith(marker, this.at) && isGap(this.text.charCodeAt(this.at + 3));
  }

  get atMarker(): boolean {
    return this.column === 0 && (this.seesMarker('---') || this.seesMarker('...'));
  }

  get atDocumentEnd(): boolean {
    return this.at >= this.text.length || (this.column === 0 && (this.char === '%' || this.atMarker));
  }

  /** Takes what a sticky pattern matches here, which must hold no line break. */
  take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return '';
    const taken = this.text.slice(this.at, pattern.lastIndex);
    this.at = pattern.lastIndex;
    return taken;
  }

  takeRestOfLine(): string {
    return this.take(/[^\n\r\x85\u2028\u2029]*/y);
  }

  /** The line break that is here, as it reads in a value, or nothing. */
  takeBreak(): string {
    const { code } = this;
    if (!isBreak(code)) return '';
    this.at += code === 13 && this.text.charCodeAt(this.at + 1) === 10 ? 2 : 1;
    this.#lineStart = this.at;
    this.line++;
    return code > 0x85 ? String.fromCharCode(code) : '\n';
  }

  /** Moves to the next token. A tab is no white space where it could be indentation. */
  skip(): void {
    for (;;) {
      const { code } = this;
      if (code === SPACE || (code === TAB && (this.brackets > 0 || !this.fresh))) this.at++;
      else if (code === 35) this.takeRestOfLine();
      else if (this.takeBreak()) this.fresh = true;
      else return;
    }
  }

  /** For a token that is malformed. `line` is where to look, if the fault showed only later. */
  malformed(problem: string, line = this.line): never {
    throw new DecodeError(`yaml: ${this.line > 1 ? `line ${this.line}: ` : ''}${problem}`, line);
  }

  /** For a token that is out of place. Upstream's message then names the line before. */
  misplaced(problem: string): never {
    const before = this.at >= this.text.length && this.column > 0 ? this.line : this.line - 1;
    throw new DecodeError(`yaml: ${before > 0 ? `line ${before}: ` : ''}${problem}`, this.line);
  }
}

import type { Problem } from './problems.ts';
import { type Token, tokenize } from './tokens.ts';

/** Thrown to give up on the source, once the reason has been reported. */
export class Abandoned extends Error {}

const shown = ({ text }: Token): string =>
  `'${text.replaceAll('\n', '\\n').replaceAll('\r', '\\r').replaceAll('\t', '\\t')}'`;

/** A cursor over tokens that words its complaints as upstream's generated parser does. */
export class TokenStream {
  readonly problems: Problem[] = [];
  readonly #tokens: Token[];
  #position = 0;

  constructor(source: string) {
    this.#tokens = tokenize(source, this.problems);
  }

  peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#position + ahead, this.#tokens.length - 1)] as Token;
  }

  next(): Token {
    const token = this.peek();
    this.#position++;
    return token;
  }

  accept(...kinds: string[]): Token | undefined {
    return kinds.includes(this.peek().kind) ? this.next() : undefined;
  }

  report(at: number, message: string): void {
    this.problems.push({ at, message });
  }

  abandon(at: number, message: string): never {
    this.report(at, message);
    throw new Abandoned();
  }

  /** Makes sure that one of `kinds` is next, by dropping one stray token if need be. */
  require(kinds: readonly string[], expected: string): void {
    const token = this.peek();
    if (kinds.includes(token.kind)) return;
    if (!kinds.includes(this.peek(1).kind)) this.mismatch(expected);
    this.report(token.at, `Syntax error: extraneous input ${shown(token)} expecting ${expected}`);
    this.next();
  }

  /** Takes a closing token. It is called missing, and not mismatched, if one of `followers` is there in its place. */
  close(kind: string, followers: readonly string[], expected = `'${kind}'`): void {
    const token = this.peek();
    if (token.kind !== kind && this.peek(1).kind !== kind && followers.includes(token.kind)) {
      this.report(token.at, `Syntax error: missing ${expected} at ${shown(token)}`);
      return;
    }
    this.require([kind], expected);
    this.next();
  }

  mismatch(expected: string): never {
    const token = this.peek();
    return this.abandon(token.at, `Syntax error: mismatched input ${shown(token)} expecting ${expected}`);
  }
}

import { MAX_INT, MAX_UINT, MIN_INT, Uint, type Value } from '../values.ts';
import { type Dialect, expandMacro } from './macros.ts';
import type { Problem } from './problems.ts';
import { Abandoned, TokenStream } from './token-stream.ts';
import { type Token, unquote } from './tokens.ts';
import { type Call, childrenOf, dottedName, type Expr, type Message } from './tree.ts';

const MAX_CODE_POINTS = 100_000;
const MAX_DEPTH = 250;
/** Macros repeat parts of their arguments, so a short source can stand for a huge tree. */
const MAX_NODES = 500_000;

export const RESERVED: readonly string[] = (
  'as break const continue else false for function if import in let loop package namespace null return true var ' +
  'void while'
).split(' ');

const PRIMARIES = ['[', '{', '(', '.', 'true', 'false', 'null', 'double', 'int', 'uint', 'string', 'bytes', 'name'];
const OPERANDS = [...PRIMARIES, '-', '!'];
const LITERALS = "'true', 'false', 'null', NUM_FLOAT, NUM_INT, NUM_UINT, STRING, BYTES, IDENTIFIER";
const LEVELS = [
  ['==', '!=', '<', '<=', '>', '>=', 'in'],
  ['+', '-'],
  ['*', '/', '%'],
];
const OPERATORS = [...LEVELS.flat(), '&&', '||', '?', '.', '['];

const operator = (at: number, name: string, ...args: Expr[]): Call => ({ kind: 'call', at, name, args });

class Parser extends TokenStream {
  /** The closing token of each bracket that is open. */
  readonly #closers = ['end'];

  constructor(
    source: string,
    readonly dialect: Dialect,
  ) {
    super(source);
  }

  whole(): Expr {
    const expr = this.#expression();
    this.require(['end'], '<EOF>');
    let nodes = 0;
    const measure = (node: Expr, depth: number): void => {
      if (depth > MAX_DEPTH * 4) this.abandon(-1, 'max recursion depth exceeded');
      if (++nodes > MAX_NODES) this.abandon(-1, `expression expands to more than ${MAX_NODES} nodes`);
      for (const child of childrenOf(node)) measure(child, depth + 1);
    };
    measure(expr, 0);
    return expr;
  }

  #within<T>(closer: string, read: () => T): T {
    if (this.#closers.push(closer) > MAX_DEPTH) this.abandon(-1, `expression recursion limit exceeded: ${MAX_DEPTH}`);
    const result = read();
    this.#closers.pop();
    return result;
  }

  #enclosed<T>(closer: string, read: () => T): T {
    const result = this.#within(closer, read);
    this.close(closer, [...OPERATORS, this.#closers.at(-1) ?? '']);
    return result;
  }

  #expression(): Expr {
    const condition = this.#logical('||');
    const mark = this.accept('?');
    if (!mark) return condition;
    const whenTrue = this.#logical('||');
    this.close(':', OPERANDS);
    const whenFalse = this.#within(this.#closers.at(-1) ?? '', () => this.#expression());
    return operator(mark.at, '_?_:_', condition, whenTrue, whenFalse);
  }

  /** A run of one logical operator becomes a balanced tree, so its length is not limited by depth. */
  #logical(symbol: '||' | '&&'): Expr {
    const terms: Expr[] = [];
    const marks: number[] = [];
    do {
      terms.push(symbol === '||' ? this.#logical('&&') : this.#binary(0));
      marks.push(this.peek().at);
    } while (this.accept(symbol));
    const join = (first: number, last: number): Expr => {
      if (first === last) return terms[first] as Expr;
      const middle = (first + last) >> 1;
      return operator(marks[middle] ?? 0, `_${symbol}_`, join(first, middle), join(middle + 1, last));
    };
    return join(0, terms.length - 1);
  }

  #binary(level: number): Expr {
    const symbols = LEVELS[level];
    if (!symbols) return this.#unary();
    let left = this.#binary(level + 1);
    for (let length = 1; symbols.includes(this.peek().kind); length++) {
      if (length > MAX_DEPTH) this.abandon(-1, 'max recursion depth exceeded');
      const { at, kind } = this.next();
      left = operator(at, kind === 'in' ? '@in' : `_${kind}_`, left, this.#binary(level + 1));
    }
    return left;
  }

  #atSignedNumber(): boolean {
    return this.peek().kind === '-' && ['int', 'double'].includes(this.peek(1).kind);
  }

  /** At an operator without a left operand, upstream complains and carries on as if there had been one. */
  #missingOperand(kinds: readonly string[], expected: string): Expr | undefined {
    const { kind, at, text } = this.peek();
    if (kinds.includes(kind) || !OPERATORS.includes(kind) || kinds.includes(this.peek(1).kind)) return undefined;
    this.report(at, `Syntax error: mismatched input '${text}' expecting ${expected}`);
    return { kind: 'literal', at, value: null };
  }

  #unary(): Expr {
    const expected = `{'[', '{', '(', '.', '-', '!', ${LITERALS}}`;
    const standIn = this.#missingOperand(OPERANDS, expected);
    if (standIn) return standIn;
    this.require(OPERANDS, expected);
    const { kind, at } = this.peek();
    if ((kind !== '!' && kind !== '-') || this.#atSignedNumber()) return this.#member();
    let count = 0;
    while (this.accept(kind)) count++;
    if (!this.#atSignedNumber()) this.require(PRIMARIES, `{'[', '{', '(', '.', '-', ${LITERALS}}`);
    const operand = this.#member();
    return count % 2 ? operator(at, `${kind}_`, operand) : operand;
  }

  #member(): Expr {
    let expr = this.#primary();
    for (let length = 1; ; length++) {
      const { kind, at } = this.peek();
      const name = kind === '{' && dottedName(expr);
      if (kind !== '.' && kind !== '[' && !name) return expr;
      if (length > MAX_DEPTH) this.abandon(-1, 'max recursion depth exceeded');
      this.next();
      if (name) expr = { kind: 'message', at, name, entries: this.#fields() };
      else if (kind === '.') expr = this.#selection(expr, at);
      else {
        const index = this.accept('?') ? '_[?_]' : '_[_]';
        expr = operator(
          at,
          index,
          expr,
          this.#enclosed(']', () => this.#expression()),
        );
      }
    }
  }

  #selection(operand: Expr, at: number): Expr {
    const optional = this.accept('?');
    const { kind, text, at: nameAt } = this.next();
    if (kind === 'quoted name') this.report(nameAt, "unsupported syntax: '`'");
    else if (kind !== 'name') {
      this.abandon(nameAt, `Syntax error: no viable alternative at input '.${kind === 'end' ? '' : text}'`);
    }
    if (!optional && this.peek().kind === '(') return this.#call(text, operand);
    return { kind: 'select', at, operand, field: text, mode: optional ? 'optional' : 'value' };
  }

  #call(name: string, target?: Expr): Expr {
    const { at } = this.next();
    const args: Expr[] = [];
    const kinds = [...OPERANDS, ')'];
    const expected = `{'[', '{', '(', ')', '.', '-', '!', ${LITERALS}}`;
    const standIn = this.#missingOperand(kinds, expected);
    if (standIn) return standIn;
    this.require(kinds, expected);
    this.#enclosed(')', () => {
      if (this.peek().kind === ')') return;
      do args.push(this.#expression());
      while (this.accept(','));
    });
    const call: Call = { kind: 'call', at, name, target, args };
    const expanded = expandMacro(call, this.dialect);
    if ('kind' in expanded) return expanded;
    this.problems.push(expanded);
    return call;
  }

  /** Items between commas, one of which may trail. */
  #sequence<T>(closer: string, read: () => T): T[] {
    const items: T[] = [];
    const brackets = closer === ']' ? "'[', ']', '{'" : "'[', '{', '}'";
    this.require([...OPERANDS, closer, ',', '?'], `{${brackets}, '(', '.', ',', '-', '!', '?', ${LITERALS}}`);
    this.#enclosed(closer, () => {
      if (this.accept(',')) return;
      while ([...OPERANDS, '?'].includes(this.peek().kind)) {
        items.push(read());
        this.require([closer, ','], `{'${closer}', ','}`);
        this.accept(',');
      }
    });
    return items;
  }

  #fields(): Message['entries'] {
    const starts = ['name', 'quoted name', '?'];
    const entries: Message['entries'] = [];
    this.require([...starts, '}', ','], "{'}', ',', '?', IDENTIFIER, ESC_IDENTIFIER}");
    this.#enclosed('}', () => {
      if (this.accept(',')) return;
      while (starts.includes(this.peek().kind)) {
        const optional = Boolean(this.accept('?'));
        this.require(['name', 'quoted name'], '{IDENTIFIER, ESC_IDENTIFIER}');
        const name = this.next();
        if (name.kind === 'quoted name') this.report(name.at, "unsupported syntax: '`'");
        const { at } = this.peek();
        this.close(':', OPERANDS);
        entries.push({ field: name.text, at, optional, value: this.#expression() });
        this.require(['}', ','], "{'}', ','}");
        this.accept(',');
      }
    });
    return entries;
  }

  #pair(): { key: Expr; value: Expr; optional: boolean } {
    const optional = Boolean(this.accept('?'));
    const key = this.#expression();
    this.close(':', OPERANDS);
    return { optional, key, value: this.#expression() };
  }

  #primary(): Expr {
    const { kind, at } = this.peek();
    if (kind === '.' || kind === 'name') return this.#name();
    const token = this.next();
    if (kind === '(') return this.#enclosed(')', () => this.#expression());
    if (kind === '{') return { kind: 'map', at, entries: this.#sequence('}', () => this.#pair()) };
    if (kind === '[') {
      const entries = this.#sequence(']', () => ({ optional: Boolean(this.accept('?')), value: this.#expression() }));
      return { kind: 'list', at, entries };
    }
    const literal = kind === '-' ? this.next() : token;
    const value = literalValue(literal, kind === '-');
    if (value === undefined) {
      const quoted = literal.kind === 'string' || literal.kind === 'bytes';
      this.report(at, quoted ? 'invalid unicode code point' : `invalid ${literal.kind} literal`);
    }
    return { kind: 'literal', at, value: value ?? null };
  }

  #name(): Expr {
    const dot = this.accept('.');
    const { kind, text, at } = this.next();
    if (kind !== 'name')
      this.abandon(at, `Syntax error: no viable alternative at input '.${kind === 'end' ? '' : text}'`);
    if (RESERVED.includes(text)) this.report(dot?.at ?? at, `reserved identifier: ${text}`);
    const name = dot ? `.${text}` : text;
    return this.peek().kind === '(' ? this.#call(name) : { kind: 'name', at, name };
  }
}

function literalValue(token: Token, negative: boolean): Value | undefined {
  const { kind, text } = token;
  if (kind === 'string' || kind === 'bytes') return unquote(token);
  if (kind === 'double') return Number.isFinite(Number(text)) ? Number(text) * (negative ? -1 : 1) : undefined;
  if (kind !== 'int' && kind !== 'uint') return kind === 'null' ? null : kind === 'true';
  const value = BigInt(text.replace(/u$/i, '')) * (negative ? -1n : 1n);
  if (kind === 'uint') return value <= MAX_UINT ? new Uint(value) : undefined;
  return value >= MIN_INT && value <= MAX_INT ? value : undefined;
}

export function parse(source: string, dialect: Dialect = {}): Expr | Problem[] {
  const size = source.length > MAX_CODE_POINTS ? [...source].length : 0;
  if (size > MAX_CODE_POINTS) {
    return [{ at: -1, message: `expression code point size exceeds limit: size: ${size}, limit ${MAX_CODE_POINTS}` }];
  }
  const parser = new Parser(source, dialect);
  try {
    const expr = parser.whole();
    if (!parser.problems.length) return expr;
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
  }
  return parser.problems;
}

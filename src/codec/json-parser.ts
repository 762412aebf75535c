import { quote } from '../api/go-format.ts';
import { isObject, type JsonObject, narrowInteger, own, setOwn } from '../base/json.ts';
import { DecodeError, MAX_DEPTH } from './decode-error.ts';

export interface Document {
  value: unknown;
  /** The keys that each object had more than once in JSON. */
  duplicates?: Map<object, Set<string>>;
  /** Upstream's complaint about each key that was repeated in YAML. */
  repeatedKeys?: string[];
}

/** A number that is no int64 as written, such as `1.0`. Typed fields refuse it, and quantities keep its spelling. */
export class NumberLiteral {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

const INT64 = 2n ** 63n;
const PLAIN_STRING = /[ !#-[\]-\uffff]*/y;
const isDigit = (character: string | undefined): boolean =>
  character !== undefined && character >= '0' && character <= '9';

class Parser {
  readonly duplicates = new Map<object, Set<string>>();
  readonly #text: string;
  readonly #typed: boolean;
  readonly #maxDepth: number;
  #at = 0;

  constructor(text: string, typed: boolean, maxDepth: number) {
    this.#maxDepth = maxDepth;
    this.#text = text;
    this.#typed = typed;
  }

  document(): unknown {
    const value = this.#value(0);
    if (this.#peek() !== undefined) this.#fail('after top-level value');
    return value;
  }

  #fail(context: string, atEnd?: string): never {
    const line = this.#text.slice(0, this.#at).split('\n').length;
    const character = this.#text[this.#at] ?? atEnd;
    if (character === undefined) throw new DecodeError('unexpected end of JSON input', line);
    const firstByte = Buffer.from(character).toString('latin1', 0, 1);
    const shown = character === "'" ? "\\'" : character === '"' ? '"' : quote(firstByte).slice(1, -1);
    throw new DecodeError(`invalid character '${shown}' ${context}`, line);
  }

  #peek(): string | undefined {
    for (; ; this.#at++) {
      const character = this.#text[this.#at];
      if (character !== ' ' && character !== '\n' && character !== '\t' && character !== '\r') return character;
    }
  }

  #skip(character: string): boolean {
    const found = this.#peek() === character;
    if (found) this.#at++;
    return found;
  }

  #value(depth: number): unknown {
    const first = this.#peek();
    if ((first === '{' || first === '[') && depth >= this.#maxDepth) this.#fail('exceeded max depth');
    if (this.#skip('{')) return this.#object(depth + 1);
    if (this.#skip('[')) return this.#array(depth + 1);
    if (first === '"') return this.#string();
    if (first === '-' || isDigit(first)) return this.#number();
    const literal = [true, false, null].find((each) => String(each)[0] === first);
    if (literal === undefined) this.#fail('looking for beginning of value');
    for (const letter of String(literal)) {
      if (this.#text[this.#at] !== letter) this.#fail(`in literal ${literal} (expecting '${letter}')`, ' ');
      this.#at++;
    }
    return literal;
  }

  #object(depth: number): JsonObject {
    const object: JsonObject = {};
    if (this.#skip('}')) return object;
    do {
      if (this.#peek() !== '"') this.#fail('looking for beginning of object key string');
      const key = this.#string();
      if (!this.#skip(':')) this.#fail('after object key');
      const earlier = own(object, key);
      const value = this.#value(depth);
      if (earlier !== undefined) {
        this.duplicates.set(object, (this.duplicates.get(object) ?? new Set<string>()).add(key));
        delete object[key];
      }
      const merges = this.#typed && isPlainObject(earlier) && isPlainObject(value);
      if (merges) for (const inner in value) setOwn(earlier, inner, value[inner]);
      setOwn(object, key, merges ? earlier : value);
    } while (this.#skip(','));
    if (!this.#skip('}')) this.#fail('after object key:value pair');
    return object;
  }

  #array(depth: number): unknown[] {
    const items: unknown[] = [];
    if (this.#skip(']')) return items;
    do items.push(this.#value(depth));
    while (this.#skip(','));
    if (!this.#skip(']')) this.#fail('after array element');
    return items;
  }

  #string(): string {
    const start = this.#at++;
    for (;;) {
      PLAIN_STRING.lastIndex = this.#at;
      PLAIN_STRING.test(this.#text);
      this.#at = PLAIN_STRING.lastIndex;
      if (this.#text[this.#at] === '"') return JSON.parse(this.#text.slice(start, ++this.#at));
      if (this.#text[this.#at] !== '\\') this.#fail('in string literal');
      const escaped = this.#text[++this.#at] ?? ' ';
      if (!'"\\/bfnrtu'.includes(escaped)) this.#fail('in string escape code', ' ');
      this.#at++;
      for (let left = escaped === 'u' ? 4 : 0; left > 0; left--, this.#at++) {
        if (!/[0-9a-f]/i.test(this.#text[this.#at] ?? '')) this.#fail('in \\u hexadecimal character escape', ' ');
      }
    }
  }

  #number(): unknown {
    const start = this.#at;
    const accept = (characters: string): boolean => {
      const found = characters.includes(this.#text[this.#at] ?? ' ');
      if (found) this.#at++;
      return found;
    };
    const digits = (context: string): void => {
      if (!isDigit(this.#text[this.#at])) this.#fail(context, ' ');
      while (isDigit(this.#text[this.#at])) this.#at++;
    };
    accept('-');
    if (!accept('0')) digits('in numeric literal');
    const integerEnd = this.#at;
    if (accept('.')) digits('after decimal point in numeric literal');
    if (accept('eE')) {
      accept('+-');
      digits('in exponent of numeric literal');
    }
    const text = this.#text.slice(start, this.#at);
    const integer = integerEnd === this.#at && text.length <= 20 ? BigInt(text) : undefined;
    if (integer !== undefined && integer >= -INT64 && integer < INT64) return narrowInteger(integer);
    if (this.#typed) return new NumberLiteral(text);
    if (Number.isFinite(Number(text))) return Number(text);
    throw new DecodeError(`json: cannot unmarshal number ${text} into Go value of type float64`);
  }
}

export const isPlainObject = (value: unknown): value is JsonObject =>
  isObject(value) && !(value instanceof NumberLiteral);

/**
 * A JSON parser that loses nothing. With `typed` it reads as Go reads into a struct: floats become NumberLiterals, and
 * a repeated object adds to the earlier one.
 */
export function parseExactly(text: string, typed: boolean, maxDepth = MAX_DEPTH): Document {
  const parser = new Parser(text, typed, maxDepth);
  const value = parser.document();
  return parser.duplicates.size ? { value, duplicates: parser.duplicates } : { value };
}

import { countWhile } from '../sorted.ts';
import { credentialsIn, type Span } from './credentials.ts';

/** To hide anything shorter would ruin ordinary words, and so give it away. */
const SHORTEST = 4;
/** This much of the start of a value is hidden, whatever comes after it. */
const TELLING = 40;
/** Only a value up to this long is looked for in other encodings. */
const MAX_ENCODED = 4096;
const CUT = /^\ufffd?(?:\.\.\.|…)/;

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
const hexEscape = (prefix: string, digits: number) => (char: string) =>
  `${prefix}${char.charCodeAt(0).toString(16).padStart(digits, '0')}`;

/** As JSON, Go, YAML, a shell and a URL write it. */
function spellingsOf(value: string): string[] {
  const json = escaped(value);
  const quoted = [
    json,
    json.replace(/[<>&]/g, hexEscape('\\u', 4)),
    json.replace(/[^ -~]/g, hexEscape('\\u', 4)),
    json.replaceAll('\\u00', '\\x'),
  ];
  const bytes = Buffer.from(value);
  const url = encodeURIComponent(bytes.toString());
  const query = url.replace(/[!'()*]/g, (char) => hexEscape('%', 2)(char).toUpperCase());
  return [
    ...quoted,
    ...quoted.map(escaped),
    value.replaceAll("'", "''"),
    value.replaceAll("'", "'\\''"),
    value.replace(/\s+/g, ' '),
    url,
    query,
    query.replaceAll('%20', '+'),
    bytes.toString('base64'),
    bytes.toString('base64').replace(/=+$/, ''),
    bytes.toString('base64url'),
    bytes.toString('hex'),
    bytes.join(' '),
  ];
}

/** A value may be a whole file, such as a registry's logins, of which a program shows one line or one password. */
function partsOf(value: string): string[] {
  const inner = credentialsIn(value).map((span) => value.slice(...span));
  const logins = [...value.matchAll(/"auth":\s*"([^"]+)/g)].flatMap(([, auth = '']) => {
    const login = Buffer.from(auth, 'base64').toString();
    return [login, login.slice(login.indexOf(':') + 1)];
  });
  return [value, ...value.split('\n'), ...inner, ...inner.map((each) => each.replace(/\\(.)/g, '$1')), ...logins];
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Hides secret values in text. The cost of a text does not grow with the number of values. */
export class Redactor {
  readonly #values = new Set<string>();
  readonly #starts = new Set<string>();
  #sorted: string[] | undefined;

  learn(values: readonly string[]): void {
    for (const value of new Set(values)) {
      if (value.trim().length < SHORTEST) continue;
      for (const part of new Set([value, ...partsOf(value).map((each) => each.trim())])) {
        if (part.length < SHORTEST) continue;
        for (const each of [part, ...(part.length <= MAX_ENCODED ? spellingsOf(part) : [])]) this.#add(each);
      }
    }
  }

  /** With `isCut` the text may end in the middle of a value. Everything is found first, since values may overlap. */
  redact(text: string, isCut = false): string {
    const spans: Span[] = credentialsIn(text);
    for (let at = 0; this.#values.size > 0 && at + SHORTEST <= text.length; at++) {
      const length = this.#starts.has(text.slice(at, at + SHORTEST)) ? this.#lengthAt(text.slice(at), isCut) : 0;
      if (length > 0) spans.push([at, at + length]);
    }
    let result = '';
    let shown = 0;
    for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
      if (start > shown || !result) result += `${text.slice(shown, start)}[hidden]`;
      shown = Math.max(shown, end);
    }
    return result + text.slice(shown);
  }

  #add(value: string): void {
    if (value.length < SHORTEST) return;
    this.#values.add(value);
    this.#starts.add(value.slice(0, SHORTEST));
    this.#sorted = undefined;
  }

  /** How much of the start of a text is secret. In sorted order, the values that share most with it are beside it. */
  #lengthAt(text: string, isCut: boolean): number {
    this.#sorted ??= [...this.#values].sort();
    const index = countWhile(this.#sorted, (value) => value <= text);
    const shared = Math.max(...[index - 1, index].map((each) => sharedLength(text, this.#sorted?.[each] ?? '')));
    const rest = text.slice(shared, shared + 4);
    if (shared >= TELLING || CUT.test(rest) || (isCut && /^\ufffd?$/.test(rest))) return shared;
    for (let length = shared; length >= SHORTEST; length--) if (this.#values.has(text.slice(0, length))) return length;
    return 0;
  }
}

import type { Problem } from './problems.ts';

export interface Token {
  /** The text itself for punctuation and keywords. */
  kind: string;
  text: string;
  at: number;
}

const SPACE = /(?:[\t\n\f\r ]+|\/\/[^\n]*)+/y;
const QUOTE = /([bB]?)([rR]?)("""|'''|"|')/y;
const ESCAPE = /\\(?:[abfnrtv"'\\?`]|[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
const PARTIAL_ESCAPE = /\\(?:[0-3][0-7]?|[xX][\da-fA-F]?|u[\da-fA-F]{0,3}|U[\da-fA-F]{0,7})?/y;
const PARTIAL_TOKEN = /[=&|]|`[\w./ -]*/y;
const PATTERNS: [kind: string, pattern: RegExp][] = [
  ['', /(?:true|false|null|in)\b/y],
  ['name', /[a-zA-Z_]\w*/y],
  ['double', /\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+/y],
  ['uint', /(?:0x[\da-fA-F]+|\d+)[uU]/y],
  ['int', /0x[\da-fA-F]+|\d+/y],
  ['', /[=!<>]=|&&|\|\||[-+*/%<>!?:.,()[\]{}]/y],
  ['quoted name', /`[\w./ -]+`/y],
];

function lengthAt(pattern: RegExp, source: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(source) ? pattern.lastIndex - at : 0;
}

/** Where a token ends or, without a kind, where the attempt to read one did. */
function scan(source: string, at: number): { kind?: string; end: number } {
  QUOTE.lastIndex = at;
  const [opening, bytes, raw, quote = ''] = QUOTE.exec(source) ?? [];
  if (opening) {
    let end = at + opening.length;
    while (end < source.length) {
      if (source.startsWith(quote, end)) return { kind: bytes ? 'bytes' : 'string', end: end + quote.length };
      if (quote.length === 1 && (source[end] === '\n' || source[end] === '\r')) return { end: end + 1 };
      const length = source[end] === '\\' && !raw ? lengthAt(ESCAPE, source, end) : 1;
      if (!length) return { end: end + lengthAt(PARTIAL_ESCAPE, source, end) + 1 };
      end += length;
    }
    return { end };
  }
  for (const [kind, pattern] of PATTERNS) {
    const end = at + lengthAt(pattern, source, at);
    if (end > at) return { kind: kind || source.slice(at, end), end };
  }
  const end = at + lengthAt(PARTIAL_TOKEN, source, at);
  return { end: end + ((source.codePointAt(end) ?? 0) > 0xffff ? 2 : 1) };
}

/** Reports and skips what is not a token. The last token is always the end. */
export function tokenize(source: string, problems: Problem[]): Token[] {
  const tokens: Token[] = [];
  for (let at = lengthAt(SPACE, source, 0); at < source.length; at += lengthAt(SPACE, source, at)) {
    const { kind, end } = scan(source, at);
    const text = source.slice(at, end);
    if (kind) tokens.push({ kind, text, at });
    else problems.push({ at, message: `Syntax error: token recognition error at: '${text}'` });
    at = end;
  }
  return [...tokens, { kind: 'end', text: '<EOF>', at: source.length }];
}

const CONTROLS: Record<string, number> = { a: 7, b: 8, f: 12, n: 10, r: 13, t: 9, v: 11 };

/** The value of a string or bytes token, or undefined if an escape in it stands for nothing. */
export function unquote({ kind, text }: Token): string | Uint8Array | undefined {
  QUOTE.lastIndex = 0;
  const [opening = '', , raw, quote = ''] = QUOTE.exec(text) ?? [];
  const body = text.slice(opening.length, -quote.length).replace(/\r\n?/g, '\n');
  const bytes = kind === 'bytes';
  // Bytes are worked on as a string with one character for each.
  const plain = bytes ? Buffer.from(body).toString('latin1') : body;
  let valid = true;
  const resolve = (sequence: string): string => {
    const letter = sequence.charAt(1);
    if (sequence.length === 2) return String.fromCharCode(CONTROLS[letter] ?? letter.charCodeAt(0));
    const code = letter <= '3' ? Number.parseInt(sequence.slice(1), 8) : Number.parseInt(sequence.slice(2), 16);
    if ((bytes && /u/i.test(letter)) || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) valid = false;
    return valid ? String.fromCodePoint(code) : '';
  };
  const value = raw ? plain : plain.replace(new RegExp(ESCAPE, 'g'), resolve);
  if (!valid) return undefined;
  return bytes ? Buffer.from(value, 'latin1') : value;
}

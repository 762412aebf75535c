// The three ways to write text in YAML. `indent` is the column of the enclosing block, or -1 outside any.
import { type Cursor, isBreak, isGap, SPACE, TAB } from './yaml-cursor.ts';

const ESCAPES: Record<string, string> = {
  '0': '\0',
  a: '\x07',
  b: '\b',
  t: '\t',
  '\t': '\t',
  n: '\n',
  v: '\v',
  f: '\f',
  r: '\r',
  e: '\x1b',
  ' ': ' ',
  '"': '"',
  "'": "'",
  '\\': '\\',
  N: '\x85',
  _: '\xa0',
  L: '\u2028',
  P: '\u2029',
};
const HEX_DIGITS: Record<string, RegExp> = { x: /[\da-f]{2}/iy, u: /[\da-f]{4}/iy, U: /[\da-f]{8}/iy };
const BLANKS = /[ \t]*/y;
const IN_SINGLE_QUOTES = /[^' \t\n\r\x85\u2028\u2029]*/y;
const IN_DOUBLE_QUOTES = /[^"\\ \t\n\r\x85\u2028\u2029]*/y;

/** One line break reads as a space, and of several the first is dropped. */
const folded = (breaks: string): string => (breaks === '\n' ? ' ' : breaks[0] === '\n' ? breaks.slice(1) : breaks);

/** Takes the line breaks here, with the white space after each. */
function takeBreaks(cursor: Cursor, indent = -1): string {
  let breaks = '';
  for (let code = cursor.code; ; code = cursor.code) {
    if (code === TAB && cursor.column <= indent) cursor.malformed('found a tab character that violates indentation');
    if (code === SPACE || code === TAB) cursor.at++;
    else if (isBreak(code)) breaks += cursor.takeBreak();
    else return breaks;
  }
}

/** Takes one line of unquoted text and the blanks after it, and returns the text. */
function takePlainLine(cursor: Cursor): string {
  const { text, at: start, brackets } = cursor;
  let end = start;
  let at = start;
  for (; ; at++) {
    const code = text.charCodeAt(at);
    if (code === SPACE || code === TAB) continue;
    if (isGap(code) || (code === 58 && isGap(text.charCodeAt(at + 1)))) break;
    if (code === 35 && (at > end || at === start)) break;
    if (brackets > 0 && ',?[]{}'.includes(text.charAt(at))) break;
    end = at + 1;
  }
  cursor.at = at;
  return text.slice(start, end);
}

export function readPlain(cursor: Cursor, indent: number): string {
  let value = takePlainLine(cursor);
  cursor.fresh = false;
  while (isBreak(cursor.code)) {
    const breaks = takeBreaks(cursor, indent);
    const ends = cursor.atMarker || (cursor.brackets === 0 && cursor.column <= indent);
    const more = ends ? '' : takePlainLine(cursor);
    cursor.fresh = !more;
    if (!more) break;
    value += folded(breaks) + more;
  }
  return value;
}

function takeEscape(cursor: Cursor): string {
  cursor.at++;
  if (cursor.takeBreak()) return takeBreaks(cursor);
  const letter = cursor.char ?? '';
  cursor.at++;
  const digits = HEX_DIGITS[letter];
  if (!digits) return ESCAPES[letter] ?? cursor.malformed('found unknown escape character');
  const code = Number.parseInt(cursor.take(digits) || cursor.malformed('did not find expected hexdecimal number'), 16);
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
    cursor.malformed('found invalid Unicode character escape code');
  return String.fromCodePoint(code);
}

/** Its later lines may stand at any indentation. */
export function readQuoted(cursor: Cursor): string {
  const { char: quote, line } = cursor;
  let value = '';
  cursor.at++;
  cursor.fresh = false;
  for (;;) {
    if (cursor.atMarker) cursor.malformed('found unexpected document indicator', line);
    value += cursor.take(quote === '"' ? IN_DOUBLE_QUOTES : IN_SINGLE_QUOTES);
    const { char } = cursor;
    if (char === undefined) cursor.malformed('found unexpected end of stream', line);
    if (char === quote) {
      cursor.at++;
      if (quote === '"' || cursor.char !== "'") return value;
      cursor.at++;
      value += "'";
    } else if (char === '\\') value += takeEscape(cursor);
    else {
      const blanks = cursor.take(BLANKS);
      value += isBreak(cursor.code) ? folded(takeBreaks(cursor)) : blanks;
    }
  }
}

/** Takes empty lines, and the indentation of the next up to `margin`. `widest` is the most that any of them had. */
function takeMargin(cursor: Cursor, margin: number): { breaks: string; widest: number } {
  let breaks = '';
  let widest = 0;
  for (;;) {
    while (cursor.code === SPACE && cursor.column < margin) cursor.at++;
    widest = Math.max(widest, cursor.column);
    if (cursor.code === TAB && cursor.column < margin)
      cursor.malformed('found a tab character where an indentation space is expected');
    if (!isBreak(cursor.code)) return { breaks, widest };
    breaks += cursor.takeBreak();
  }
}

/** Text under `|` or `>`. */
export function readBlock(cursor: Cursor, indent: number): string {
  const header = cursor.take(/[|>](?:[-+]\d?|\d[-+]?)?/y);
  if (header.includes('0')) cursor.malformed('found an indentation indicator equal to 0');
  if (!/^[ \t]*(?:#|$)/.test(cursor.takeRestOfLine())) cursor.malformed('did not find expected comment or line break');
  cursor.takeBreak();
  cursor.fresh = true;

  const stated = Math.max(indent, 0) + Number(/\d/.exec(header)?.[0]);
  let { breaks: emptyLines, widest } = takeMargin(cursor, stated || Number.POSITIVE_INFINITY);
  const margin = stated || Math.max(widest, indent + 1, 1);
  let value = '';
  let lastBreak = '';
  let lastFolds = false;
  while (cursor.column === margin && cursor.char !== undefined) {
    const folds = header[0] === '>' && cursor.code !== SPACE && cursor.code !== TAB;
    const breaks = lastBreak + emptyLines;
    value += (folds && lastFolds ? folded(breaks) : breaks) + cursor.takeRestOfLine();
    lastFolds = folds;
    lastBreak = cursor.takeBreak();
    emptyLines = takeMargin(cursor, margin).breaks;
  }
  return header.includes('-') ? value : value + lastBreak + (header.includes('+') ? emptyLines : '');
}

// Whether a text would do between the braces of kubectl's JSONPath, with upstream's words where it would not.

const MAX_NESTING = 100;
const NAME = String.raw`(?:\\[^]|[^\\ \t\r\n.,[\]$@{}])*`;
/** What is valid wherever it stands: blanks, roots, a field, and a bare word. */
const PLAIN = new RegExp(String.raw`[ @$]+|\.(?!\.)${NAME}|[\p{L}_][^ \t\r\n.,[\]$@{}]*`, 'uy');
const NUMBER = /[-+\p{Nd}][.\p{Nd}]*/uy;
const STRING = /(["'])(?:(?!\1)[^\n]|(?<=\\)\1)*?(?<!\\)\1/y;
const SUBSCRIPT = /\[([^\]\n]*)\]/y;
/** Only the first string in a filter can hide a parenthesis. */
const FILTER = /\[\?\(([^"')\n]*(?:(["'])[^\n]*?(?<!\\)\2[^)\n]*)?)\)/y;
const ESCAPE = /\\(?:[abfnrtv\\"']|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-3][0-7]{2})/g;

class Malformed extends Error {}

function fail(why: string): never {
  throw new Malformed(why);
}

const fitsInt64 = (digits: string): boolean =>
  /^[-+]?\d+$/.test(digits) && BigInt.asIntN(64, BigInt(digits)) === BigInt(digits);

function checkSubscript(text: string, depth: number): void {
  if (text === '*') return;
  const choices = text.split(',');
  const key = /^'([^']*)'$/.exec(text)?.[1];
  if (choices.length > 1) for (const choice of choices) checkPath(`[${choice.replace(/^ +| +$/g, '')}]`, depth + 1);
  else if (key !== undefined) checkPath(`.${key}`, depth + 1);
  else if (!/^-?\d*(?::-?\d*){0,2}$/.test(text)) fail(`invalid array index ${text}`);
  else
    for (const bound of text.split(':')) if (bound && !fitsInt64(bound)) fail(`array index ${bound} is not a number`);
}

function checkFilter(text: string, depth: number): void {
  const operands = /^([^!<>=]+)[!<>=]+(.+)$/.exec(text)?.slice(1) ?? [text];
  for (const operand of operands) checkPath(operand, depth + 1);
}

function describe(character: string): string {
  const code = `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
  return /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u.test(character) ? `${code} '${character}'` : code;
}

function checkPath(path: string, depth: number): void {
  if (depth > MAX_NESTING) fail('exceeded max depth');
  const text = `${path}}`;
  let at = 0;
  let descending = false;
  const take = (pattern: RegExp): RegExpExecArray | undefined => {
    pattern.lastIndex = at;
    const match = pattern.exec(text) ?? undefined;
    at += match?.[0].length ?? 0;
    return match;
  };
  for (;;) {
    const next = String.fromCodePoint(text.codePointAt(at) ?? 10);
    const start = at;
    if (next === '\n' || next === '\r') fail('unclosed action');
    if (next === '}') {
      // What follows is plain text, as far as the next opening brace.
      at = text.indexOf('{', at) + 1;
      if (!at) return;
    } else if (text.startsWith('..', at)) {
      if (descending) fail('invalid multiple recursive descent');
      at += 2;
      descending = !/^[\p{L}\p{Nd}_]/u.test(text.slice(at, at + 2));
      if (!descending) take(new RegExp(NAME, 'y'));
      continue;
    } else if (text.startsWith('[?(', at)) {
      const [, condition = ''] = take(FILTER) ?? fail('unterminated filter');
      if (text[at++] !== ']') fail('unclosed array expect ]');
      checkFilter(condition, depth);
    } else if (next === '[') checkSubscript((take(SUBSCRIPT) ?? fail('unterminated array'))[1] ?? '', depth);
    else if (next === '"' || next === "'") {
      const [literal] = take(STRING) ?? fail('unterminated quoted string');
      const rest = literal
        .slice(1, -1)
        .replace(ESCAPE, (escaped) => (/["']/.test(escaped) && escaped[1] !== next ? '\\' : ''));
      if (rest.includes('\\') || rest.includes(next)) fail(`unquote string ${literal} error invalid syntax`);
    } else if (take(NUMBER)) {
      const number = text.slice(start, at);
      if (!/^[-+]?(?:\d+\.?\d*|\.\d+)$/.test(number)) fail(`cannot parse number ${number}`);
    } else if (!take(PLAIN)) fail(`unrecognized character in action: ${describe(next)}`);
    if (!' @$'.includes(next)) descending = false;
  }
}

export function jsonPathProblem(path: string): string | undefined {
  try {
    checkPath(path, 0);
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    return error.message;
  }
  return undefined;
}

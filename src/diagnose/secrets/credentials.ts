// Credentials that are known by their shape, or by the word before them.

export type Span = [start: number, end: number];

const PASSWORD = 'pass(?:word|wd|phrase)|pwd';
const NAME = `(?:${PASSWORD}|token|secret|credentials?|\\bauth|(?:api|access|private|secret|client)[-_]?key(?:-data)?)`;
const QUOTE = String.raw`\\{0,7}["'\x60]`;
const QUOTED = new RegExp(`${NAME}(?:${QUOTE})?(?: {0,8}(?:=>|[=:]) {0,8}|(?<=${PASSWORD}) )(${QUOTE})`, 'gi');

export const URL_PASSWORD = /:\/\/[^\s/:@]{0,256}:([^\s/]{1,256})(?=@)/g;

/** Each ends with its one group, which is the credential. */
const BARE = [
  new RegExp(String.raw`${NAME}=([^\s"'\x60\\][^\s"]*)`, 'gi'),
  // Errors are joined with colons, so after "token: " comes a reason more often than a token.
  new RegExp(String.raw`(?:${PASSWORD})(?:${QUOTE})?: {0,8}([^\s"'\x60\\][^\s"]*)`, 'gi'),
  new RegExp(String.raw`${NAME}(?:${QUOTE})?: {0,8}((?=[-\w.+/]{0,64}\d)[-\w.+/=]{8,})`, 'gi'),
  new RegExp(String.raw`--[-\w]{0,40}${NAME} ([^-\s"'\x60\\][^\s"]*)`, 'gi'),
  /(?:Bearer|Authorization\W{1,8}(?:Basic|Token)) ([^\s"\\]+)/gi,
  URL_PASSWORD,
  /(?<![-\w])(eyJ[-\w]{8,}\.[-\w.]+)/g,
  /PRIVATE KEY-----((?:[^-]|-(?!-))+)/g,
];

/** The contents of a Secret, as JSON or as Go prints it. They run to the end of a text that was cut. */
const SECRET_DATA =
  /\b(?:string)?data\\*"?: ?(?:map\[string\](?:\[\]byte|\[\]uint8|string))?(?:\{|map\[)(.*?)(?=[}\]](?:, ?\\*"?(?:type|kind|metadata|immutable|stringData)\b|\}*$)|$)/gis;

/** Inside a quoted string, quotes have backslashes before them, and a quote within those has more. */
function closingOf(text: string, from: number, opening: string): number {
  const depth = opening.length - 1;
  for (let at = from, slashes = 0; at < text.length; at++) {
    if (text[at] === opening[depth] && slashes % (2 * depth + 2) === depth) {
      if (opening !== "'" || text[at + 1] !== "'") return at - depth;
      at++;
    }
    slashes = text[at] === '\\' ? slashes + 1 : 0;
  }
  return text.length;
}

export function credentialsIn(text: string): Span[] {
  const spans: Span[] = [];
  QUOTED.lastIndex = 0;
  for (let match = QUOTED.exec(text); match; match = QUOTED.exec(text)) {
    const start = QUOTED.lastIndex;
    QUOTED.lastIndex = closingOf(text, start, match[1] ?? '');
    spans.push([start, QUOTED.lastIndex]);
  }
  for (const pattern of /secret/i.test(text) ? [...BARE, SECRET_DATA] : BARE) {
    for (const { 0: whole, 1: value = '', index } of text.matchAll(pattern))
      spans.push([index + whole.length - value.length, index + whole.length]);
  }
  return spans.filter(([start, end]) => end > start);
}

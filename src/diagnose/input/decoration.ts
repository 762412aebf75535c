// What terminals, kubectl, container runtimes and CI runners add to lines.

export const ISO_TIME = String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?`;
export const KLOG_HEADER = String.raw`[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} `;

// biome-ignore lint/suspicious/noControlCharactersInRegex: escape codes are what it is for
const COLOUR = /\u001b\[[\d;?]*[A-Za-z]/g;
const STAMP = String.raw`\[?(?:${ISO_TIME}|\d\d:\d\d:\d\d(?:\.\d+)?)\]?`;
const PREFIXES = new RegExp(
  String.raw`^(?:(?:[^\t\n]{1,256}\t[^\t\n]{1,256}\t)?\ufeff?${STAMP} (?:std(?:out|err) [FP] |\| )?|\[pod/[^\]\s]+\] )+`,
  'gm',
);
/** Where a record begins in the middle of a line, because line breaks were lost. */
export const INNER_RECORD = new RegExp(
  String.raw` (?=${KLOG_HEADER}|\{"(?:level|ts)":|time="${ISO_TIME}" level=|${ISO_TIME}\s(?:DEBUG|INFO|WARN|ERROR|debug|info|warn|error)\s)`,
  'g',
);

/** Also without NULs, which a crash or a rotation leaves in a log. */
export function withoutColour(text: string): string {
  const whole = text.includes('\0') ? text.replaceAll('\0', '') : text;
  return whole.includes('\u001b') ? whole.replace(COLOUR, '') : whole;
}

export const undecorated = (text: string): string =>
  withoutColour(text)
    .replace(/^\ufeff|\r(?=\n|$)/g, '')
    .replace(PREFIXES, '');

const TYPESET =
  /(?:^|\s)apiVersion:\u00a0|[IWEF]\d{4}\u00a0\d\d:\d\d|(?:^|\s)(?:items|containers|conditions):\s+\u2013\s/;

/** Whether a web page has changed the spaces or hyphens of the syntax itself. Those in values are no sign of that. */
export const isTypeset = (head: Buffer): boolean => TYPESET.test(head.toString());

export const asTyped = (text: string): string => text.replaceAll('\u00a0', ' ').replaceAll('\u2013', '-');

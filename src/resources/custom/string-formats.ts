// The values of `format` that upstream checks. Any other is accepted, with a warning when the CRD is written.
import { parseCidr, parseIp } from '../../api/ip.ts';
import { parseDuration } from '../../api/time.ts';
import { own } from '../../base/json.ts';

type Test = (text: string) => boolean;

const matches =
  (pattern: RegExp): Test =>
  (text) =>
    pattern.test(text);
const uuid = (version: string, variant: string): Test =>
  matches(new RegExp(`^[0-9a-f]{8}-?[0-9a-f]{4}-?${version}[0-9a-f]{3}-?${variant}[0-9a-f]{3}-?[0-9a-f]{12}$`, 'i'));

function isDate(text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(`${text}T00:00:00Z`) : Number.NaN;
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text);
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[-+]\d\d:\d\d)$/.test(time);
}

function isHostname(text: string): boolean {
  const labels = text.split('.');
  if (Buffer.byteLength(text) > 255 || labels.some((label) => Buffer.byteLength(label) > 63)) return false;
  if (labels.length === 1) return /^[\p{S}\p{L}0-9]-?[\p{S}\p{L}0-9]*$/u.test(text);
  const isLabel = (label: string): boolean => /^[-\p{S}\p{L}0-9]+$/u.test(label) && !/^-|-$/.test(label);
  return labels.slice(0, -1).every(isLabel) && /^\p{L}{2,}$/u.test(labels.at(-1) ?? '');
}

/** An absolute URI, or an absolute path. */
function isUri(text: string): boolean {
  const [beforeQuery = ''] = text.split('?');
  if (/\p{Cc}/u.test(text) || /%(?![0-9a-f]{2})/i.test(beforeQuery)) return false;
  const authority = /^[a-z][-+.a-z0-9]*:\/\/([^/?]*)/i.exec(text)?.[1]?.split('@').at(-1);
  if (authority !== undefined) return /^(\[[^\]]*\]|[^ <>\\^`{|}:[]*)(:\d*)?$/.test(authority);
  return text === '*' || /^(\/|[a-z][-+.a-z0-9]*:)/i.test(text);
}

function isEmail(text: string): boolean {
  const address = /<([^<>]*)>\s*$/.exec(text)?.[1] ?? text.trim();
  const [local = '', domain = '', ...rest] = address.split('@');
  const isAtoms = (part: string): boolean =>
    part.split('.').every((atom) => /^[^\s\p{Cc}()<>[\]:;@\\,"]+$/u.test(atom));
  return !rest.length && (isAtoms(local) || /^"[^"]+"$/.test(local)) && isAtoms(domain);
}

const digitsOf = (text: string): number[] => [...text].map((digit) => (digit === 'X' ? 10 : Number(digit)));
const weighted = (text: string, weigh: (digit: number, index: number) => number): number =>
  digitsOf(text).reduce((sum, digit, index) => sum + weigh(digit, index), 0);
const compact =
  (test: Test): Test =>
  (text) =>
    test(text.replace(/[\s-]/g, ''));
const isIsbn10 = compact(
  (text) => /^\d{9}[\dX]$/.test(text) && weighted(text, (digit, index) => digit * (index + 1)) % 11 === 0,
);
const isIsbn13 = compact(
  (text) => /^\d{13}$/.test(text) && weighted(text, (digit, index) => digit * (index % 2 ? 3 : 1)) % 10 === 0,
);

function isCreditCard(text: string): boolean {
  const digits = text.replace(/\D/g, '');
  const issued =
    /^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$/.test(
      digits,
    );
  const luhn = (digit: number, index: number): number =>
    (digits.length - index) % 2 ? digit : ((digit * 2) % 10) + Math.floor(digit / 5);
  return issued && weighted(digits, luhn) % 10 === 0;
}

const LONG_DURATION = /\d\s{0,9}(?:(?:ns|us|µs|ms|s|m|h|hr|d|w|wk)(?![a-zµ])|nano|micro|milli|sec|min|hour|day|week)/i;
const BYTE = '\\s*(?:0|[1-9]\\d?|1\\d\\d|2[0-4]\\d|25[0-5])\\s*';

/** By name without dashes. */
const FORMATS: Record<string, Test> = {
  bsonobjectid: matches(/^[0-9a-f]{24}$/i),
  uri: isUri,
  email: isEmail,
  hostname: isHostname,
  ipv4: (text) => text.includes('.') && parseIp(text) !== undefined,
  ipv6: (text) => text.includes(':') && parseIp(text) !== undefined,
  cidr: (text) => parseCidr(text) !== undefined,
  mac: (text) =>
    /^([0-9a-f]{2}(([:-])[0-9a-f]{2})(\3[0-9a-f]{2})*|[0-9a-f]{4}(\.[0-9a-f]{4})+)$/i.test(text) &&
    [12, 16, 40].includes(text.replace(/[-:.]/g, '').length),
  uuid: uuid('[0-9a-f]', '[0-9a-f]'),
  uuid3: uuid('3', '[0-9a-f]'),
  uuid4: uuid('4', '[89ab]'),
  uuid5: uuid('5', '[89ab]'),
  isbn: (text) => isIsbn10(text) || isIsbn13(text),
  isbn10: isIsbn10,
  isbn13: isIsbn13,
  creditcard: isCreditCard,
  ssn: matches(/^\d{3}[- ]\d\d[- ]\d{4}$/),
  hexcolor: matches(/^#?([0-9a-f]{3}){1,2}$/i),
  rgbcolor: matches(new RegExp(`^rgb\\(${BYTE},${BYTE},${BYTE}\\)$`)),
  byte: (text) => text.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(text),
  password: () => true,
  date: isDate,
  duration: (text) => parseDuration(text) !== undefined || LONG_DURATION.test(text),
  datetime: isDateTime,
};

export const formatTest = (format: string | undefined): Test | undefined =>
  format ? own(FORMATS, format.replaceAll('-', '')) : undefined;

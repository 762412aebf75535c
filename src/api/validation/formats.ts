// The syntax of names and labels. The messages quote upstream's patterns; the checks run in linear time.
import { perText } from '../../base/lazy.ts';
import { byteLength } from '../go-format.ts';
import type { Format } from './check.ts';

const FINE: readonly string[] = [];

export const tooManyCharacters = (max: number): string => `must be no more than ${max} characters`;

export function patternMessage(rule: string, pattern: string, ...examples: string[]): string {
  const shown = examples.length ? `e.g. ${examples.map((example) => `'${example}', `).join(' or ')}` : '';
  return `${rule} (${shown}regex used for validation is '${pattern}')`;
}

/** A format with a length limit and a rule. */
export function limited(max: number, test: (value: string) => boolean, message: string): Format {
  return (value) => {
    const matches = test(value);
    if (matches && value.length <= max) return FINE;
    return [...(byteLength(value) > max ? [tooManyCharacters(max)] : []), ...(matches ? [] : [message])];
  };
}

export const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const isLabel = (value: string): boolean => /^[a-z0-9][-a-z0-9]*$/.test(value) && !value.endsWith('-');
const isSubdomain = (value: string): boolean => /^[-.a-z0-9]+$/.test(value) && !/^[-.]|[-.]$|\.[-.]|-\./.test(value);
const isQualifiedPart = (value: string): boolean => /^[A-Za-z0-9][-\w.]*$/.test(value) && !/[-_.]$/.test(value);

const plainLabel = limited(
  63,
  isLabel,
  patternMessage(
    "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must start and end with an alphanumeric character",
    LABEL,
    'my-name',
    '123-abc',
  ),
);

export const dnsLabel: Format = (value) => {
  const problems = plainLabel(value);
  return problems.length && !isLabel(value) && isSubdomain(value)
    ? [...problems.slice(0, -1), 'must not contain dots']
    : problems;
};

export const dnsSubdomain: Format = limited(
  253,
  isSubdomain,
  patternMessage(
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character",
    `${LABEL}(\\.${LABEL})*`,
    'example.com',
  ),
);

export const dns1035Label: Format = limited(
  63,
  (value) => isLabel(value) && value >= 'a',
  patternMessage(
    "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
    '[a-z]([-a-z0-9]*[a-z0-9])?',
    'my-name',
    'abc-123',
  ),
);

const QUALIFIED = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const QUALIFIED_RULE =
  "consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character";
const QUALIFIED_MESSAGE = patternMessage(`must ${QUALIFIED_RULE}`, QUALIFIED, 'MyName', 'my.name', '123-abc');
const namePart = limited(63, isQualifiedPart, QUALIFIED_MESSAGE);

/** The form of label keys: a name, with an optional `subdomain/` before it. */
export const qualifiedName: Format = perText((value) => {
  const slash = value.indexOf('/');
  const name = value.slice(slash + 1);
  if (name.includes('/')) {
    return [
      `a qualified name ${QUALIFIED_MESSAGE} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`,
    ];
  }
  const inPrefix = slash < 0 ? FINE : slash === 0 ? ['must be non-empty'] : dnsSubdomain(value.slice(0, slash));
  const inName = name ? namePart(name) : ['must be non-empty', QUALIFIED_MESSAGE];
  if (!inPrefix.length && !inName.length) return FINE;
  return [...inPrefix.map((problem) => `prefix part ${problem}`), ...inName.map((problem) => `name part ${problem}`)];
});

export const labelValue: Format = limited(
  63,
  (value) => value === '' || isQualifiedPart(value),
  patternMessage(
    `a valid label must be an empty string or ${QUALIFIED_RULE}`,
    `(${QUALIFIED})?`,
    'MyValue',
    'my_value',
    '12345',
  ),
);

export const pathSegmentPrefix: Format = (value) =>
  !value.includes('/') && !value.includes('%')
    ? FINE
    : ['/', '%'].filter((character) => value.includes(character)).map((character) => `may not contain '${character}'`);

/** The least that any name must be: usable in a URL. */
export const pathSegment: Format = (value) =>
  value === '.' || value === '..' ? [`may not be '${value}'`] : pathSegmentPrefix(value);

const plainConfigKey = limited(
  253,
  (value) => /^[-.\w]+$/.test(value),
  patternMessage(
    "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
    '[-._a-zA-Z0-9]+',
    'key.name',
    'KEY_NAME',
    'key-name',
  ),
);

/** The keys of ConfigMaps and Secrets, which become file names. */
export const configKey: Format = (value) => {
  if (value === '.' || value === '..') return [`must not be '${value}'`];
  return value.startsWith('..') ? [...plainConfigKey(value), "must not start with '..'"] : plainConfigKey(value);
};

export function isSemanticVersion(text: string): boolean {
  const [, core, release, build] = /^([^-+]*)(?:-([^+]*))?(?:\+(.*))?$/.exec(text) ?? [];
  const all = (list: string | undefined, pattern: RegExp): boolean =>
    list?.split('.').every((each) => pattern.test(each)) ?? true;
  return (
    core?.split('.').length === 3 &&
    all(core, /^(?:0|[1-9]\d*)$/) &&
    all(release, /^(?!0\d+$)[-0-9A-Za-z]+$/) &&
    all(build, /^[-0-9A-Za-z]+$/)
  );
}

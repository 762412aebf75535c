import { quote } from '../../api/go-format.ts';
import type { Meter } from '../meter.ts';
import { type Overload, overload, scanning } from '../overload.ts';
import { MAX_UINT, Opaque } from '../values.ts';
import { comparisons, orFail } from './quantities.ts';

export type Version = Opaque<{ numbers: bigint[]; prerelease: string[] }>;

const NUMBERS = ['major', 'minor', 'patch'];
const isNumeric = (text: string): boolean => /^\d*$/.test(text);
const isWord = (text: string): boolean => /^[a-z\d-]*$/i.test(text);

function rangeProblem(digits: string): string | undefined {
  if (digits && digits.length <= 20 && BigInt(digits) <= MAX_UINT) return undefined;
  return `strconv.ParseUint: parsing ${quote(digits)}: ${digits ? 'value out of range' : 'invalid syntax'}`;
}

function numberProblem(text: string, index: number): string | undefined {
  const name = NUMBERS[index] ?? '';
  if (!isNumeric(text)) return `Invalid character(s) found in ${name} number ${quote(text)}`;
  const title = name.replace(/^./, (letter) => letter.toUpperCase());
  return /^0./.test(text) ? `${title} number must not contain leading zeroes ${quote(text)}` : rangeProblem(text);
}

function prereleaseProblem(text: string): string | undefined {
  if (!text) return 'Prerelease is empty';
  if (!isNumeric(text)) return isWord(text) ? undefined : `Invalid character(s) found in prerelease ${quote(text)}`;
  return /^0./.test(text)
    ? `Numeric PreRelease version must not contain leading zeroes ${quote(text)}`
    : rangeProblem(text);
}

function buildProblem(text: string): string | undefined {
  if (!text) return 'Build meta data is empty';
  return isWord(text) ? undefined : `Invalid character(s) found in build meta data ${quote(text)}`;
}

export function readVersion(text: string): Version | string {
  if (!text) return 'Version string empty';
  const match = /^([^.]*)\.([^.]*)\.([^+-]*)(?:-([^+]*))?(?:\+(.*))?$/s.exec(text);
  if (!match) return 'No Major.Minor.Patch elements found';
  const numbers = match.slice(1, 4);
  const [prerelease = [], build = []] = match.slice(4).map((part) => part?.split('.'));
  const problems = [...numbers.map(numberProblem), ...prerelease.map(prereleaseProblem), ...build.map(buildProblem)];
  const identity = text.split('+')[0];
  return (
    problems.find(Boolean) ?? new Opaque('kubernetes.Semver', { numbers: numbers.map(BigInt), prerelease }, identity)
  );
}

/** Allows a leading `v`, leading zeros, and a missing minor or patch number. */
function readLoosely(text: string): Version | string {
  const [major = '', minor, ...rest] = text.replace(/^v/, '').split('.');
  if (!rest.length && /[+-]/.test(minor ?? major)) return 'short version cannot contain PreRelease/Build meta data';
  const parts = [major, minor ?? '0', rest.length ? rest.join('.') : '0'];
  return readVersion(parts.map((part) => part.replace(/^0+(?=\d)/, '')).join('.'));
}

const order = <T>(a: T, b: T): number => (a < b ? -1 : Number(a > b));

function compareIdentifiers(a: string, b: string | undefined): number {
  if (b === undefined) return 1;
  if (isNumeric(a) && isNumeric(b)) return order(BigInt(a), BigInt(b));
  return order(isNumeric(b), isNumeric(a)) || order(a, b);
}

export function compareVersions({ value: a, identity }: Version, { value: b }: Version, meter?: Meter): number {
  meter?.work(String(identity).length * 4);
  const orders = [
    ...a.numbers.map((number, index) => order(number, b.numbers[index])),
    order(!a.prerelease.length, !b.prerelease.length),
    ...a.prerelease.map((part, index) => compareIdentifiers(part, b.prerelease[index])),
  ];
  return orders.find(Boolean) ?? order(a.prerelease.length, b.prerelease.length);
}

const readAs = (text: string, loosely: unknown): Version | string =>
  loosely === true ? readLoosely(text) : readVersion(text);

export const semvers = (): Overload[] => [
  ...['string', 'string, bool'].flatMap((params) => [
    overload(`semver(${params}) Semver`, (text: string, loosely: unknown) => orFail(readAs(text, loosely)), scanning()),
    overload(
      `isSemver(${params}) bool`,
      (text: string, loosely: unknown) => typeof readAs(text, loosely) !== 'string',
      scanning(),
    ),
  ]),
  ...NUMBERS.map((name, index) =>
    overload(`Semver:${name}() int`, ({ value }: Version) => BigInt.asIntN(64, value.numbers[index] ?? 0n)),
  ),
  ...comparisons('Semver', compareVersions),
];

import { requestUriProblem } from '../../api/url.ts';
import type { Format } from '../../api/validation/check.ts';
import { dns1035Label, dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../../api/validation/formats.ts';
import { type Overload, overload, traversal } from '../overload.ts';
import { NONE, Opaque, Optional, sizeOf } from '../values.ts';
import { matchingCost } from './regex.ts';
import { parseTimestamp } from './time-text.ts';

/** A prefix may end in a dash, since more will follow. */
const prefix =
  (format: Format): Format =>
  (value) =>
    format(value.length > 1 && value.endsWith('-') ? `${value.slice(0, -2)}a` : value);

const unless =
  (test: (value: string) => unknown, problem: string): Format =>
  (value) =>
    test(value) ? [] : [problem];

const isUuid = (value: string): boolean => /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(value);
const isBase64 = (value: string): boolean => value.length % 4 === 0 && /^[a-z\d+/]+={0,2}$/i.test(value);

/** Each format, with the length of pattern that upstream charges for it. */
type Named = [format: Format, patternSize: number];

const FORMATS: Record<string, Named> = {
  dns1123Label: [dnsLabel, 30],
  dns1123Subdomain: [dnsSubdomain, 60],
  dns1035Label: [dns1035Label, 30],
  qualifiedName: [qualifiedName, 60],
  dns1123LabelPrefix: [prefix(dnsLabel), 30],
  dns1123SubdomainPrefix: [prefix(dnsSubdomain), 60],
  dns1035LabelPrefix: [prefix(dns1035Label), 30],
  labelValue: [labelValue, 40],
  uri: [(value) => [requestUriProblem(value) ?? []].flat(), 1103],
  uuid: [unless(isUuid, 'does not match the UUID format'), 70],
  byte: [unless(isBase64, 'invalid base64'), 84],
  date: [unless((value) => parseTimestamp(`${value}T00:00:00Z`) !== undefined, 'invalid date'), 71],
  datetime: [unless((value) => parseTimestamp(value.toUpperCase()) !== undefined, 'invalid datetime'), 71],
};

export function formats(): Overload[] {
  const values = new Map(
    Object.entries(FORMATS).map(([name, named]) => [name, new Opaque('kubernetes.NamedFormat', named)]),
  );
  const validate = ({ value: [format] }: Opaque<Named>, text: string): Optional => {
    const problems = format(text);
    return problems.length ? new Optional(problems) : NONE;
  };
  return [
    ...Array.from(values, ([name, value]) => overload(`format.${name}() Format`, () => value)),
    overload('format.named(string) optional<Format>', (name: string) => new Optional(values.get(name))),
    overload('Format:validate(string) optional<list<string>>', validate, {
      estimate: (_, text) => traversal(text.max) * 32,
      cost: ([format, text]) => matchingCost(sizeOf(text), (format as Opaque<Named>).value[1]),
    }),
  ];
}

// Older fields accept any address that can be read and warn about odd spellings; newer ones refuse those.
import { quote } from '../go-format.ts';
import { bitsOf, formatCidr, formatIp, networkOf, parseCidr, parseIp } from '../ip.ts';
import type { Check, Format } from './check.ts';

const NOT_AN_IP = 'must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)';
const NOT_A_CIDR = 'must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)';
const DEPRECATED = 'will be considered invalid in a future Kubernetes release: use';

const canonical = (value: string, expected: string): string[] =>
  value === expected ? [] : [`must be in canonical form (${quote(expected)})`];

function unambiguousIp(value: string): string[] {
  const ip = parseIp(value);
  if (!ip) return [NOT_AN_IP];
  if (ip.irregular === 'leading zeros') return ['must not have leading 0s'];
  return ip.irregular ? ['must not be an IPv4-mapped IPv6 address'] : [];
}

function unambiguousCidr(value: string): string[] {
  const cidr = parseCidr(value);
  if (!cidr) return [NOT_A_CIDR];
  if (cidr.ip.irregular === 'leading zeros') return ['must not have leading 0s in IP or prefix length'];
  if (cidr.ip.irregular) return ['must not have an IPv4-mapped IPv6 address'];
  return networkOf(cidr).value === cidr.ip.value ? [] : ['must not have bits set beyond the prefix length'];
}

/** Returns whether the value will do. */
const legacy =
  (parse: (value: string) => unknown, unambiguous: Format) =>
  (value: string, at: Check): boolean => {
    const isStrict = at.release.gates.StrictIPCIDRValidation;
    const isSound = parse(value) && (!isStrict || !unambiguous(value).length || at.excuses(value));
    if (!isSound) at.format(value, unambiguous);
    return Boolean(isSound);
  };

export const validateLegacyIp = legacy(parseIp, unambiguousIp);

export const validateLegacyCidr = legacy(parseCidr, unambiguousCidr);

export const strictIp: Format = (value) => {
  const ip = parseIp(value);
  return ip && !ip.irregular ? canonical(value, formatIp(ip)) : unambiguousIp(value);
};

export const strictCidr: Format = (value) => {
  const cidr = parseCidr(value);
  const problems = unambiguousCidr(value);
  return cidr && !problems.length ? canonical(value, formatCidr(cidr)) : problems;
};

/** For a field held to `validateLegacyIp`. */
export function* ipWarnings(path: string, value: string): Iterable<string> {
  const ip = parseIp(value);
  if (!ip || formatIp(ip) === value) return;
  const given = quote(value);
  const better = quote(formatIp(ip));
  if (ip.irregular) yield `${path}: non-standard IP address ${given} ${DEPRECATED} ${better}`;
  else yield `${path}: IPv6 address ${given} should be in RFC 5952 canonical format (${better})`;
}

/** For a field held to `validateLegacyCidr`. */
export function* cidrWarnings(path: string, value: string): Iterable<string> {
  const cidr = parseCidr(value);
  if (!cidr || formatCidr(cidr) === value) return;
  const given = quote(value);
  const better = quote(formatCidr(cidr));
  const ambiguous = networkOf(cidr).value !== cidr.ip.value;
  if (ambiguous) {
    const single = quote(`${formatIp(cidr.ip)}/${bitsOf(cidr.ip)}`);
    yield `${path}: CIDR value ${given} is ambiguous in this context (should be ${better} or ${single}?)`;
  }
  if (cidr.ip.irregular) yield `${path}: non-standard CIDR value ${given} ${DEPRECATED} ${better}`;
  else if (!ambiguous) yield `${path}: IPv6 CIDR value ${given} should be in RFC 5952 canonical format (${better})`;
}

import type { HostAlias, PodSpec } from '../../api/generated/core-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { dnsSubdomain, limited, patternMessage } from '../../api/validation/formats.ts';
import { validateLegacyIp } from '../../api/validation/ip.ts';

const SEARCH_LABEL = '_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?';

const searchDomain: Format = limited(
  253,
  (domain) => domain.split('.').every((label) => /^_?[a-z0-9][-_a-z0-9]*$/.test(label) && !/[-_]$/.test(label)),
  patternMessage(
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', and must start and end with an alphanumeric character",
    `${SEARCH_LABEL}(\\.${SEARCH_LABEL})*`,
    'example.com',
  ),
);

export function validateDnsConfig({ dnsPolicy, dnsConfig }: PodSpec, at: Check): void {
  if (dnsPolicy === 'None' && !dnsConfig) {
    at.required('must provide `dnsConfig` when `dnsPolicy` is None');
    return;
  }
  if (!dnsConfig) return;
  const { nameservers = [], searches = [], options } = dnsConfig;
  const serversAt = at.field('nameservers');
  const searchesAt = at.field('searches');
  if (dnsPolicy === 'None' && !nameservers.length) {
    serversAt.required('must provide at least one DNS nameserver when `dnsPolicy` is None');
    return;
  }
  if (nameservers.length > 3) serversAt.invalid(nameservers, 'must not have more than 3 nameservers');
  serversAt.each(nameservers, validateLegacyIp);
  if (searches.length > 32) searchesAt.invalid(searches, 'must not have more than 32 search paths');
  if (byteLength(searches.join(' ')) > 2048) {
    searchesAt.invalid(searches, 'must not have more than 2048 characters (including spaces) in the search list');
  }
  searchesAt.each(searches, (domain, item) => {
    const name = domain.replace(/\.$/, '');
    if (dnsSubdomain(name).length && !item.allows('RelaxedDNSSearchValidation')) item.format(name, dnsSubdomain);
    else if (domain !== '.') item.format(name, searchDomain);
  });
  at.field('options').each(options, ({ name }, item) => item.present(name, undefined, 'must not be empty'));
}

export function validateHostAlias({ ip, hostnames }: HostAlias, at: Check): void {
  validateLegacyIp(ip, at.field('ip'));
  at.field('hostnames').each(hostnames, (hostname, item) => item.format(hostname, dnsSubdomain));
}

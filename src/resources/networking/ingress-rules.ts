import type { TypedLocalObjectReference } from '../../api/generated/core-v1.ts';
import type {
  HTTPIngressPath,
  IngressBackend,
  IngressRule,
  IngressServiceBackend,
  IngressSpec,
} from '../../api/generated/networking-v1.ts';
import { parseIp } from '../../api/ip.ts';
import { sentEmpty } from '../../api/sent-empty.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  LABEL,
  limited,
  pathSegment,
  patternMessage,
} from '../../api/validation/formats.ts';
import { validatePort } from '../../api/validation/ports.ts';

const wildcardHost = limited(
  253,
  (host) =>
    host.startsWith('*.') && dnsSubdomain(host.slice(2)).every((problem) => problem.startsWith('must be no more')),
  patternMessage(
    "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
    `\\*\\.${LABEL}(\\.${LABEL})*`,
    '*.example.com',
  ),
);
const hostFormat: Format = (host) => (host.includes('*') ? wildcardHost(host) : dnsSubdomain(host));

export function validateTypedReference({ apiGroup, kind, name }: TypedLocalObjectReference, at: Check): void {
  if (apiGroup !== null) at.field('apiGroup').format(apiGroup, dnsSubdomain);
  at.field('kind').present(kind, pathSegment);
  at.field('name').present(name, pathSegment);
}

function validateServiceBackend({ name, port }: IngressServiceBackend, at: Check): void {
  const isRelaxed = dns1035Label(name).length && at.allows('RelaxedServiceNameValidation');
  at.field('service.name').present(name, isRelaxed ? dnsLabel : dns1035Label);
  if (port.name && port.number) at.invalid('', 'cannot set both port name & port number');
  else if (port.name) validatePort(port.name, at.field('service.port.name'));
  else if (port.number) validatePort(port.number, at.field('service.port.number'));
  else at.required('port name or number is required');
}

function validateBackend({ service, resource }: IngressBackend, at: Check): void {
  if (service && resource) at.invalid('', 'cannot set both resource and service backends');
  else if (resource) validateTypedReference(resource, at.field('resource'));
  else if (service) validateServiceBackend(service, at);
  else at.invalid('', 'resource or service backend is required');
}

function validatePath({ path = '', pathType, backend }: HTTPIngressPath, at: Check): void {
  if (pathType === null) {
    at.field('pathType').required('pathType must be specified');
    return;
  }
  const strict = pathType === 'Exact' || pathType === 'Prefix';
  const refuse = (why: string): void => at.field('path').invalid(path, why);
  at.field('pathType').oneOf(pathType, ['Exact', 'ImplementationSpecific', 'Prefix']);
  if ((strict || (path && pathType === 'ImplementationSpecific')) && !path.startsWith('/'))
    refuse('must be an absolute path');
  if (strict) {
    for (const part of ['//', '/./', '/../', '%2f', '%2F'])
      if (path.includes(part)) refuse(`must not contain '${part}'`);
    for (const end of ['/..', '/.']) if (path.endsWith(end)) refuse(`cannot end with '${end}'`);
  }
  validateBackend(backend, at.field('backend'));
}

function validateRule({ host, http }: IngressRule, at: Check): void {
  if (host && parseIp(host)) at.field('host').invalid(host, 'must be a DNS name, not an IP address');
  if (host) at.field('host').format(host, hostFormat);
  if (http && !http.paths?.length) at.field('http.paths').required();
  at.field('http.paths').each(http?.paths, validatePath);
}

export function validateIngressSpec(spec: IngressSpec, at: Check): void {
  const { rules, defaultBackend, tls, ingressClassName } = spec;
  if (!rules && !defaultBackend)
    at.invalid(sentEmpty(spec, 'rules') ?? null, 'either `defaultBackend` or `rules` must be specified');
  if (defaultBackend) validateBackend(defaultBackend, at.field('defaultBackend'));
  at.field('rules').each(rules, validateRule);
  at.field('tls').each(tls, ({ hosts, secretName }, item) => {
    item.field('hosts').each(hosts, (host, each) => each.format(host, hostFormat));
    if (secretName) item.field('secretName').format(secretName, dnsSubdomain);
  });
  if (ingressClassName !== undefined) at.field('ingressClassName').format(ingressClassName, dnsSubdomain);
}

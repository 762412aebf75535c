import type { Endpoint, EndpointPort, EndpointSlice } from '../../api/generated/discovery-v1.ts';
import { parseIp } from '../../api/ip.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../../api/validation/formats.ts';
import { ipWarnings, strictIp, validateLegacyIp } from '../../api/validation/ip.ts';
import { validateMetadata } from '../../api/validation/metadata.ts';
import { PROTOCOLS } from '../../api/validation/ports.ts';
import { deepEqual } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { abbreviate } from '../abbreviate.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { backendIp } from '../endpoint-ip.ts';
import { raiseGeneration } from '../generation.ts';

const MAX_ENDPOINTS = 1000;
const MAX_ADDRESSES = 100;
const MAX_PORTS = 20_000;
const MAX_HINTS = 8;
const CONTROLLERS = ['endpointslice-controller.k8s.io', 'endpointslicemirroring-controller.k8s.io'];

function validateDomain(address: string, at: Check): void {
  if (!at.present(address)) return;
  const name = address.replace(/\.$/, '');
  const labels = name.split('.');
  const problems = dnsSubdomain(name);
  const tooLong = labels.find((label) => dnsLabel(label).length);
  if (problems.length) at.invalid(name, problems.join(','));
  else if (labels.length < 2) at.invalid(name, 'should be a domain with at least two segments separated by dots');
  else if (tooLong) at.invalid(tooLong, dnsLabel(tooLong).join(','));
}

const ipOf =
  (family: number, validateSyntax: (address: string, at: Check) => boolean) =>
  (address: string, at: Check, list: Check): void => {
    const isStrict = at.release.has.endpointSliceAddressRules;
    if (!(isStrict ? validateSyntax : validateLegacyIp)(address, at)) return;
    if (parseIp(address)?.family !== family) (isStrict ? list : at).invalid(address, `must be an IPv${family} address`);
    at.format(address, backendIp);
  };

function validateIpv6(address: string, at: Check): boolean {
  at.format(address, strictIp);
  return !strictIp(address).length;
}

const ADDRESS_RULES = new Map<string, (address: string, at: Check, list: Check) => void>([
  ['FQDN', validateDomain],
  ['IPv4', ipOf(4, validateLegacyIp)],
  ['IPv6', ipOf(6, validateIpv6)],
]);

/** Returns whether the hints are few enough to look at. */
function validateHints(hints: { name: string }[] = [], list: Check, format: Format): boolean {
  if (hints.length > MAX_HINTS) {
    list.tooMany(hints.length, MAX_HINTS);
    return false;
  }
  const names = new Set<string>();
  list.each(hints, ({ name }, at) => {
    at.field('name').unique(name, names);
    at.field('name').format(name, format);
  });
  return true;
}

function validateEndpoint({ addresses, nodeName, hostname, hints }: Endpoint, at: Check, type: string): void {
  const list = at.field('addresses');
  if (!addresses?.length) list.required('must contain at least 1 address');
  else if (addresses.length > MAX_ADDRESSES) list.tooMany(addresses.length, MAX_ADDRESSES);
  list.each(addresses, (address, item) => ADDRESS_RULES.get(type)?.(address, item, list));
  if (nodeName !== undefined) at.field('nodeName').format(nodeName, dnsSubdomain);
  if (hostname !== undefined) at.field('hostname').format(hostname, dnsLabel);
  if (validateHints(hints?.forZones, at.field('hints.forZones'), labelValue))
    validateHints(hints?.forNodes, at.field('hints.forNodes'), dnsSubdomain);
}

function validatePorts(ports: EndpointPort[], list: Check): void {
  if (ports.length > MAX_PORTS) {
    list.tooMany(ports.length, MAX_PORTS);
    return;
  }
  const names = new Set<string>();
  list.each(ports, ({ name = '', protocol, appProtocol }, at) => {
    if (name) at.field('name').format(name, dnsLabel);
    at.field('name').unique(name, names);
    at.field('protocol').oneOf(protocol, PROTOCOLS);
    if (appProtocol !== undefined) at.field('appProtocol').format(appProtocol, qualifiedName);
  });
}

function validateSlice({ metadata, addressType, endpoints, ports }: EndpointSlice, at: Check): void {
  validateMetadata(metadata, at, dnsSubdomain, true);
  if (at.field('addressType').present(addressType))
    at.field('addressType').oneOf(addressType, [...ADDRESS_RULES.keys()]);
  validatePorts(ports ?? [], at.field('ports'));
  if (endpoints && endpoints.length > MAX_ENDPOINTS) at.field('endpoints').tooMany(endpoints.length, MAX_ENDPOINTS);
  else at.field('endpoints').each(endpoints, (endpoint, item) => validateEndpoint(endpoint, item, addressType));
}

/** Only the API's beta version could write it. */
function dropTopology({ endpoints }: EndpointSlice): void {
  for (const endpoint of endpoints ?? []) if (endpoint.deprecatedTopology) delete endpoint.deprecatedTopology;
}

const contentOf = ({ metadata, addressType, endpoints, ports }: EndpointSlice): unknown => [
  metadata.labels,
  addressType,
  endpoints ?? [],
  ports ?? [],
];

const listed = (items: string[] = []): string => abbreviate(items) || '<unset>';

export const endpointSlices = defineResource<EndpointSlice>({
  group: 'discovery.k8s.io',
  version: 'v1',
  kind: 'EndpointSlice',
  plural: 'endpointslices',
  namespaced: true,
  defaults({ ports }) {
    for (const port of ports ?? []) {
      port.name ??= '';
      port.protocol ??= 'TCP';
    }
  },
  countsDisabledFields: true,
  prepareCreate(draft) {
    draft.metadata.generation = 1;
    dropTopology(draft);
  },
  prepareUpdate(draft, old) {
    if (!deepEqual(contentOf(draft), contentOf(old))) raiseGeneration(draft, old);
    dropTopology(draft);
  },
  validate: validateSlice,
  validateUpdate(slice, old, at) {
    // Endpoints that have not changed are not checked again.
    validateSlice(deepEqual(slice.endpoints, old.endpoints) ? { ...slice, endpoints: null } : slice, at);
    at.field('addressType').immutable(slice.addressType, old.addressType);
  },
  *warnings({ metadata, addressType, endpoints }, old, { has }) {
    if (!old && addressType === 'FQDN') yield 'spec.addressType: FQDN endpoints are deprecated';
    if (!has.ipWarnings || CONTROLLERS.includes(metadata.labels?.['endpointslice.kubernetes.io/managed-by'] ?? ''))
      return;
    for (const [number, { addresses }] of (endpoints ?? []).entries()) {
      for (const [index, address] of (addresses ?? []).entries())
        yield* ipWarnings(`endpoints[${number}].addresses[${index}]`, address);
    }
  },
  columns: [
    nameColumn,
    { name: 'AddressType', cell: ({ addressType }) => addressType },
    { name: 'Ports', cell: ({ ports }) => listed(ports?.map(({ port, name }) => String(port ?? name ?? '*'))) },
    { name: 'Endpoints', cell: ({ endpoints }) => listed(endpoints?.flatMap(({ addresses }) => addresses ?? [])) },
    ageColumn,
  ],
});

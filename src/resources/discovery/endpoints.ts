import type { EndpointAddress, EndpointSubset, Endpoints } from '../../api/generated/core-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import { ipWarnings, validateLegacyIp } from '../../api/validation/ip.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { PROTOCOLS, validatePort } from '../../api/validation/ports.ts';
import { deepEqual } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { abbreviate } from '../abbreviate.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { backendIp } from '../endpoint-ip.ts';

const DEPRECATION = 'v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice';
const ADDRESS_LISTS = ['addresses', 'notReadyAddresses'] as const;

function validateAddress({ ip, hostname, nodeName }: EndpointAddress, at: Check): void {
  validateLegacyIp(ip, at.field('ip'));
  if (hostname) at.field('hostname').format(hostname, dnsLabel);
  if (nodeName !== undefined) at.field('nodeName').format(nodeName, dnsSubdomain);
  at.field('ip').format(ip, backendIp);
}

function validateSubset(subset: EndpointSubset, at: Check): void {
  if (!subset.addresses && !subset.notReadyAddresses) at.required('must specify `addresses` or `notReadyAddresses`');
  for (const list of ADDRESS_LISTS) at.field(list).each(subset[list], validateAddress);
  at.field('ports').each(subset.ports, ({ name, port, protocol, appProtocol }, item) => {
    if (name || subset.ports?.length !== 1) item.field('name').present(name, dnsLabel);
    validatePort(port, item.field('port'));
    item.field('protocol').oneOf(protocol, PROTOCOLS);
    if (appProtocol !== undefined) item.field('appProtocol').format(appProtocol, qualifiedName);
  });
}

function targetsOf({ addresses = [], ports }: EndpointSubset): string[] {
  if (!ports) return addresses.map(({ ip }) => ip);
  return ports.flatMap(({ port }) => addresses.map(({ ip }) => `${ip.includes(':') ? `[${ip}]` : ip}:${port}`));
}

export const endpoints = defineResource<Endpoints>({
  group: '',
  version: 'v1',
  kind: 'Endpoints',
  plural: 'endpoints',
  collection: 'services/endpoints',
  shortNames: ['ep'],
  namespaced: true,
  createOnUpdate: true,
  varying: ({ has }) => ({ deprecation: has.endpointsDeprecation ? DEPRECATION : undefined }),
  defaults({ subsets = [] }) {
    for (const port of subsets.flatMap(({ ports = [] }) => ports)) port.protocol ||= 'TCP';
  },
  validate({ metadata, subsets }, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    at.field('subsets').each(subsets, validateSubset);
  },
  validateUpdate(object, old, at, context) {
    validateMetadataUpdate(object.metadata, old.metadata, at);
    this.validate(deepEqual(object.subsets, old.subsets) ? { metadata: object.metadata } : object, at, context);
  },
  *warnings({ metadata, subsets = [] }, _, { has }) {
    if (!has.ipWarnings || metadata.labels?.['endpoints.kubernetes.io/managed-by'] === 'endpoint-controller') return;
    for (const [number, subset] of subsets.entries()) {
      for (const list of ADDRESS_LISTS) {
        for (const [index, { ip }] of (subset[list] ?? []).entries())
          yield* ipWarnings(`subsets[${number}].${list}[${index}].ip`, ip);
      }
    }
  },
  columns: [
    nameColumn,
    { name: 'Endpoints', cell: ({ subsets }) => (subsets ? abbreviate(subsets.flatMap(targetsOf)) : '<none>') },
    ageColumn,
  ],
});

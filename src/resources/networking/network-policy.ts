import type {
  IPBlock,
  NetworkPolicy,
  NetworkPolicyPeer,
  NetworkPolicyPort,
  NetworkPolicySpec,
} from '../../api/generated/networking-v1.ts';
import { cidrContains, networkOf, parseCidr } from '../../api/ip.ts';
import { formatSelector } from '../../api/label-selector.ts';
import { isIdentical } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { cidrWarnings, validateLegacyCidr } from '../../api/validation/ip.ts';
import { validateLabelSelector, validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { validatePort } from '../../api/validation/ports.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';
import { raiseGeneration } from '../generation.ts';
import { specGeneration } from './spec-generation.ts';

interface Rule {
  path: string;
  ports?: NetworkPolicyPort[];
  peersField: string;
  peers?: NetworkPolicyPeer[];
}

const rulesOf = ({ ingress = [], egress = [] }: NetworkPolicySpec): Rule[] => [
  ...ingress.map(({ ports, from }, index) => ({
    path: `spec.ingress[${index}]`,
    ports,
    peersField: 'from',
    peers: from,
  })),
  ...egress.map(({ ports, to }, index) => ({ path: `spec.egress[${index}]`, ports, peersField: 'to', peers: to })),
];

function validatePortRange({ protocol, port, endPort }: NetworkPolicyPort, at: Check): void {
  at.field('protocol').oneOf(protocol, ['TCP', 'UDP', 'SCTP']);
  if (typeof port === 'number') validatePort(port, at.field('port'));
  if (endPort !== undefined) {
    const end = at.field('endPort');
    if (port === undefined) end.invalid(endPort, 'may not be specified when `port` is not specified');
    else if (typeof port === 'string') end.invalid(endPort, 'may not be specified when `port` is non-numeric');
    else {
      if (endPort < port) end.invalid(port, 'must be greater than or equal to `port`');
      validatePort(endPort, end);
    }
  }
  if (typeof port === 'string') validatePort(port, at.field('port'));
}

function validateBlock({ cidr, except }: IPBlock, at: Check): void {
  if (at.field('cidr').present(cidr)) validateLegacyCidr(cidr, at.field('cidr'));
  const outer = parseCidr(cidr);
  if (!outer) return;
  at.field('except').each(except, (text, item) => {
    validateLegacyCidr(text, item);
    const inner = parseCidr(text);
    if (inner && (!cidrContains(outer, networkOf(inner)) || inner.length <= outer.length))
      item.invalid(text, 'must be a strict subset of `cidr`');
  });
}

function validatePeer({ podSelector, namespaceSelector, ipBlock }: NetworkPolicyPeer, at: Check): void {
  validateLabelSelector(podSelector, at.field('podSelector'));
  validateLabelSelector(namespaceSelector, at.field('namespaceSelector'));
  if (ipBlock) validateBlock(ipBlock, at.field('ipBlock'));
  const selects = podSelector ?? namespaceSelector;
  if (!selects && !ipBlock) at.required('must specify a peer');
  if (selects && ipBlock) at.forbidden('may not specify both ipBlock and another peer');
}

function validateSpec(spec: NetworkPolicySpec, root: Check): void {
  validateLabelSelector(spec.podSelector, root.field('spec.podSelector'));
  for (const { path, ports, peersField, peers } of rulesOf(spec)) {
    root.field(`${path}.ports`).each(ports, validatePortRange);
    root.field(`${path}.${peersField}`).each(peers, validatePeer);
  }
  const { policyTypes = [] } = spec;
  const list = root.field('spec.policyTypes');
  if (policyTypes.length > 2) list.invalid(policyTypes, 'may not specify more than two policyTypes');
  else list.each(policyTypes, (type, at) => at.oneOf(type, ['Ingress', 'Egress']));
}

export const networkPolicies = defineResource<NetworkPolicy>({
  group: 'networking.k8s.io',
  version: 'v1',
  kind: 'NetworkPolicy',
  plural: 'networkpolicies',
  shortNames: ['netpol'],
  namespaced: true,
  defaults({ spec }) {
    for (const port of rulesOf(spec).flatMap(({ ports = [] }) => ports)) port.protocol ??= 'TCP';
    spec.policyTypes ??= spec.egress ? ['Ingress', 'Egress'] : ['Ingress'];
  },
  ...specGeneration<NetworkPolicy>('networking.v1.NetworkPolicySpec'),
  prepareUpdate(draft, old) {
    if (!isIdentical(draft.spec, old.spec)) raiseGeneration(draft, old);
  },
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    validateSpec(spec, at);
  },
  validateUpdate({ metadata, spec }, old, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    validateSpec(spec, at);
    validateMetadataUpdate(metadata, old.metadata, at);
    validateSpec(spec, at);
  },
  *warnings({ spec }, _, { has }) {
    if (!has.ipWarnings) return;
    for (const { path, peersField, peers = [] } of rulesOf(spec)) {
      for (const [number, { ipBlock }] of peers.entries()) {
        const block = `${path}.${peersField}[${number}].ipBlock`;
        yield* cidrWarnings(`${block}.cidr`, ipBlock?.cidr ?? '');
        for (const [index, range] of (ipBlock?.except ?? []).entries())
          yield* cidrWarnings(`${block}.except[${index}]`, range);
      }
    }
  },
  columns: [
    nameColumn,
    { name: 'Pod-Selector', cell: ({ spec }) => orNone(formatSelector(spec.podSelector)) },
    ageColumn,
  ],
});

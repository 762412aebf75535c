import type { Ingress } from '../../api/generated/networking-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateLegacyIp } from '../../api/validation/ip.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';
import { balancerAddresses, balancerWarnings, validateBalancerHostname } from '../load-balancer.ts';
import { specAndStatus, statusSubresource } from '../workload.ts';
import { validateIngressSpec } from './ingress-rules.ts';

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const SHOWN_HOSTS = 3;

function validateStatus({ status }: Ingress, _old: Ingress, at: Check): void {
  at.field('loadBalancer.ingress').each(status.loadBalancer.ingress, ({ ip, hostname }, item) => {
    if (ip) validateLegacyIp(ip, item.field('ip'));
    validateBalancerHostname(hostname, item.field('hostname'));
  });
}

/** Rules with no host count among the "more". */
function hostsOf({ spec: { rules = [] } }: Ingress): string {
  const shown = rules.filter(({ host }) => host).slice(0, SHOWN_HOSTS);
  const more = shown.length === SHOWN_HOSTS && shown.at(-1) !== rules.at(-1);
  return `${shown.map(({ host }) => host).join(',') || '*'}${more ? ` + ${rules.length - SHOWN_HOSTS} more...` : ''}`;
}

export const ingresses = defineResource<Ingress>({
  group: 'networking.k8s.io',
  version: 'v1',
  kind: 'Ingress',
  plural: 'ingresses',
  collection: 'ingress',
  shortNames: ['ing'],
  namespaced: true,
  ...specAndStatus<Ingress>('networking.v1.IngressSpec', { loadBalancer: {} }),
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    validateIngressSpec(spec, at.field('spec'));
    const annotated = metadata.annotations?.[CLASS_ANNOTATION];
    if (annotated !== undefined && annotated !== (spec.ingressClassName ?? annotated))
      at.field(`annotations.${CLASS_ANNOTATION}`).invalid(
        annotated,
        'must match `ingressClassName` when both are specified',
      );
  },
  validateUpdate({ metadata, spec }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    validateMetadata(metadata, at, dnsSubdomain, true);
    validateIngressSpec(spec, at.field('spec'));
  },
  *warnings({ metadata, spec }, old) {
    if (!old && metadata.annotations?.[CLASS_ANNOTATION] !== undefined && spec.ingressClassName === undefined)
      yield `annotation "${CLASS_ANNOTATION}" is deprecated, please use 'spec.ingressClassName' instead`;
  },
  columns: [
    nameColumn,
    { name: 'Class', cell: ({ spec }) => orNone(spec.ingressClassName) },
    { name: 'Hosts', cell: hostsOf },
    { name: 'Address', cell: (ingress) => balancerAddresses(ingress).join(',') },
    { name: 'Ports', cell: ({ spec }) => (spec.tls ? '80, 443' : '80') },
    ageColumn,
  ],
  subresources: { status: { ...statusSubresource(validateStatus), warnings: balancerWarnings } },
});

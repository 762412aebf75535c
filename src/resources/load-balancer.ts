// The addresses that a Service or an Ingress reports in its status.

import type { LoadBalancerStatus } from '../api/generated/core-v1.ts';
import { parseIp } from '../api/ip.ts';
import type { Release } from '../api/release.ts';
import type { Check } from '../api/validation/check.ts';
import { dnsSubdomain } from '../api/validation/formats.ts';
import { ipWarnings } from '../api/validation/ip.ts';

interface Balanced {
  status: { loadBalancer: LoadBalancerStatus };
}

export function validateBalancerHostname(hostname: string | undefined, at: Check): void {
  if (!hostname) return;
  at.format(hostname, dnsSubdomain);
  if (parseIp(hostname)) at.invalid(hostname, 'must be a DNS name, not an IP address');
}

export function* balancerWarnings({ status }: Balanced, _old: unknown, { has }: Release): Iterable<string> {
  if (!has.ipWarnings) return;
  for (const [index, { ip = '' }] of (status.loadBalancer.ingress ?? []).entries())
    yield* ipWarnings(`status.loadBalancer.ingress[${index}]`, ip);
}

/** Sorted, and each once. */
export const balancerAddresses = ({ status }: Balanced): string[] =>
  [...new Set(status.loadBalancer.ingress?.flatMap(({ ip, hostname }) => ip || hostname || []))].sort();

import type { KubeObject } from '../api/object.ts';
import { dnsLabel } from '../api/validation/formats.ts';

/** For kinds whose names end up in hostnames, and may be subdomains only for historical reasons. */
export function hostnameWarnings({ metadata }: KubeObject, use = 'Pod names and hostnames'): string[] {
  const problems = dnsLabel(metadata.name ?? '');
  if (!problems.length) return [];
  const risk = `this is used in ${use}, which can result in surprising behavior`;
  return [`metadata.name: ${risk}; a DNS label is recommended: [${problems.join(' ')}]`];
}

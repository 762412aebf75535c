import type { Pod } from '../../api/generated/core-v1.ts';
import type { DnsConfig } from '../../runtime/runtime.ts';

/** How a node's pods find Services and the API server. */
export interface PodNetwork {
  variables(pod: Pod): Map<string, string>;
  /** Lines for the pod's /etc/hosts. */
  hosts(pod: Pod): string[];
  resolver(pod: Pod): DnsConfig | undefined;
  /** With `discard`, it undoes what it did to the machine. */
  close(discard: boolean): Promise<void>;
}

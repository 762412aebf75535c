// The Endpoints and EndpointSlice of the `kubernetes` Service. They skip validation, which allows no loopback address.

import type { KubeObject } from '../api/object.ts';
import { deepEqual } from '../base/json.ts';
import type { Random } from '../base/random.ts';
import { readyMade } from '../registry/ready-made.ts';
import { revisionOf, type Store } from '../storage/store.ts';

export const KUBERNETES_KEY = 'default/kubernetes';
export const ENDPOINTS = 'services/endpoints';
export const SLICES = 'endpointslices';

const ref = { name: 'kubernetes', namespace: 'default' };

/** `overrule` corrects what is there. Without it, only what is missing is made. */
export async function ensureKubernetesEndpoints(
  store: Store,
  random: Random,
  { address, port, now }: { address: string; port: number; now: number },
  overrule: boolean,
): Promise<void> {
  async function ensure(
    collection: string,
    type: { kind: string; apiVersion: string },
    metadata: KubeObject['metadata'],
    content: object,
  ): Promise<void> {
    const existing = await store.get(collection, KUBERNETES_KEY);
    if (existing && (!overrule || deepEqual({ ...existing, ...content }, existing))) return;
    const object = existing
      ? { ...existing, ...content }
      : readyMade(type, metadata, content, { manager: 'kube-apiserver', now, random });
    // A lost race is a change, after which this runs again.
    await store.put(collection, KUBERNETES_KEY, object, { expected: revisionOf(existing) });
  }
  await Promise.all([
    ensure(
      ENDPOINTS,
      { kind: 'Endpoints', apiVersion: 'v1' },
      { ...ref, labels: { 'endpointslice.kubernetes.io/skip-mirror': 'true' } },
      { subsets: [{ addresses: [{ ip: address }], ports: [{ name: 'https', port, protocol: 'TCP' }] }] },
    ),
    ensure(
      SLICES,
      { kind: 'EndpointSlice', apiVersion: 'discovery.k8s.io/v1' },
      { ...ref, generation: 1, labels: { 'kubernetes.io/service-name': ref.name } },
      {
        addressType: address.includes(':') ? 'IPv6' : 'IPv4',
        endpoints: [{ addresses: [address], conditions: { ready: true } }],
        ports: [{ name: 'https', protocol: 'TCP', port }],
      },
    ),
  ]);
}

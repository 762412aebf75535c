import type { Pod } from '../../api/generated/core-v1.ts';
import type { ResourceClaim } from '../../api/generated/resource-v1.ts';
import { keyOf } from '../../api/object.ts';
import type { Indexer } from '../../client/cache.ts';
import { type Controller, on } from '../../client/controller.ts';
import { byOwner, keysOf } from '../../client/indexes.ts';
import { isPodActive } from '../../rules/pod-status.ts';
import { isReservedFor, RESOURCE_API, resourceClaimKeysOf, servesDevices } from '../../rules/resource-claims.ts';
import { provideClaims } from './provide.ts';
import { isPodDone, releaseClaim } from './release.ts';

/** A pod's key is its own, and a claim's has this before it. */
const CLAIM = 'ResourceClaim ';

const byTemplate: Indexer<Pod> = ({ metadata: { namespace }, spec }) =>
  spec.resourceClaims?.flatMap(({ resourceClaimTemplateName: name }) => (name ? keyOf({ namespace, name }) : [])) ?? [];

const byConsumer: Indexer<ResourceClaim> = ({ status }) => status.reservedFor?.map(({ uid }) => uid) ?? [];

export const resourceClaimController: Controller = {
  name: 'resourceclaim-controller',
  runsIn: servesDevices,
  eventSource: { component: 'resource_claim' },
  setUp({ collection, events }) {
    const pods = collection('v1', 'Pod');
    const claims = collection(RESOURCE_API, 'ResourceClaim');
    const templates = collection(RESOURCE_API, 'ResourceClaimTemplate');
    const parts = { pods, claims, templates, events };
    return {
      triggers: [
        on(pods, ({ object: pod, current }) => {
          if (!pod.spec.resourceClaims) return [];
          if (current && !isPodDone(pod)) return keysOf([pod]);
          const held = [byConsumer, byOwner].flatMap((index) => claims.cache.by(index, pod.metadata.uid));
          return keysOf(held).map((key) => CLAIM + key);
        }),
        on(claims, ({ object: claim, current }) => {
          // As upstream, the deletion of a generated claim does not by itself bring a new one.
          if (!current) return [];
          const key = keyOf(claim.metadata);
          const users = pods.cache.by(resourceClaimKeysOf, key);
          return [CLAIM + key, ...keysOf(users.filter((pod) => pod.spec.nodeName && !isReservedFor(claim, pod)))];
        }),
        on(templates, ({ object }) => keysOf(pods.cache.by(byTemplate, keyOf(object.metadata)))),
      ],
      async reconcile(key) {
        const claim = key.startsWith(CLAIM) ? claims.cache.get(key.slice(CLAIM.length)) : undefined;
        if (claim) return releaseClaim(parts, claim);
        const pod = pods.cache.get(key);
        if (pod && isPodActive(pod)) await provideClaims(parts, pod);
      },
    };
  },
};

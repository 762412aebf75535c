import { keyOf } from '../../api/object.ts';
import { messageOf } from '../../base/log.ts';
import { type Controller, on } from '../../client/controller.ts';
import { isRace } from '../../client/work-queue.ts';
import { controllerReference, isControlledBy } from '../../rules/ownership.ts';
import { claimKeysOf, notOwnedByPod } from '../../rules/volumes.ts';

/** Makes the claim of each ephemeral volume. The pod owns it, so the garbage collector removes it. */
export const ephemeralVolumeController: Controller = {
  name: 'ephemeral-volume-controller',
  eventSource: { component: 'ephemeral_volume' },
  setUp({ collection, events }) {
    const pods = collection('v1', 'Pod');
    const claims = collection('v1', 'PersistentVolumeClaim');
    return {
      triggers: [
        on(pods, ({ object, old }) =>
          !old && object.spec.volumes?.some(({ ephemeral }) => ephemeral) ? [keyOf(object.metadata)] : [],
        ),
        on(claims, ({ object, current }) =>
          current ? [] : pods.cache.by(claimKeysOf, keyOf(object.metadata)).map(({ metadata }) => keyOf(metadata)),
        ),
      ],
      async reconcile(key) {
        const pod = pods.cache.get(key);
        if (!pod || pod.metadata.deletionTimestamp) return;
        for (const { name: volume, ephemeral } of pod.spec.volumes ?? []) {
          const template = ephemeral?.volumeClaimTemplate;
          if (!template) continue;
          const fail = (why: string): void =>
            events.warning(pods.reference(pod), 'FailedBinding', `ephemeral volume ${volume}: ${why}`);
          const ref = { namespace: pod.metadata.namespace, name: `${pod.metadata.name}-${volume}` };
          const existing = claims.cache.get(keyOf(ref));
          if (existing && !isControlledBy(existing, pod)) return fail(notOwnedByPod(existing, pod));
          if (existing) continue;
          const { labels, annotations } = template.metadata;
          const ownerReferences = [controllerReference('v1', 'Pod', pod)];
          try {
            await claims.create({ metadata: { ...ref, labels, annotations, ownerReferences }, spec: template.spec });
          } catch (error) {
            if (!isRace(error)) fail(`create PVC ${ref.name}: ${messageOf(error)}`);
            throw error;
          }
        }
      },
    };
  },
};

import type { PersistentVolumeClaim } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import { compareQuantities } from '../../api/quantity.ts';
import { type Controller, on } from '../../client/controller.ts';

const wanted = ({ spec }: PersistentVolumeClaim): string | undefined => spec.resources.requests?.storage;
const held = ({ status }: PersistentVolumeClaim): string | undefined => status.capacity?.storage;

/** No kind of volume is resized by Kubernetes itself any more, so all that is left is to say who will. */
export const expanderController: Controller = {
  name: 'persistentvolume-expander-controller',
  eventSource: { component: 'volume_expand' },
  setUp({ collection, events }) {
    const claims = collection('v1', 'PersistentVolumeClaim');
    return {
      triggers: [
        on(claims, ({ object, old }) =>
          old && wanted(old) === wanted(object) && held(old) === held(object) ? [] : [keyOf(object.metadata)],
        ),
      ],
      async reconcile(key) {
        const claim = claims.cache.get(key);
        if (claim?.status.phase !== 'Bound' || compareQuantities(wanted(claim), held(claim)) <= 0) return;
        events.normal(
          claims.reference(claim),
          'ExternalExpanding',
          'waiting for an external controller to expand this PVC',
        );
      },
    };
  },
};

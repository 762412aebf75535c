import { type KubeObject, keyOf } from '../api/object.ts';
import type { Collection } from '../client/collection.ts';
import { type Controller, on } from '../client/controller.ts';

/** Kinds that upstream has a controller for, and we do not. */
const KINDS = [
  ['apps/v1', 'StatefulSet'],
  ['apps/v1', 'DaemonSet'],
  ['v1', 'ReplicationController'],
  ['batch/v1', 'Job'],
  ['batch/v1', 'CronJob'],
  ['autoscaling/v2', 'HorizontalPodAutoscaler'],
  ['policy/v1', 'PodDisruptionBudget'],
  ['v1', 'PersistentVolumeClaim'],
] as const;

/** Says so in an Event when an object is created that nothing will act on, so that nobody waits for it. */
export const unattendedController: Controller = {
  name: 'unattended-kinds-controller',
  eventSource: { component: 'coracle' },
  setUp({ collection, events }) {
    const kinds = new Map(
      KINDS.map(([apiVersion, kind]) => [
        kind as string,
        collection(apiVersion, kind) as unknown as Collection<KubeObject>,
      ]),
    );
    return {
      triggers: [...kinds].map(([kind, objects]) =>
        on(objects, ({ old, object }) => (old ? [] : [`${kind} ${keyOf(object.metadata)}`])),
      ),
      async reconcile(key) {
        const [kind = '', name = ''] = key.split(' ');
        const objects = kinds.get(kind);
        const object = objects?.cache.get(name);
        if (objects && object)
          events.warning(
            objects.reference(object),
            'NotSupported',
            `Coracle has no controller for a ${kind}, so nothing will act on this one`,
          );
      },
    };
  },
};

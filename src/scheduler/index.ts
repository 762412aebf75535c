import type { SelectDevices } from '../api/device-selection.ts';
import type { Node, Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { deepEqual } from '../base/json.ts';
import { lazy } from '../base/lazy.ts';
import type { Indexer } from '../client/cache.ts';
import { type ControllerContext, on, type Reconciler, runController } from '../client/controller.ts';
import type { Environment } from '../client/environment.ts';
import { KUBE_SCHEDULER } from '../client/identity.ts';
import { keysOf } from '../client/indexes.ts';
import { RESOURCE_API, resourceClaimKeysOf, servesDevices } from '../rules/resource-claims.ts';
import { byClaimRef } from '../rules/volume-match.ts';
import { claimKeysOf } from '../rules/volumes.ts';
import { ClusterState } from './cluster-state.ts';
import { effectsOf, NAME } from './effects.ts';
import type { ClusterView, DeviceView } from './plugin.ts';
import { awaitsPlacement, Scheduler } from './scheduler.ts';

const offerOf = (node?: Node): unknown =>
  node && [node.metadata.labels, node.spec, node.status.allocatable, node.status.images];

const worldOf = ({ collection }: ControllerContext): ClusterView => ({
  state: new ClusterState(),
  namespaces: collection('v1', 'Namespace').cache,
  services: collection('v1', 'Service').cache,
  replicationControllers: collection('v1', 'ReplicationController').cache,
  replicaSets: collection('apps/v1', 'ReplicaSet').cache,
  statefulSets: collection('apps/v1', 'StatefulSet').cache,
  budgets: collection('policy/v1', 'PodDisruptionBudget').cache,
  claims: collection('v1', 'PersistentVolumeClaim').cache,
  volumes: collection('v1', 'PersistentVolume').cache,
  classes: collection('storage.k8s.io/v1', 'StorageClass').cache,
  csiDrivers: collection('storage.k8s.io/v1', 'CSIDriver').cache,
  csiNodes: collection('storage.k8s.io/v1', 'CSINode').cache,
  capacities: collection('storage.k8s.io/v1', 'CSIStorageCapacity').cache,
});

const devicesOf = ({ collection }: ControllerContext): DeviceView => ({
  claims: collection(RESOURCE_API, 'ResourceClaim'),
  classes: collection(RESOURCE_API, 'DeviceClass').cache,
  slices: collection(RESOURCE_API, 'ResourceSlice').cache,
});

const demandOf = (pod?: Pod): unknown => pod && [pod.spec, pod.metadata.labels, pod.status.resourceClaimStatuses];

function setUp(context: ControllerContext, selectDevices: SelectDevices): Reconciler {
  const pods = context.collection('v1', 'Pod');
  const nodes = context.collection('v1', 'Node');
  const view = worldOf(context);
  const scheduler = new Scheduler(view, effectsOf(context), context.clock);

  const devices = servesDevices(context.release) ? devicesOf(context) : undefined;
  const loadAllocator =
    devices &&
    lazy(async () => {
      const { DeviceAllocator } = await import('./devices/allocator.ts');
      scheduler.allocator = new DeviceAllocator(devices, selectDevices, (key) => scheduler.enqueue(key));
    });

  function retryUsers(claimKeys: string[], index: Indexer<Pod> = claimKeysOf): void {
    const users = claimKeys.flatMap((key) => pods.cache.by(index, key));
    for (const key of keysOf(users.filter(awaitsPlacement))) scheduler.enqueue(key);
  }

  return {
    triggers: [
      async (enqueue) => {
        scheduler.enqueue = enqueue;
        nodes.cache.subscribe(({ object, old, current }) => {
          if (deepEqual(offerOf(old), offerOf(current))) return;
          view.state.setNode(keyOf(object.metadata), current);
          scheduler.retryWaiting();
        });
        view.claims.subscribe(({ object }) => retryUsers(keysOf([object])));
        view.volumes.subscribe(({ object }) => {
          if (object.spec.claimRef) retryUsers(byClaimRef(object));
          else scheduler.retryWaiting();
        });
        for (const cache of [
          view.classes,
          view.csiDrivers,
          view.csiNodes,
          view.capacities,
          devices?.classes,
          devices?.slices,
        ])
          cache?.subscribe(() => scheduler.retryWaiting());
        devices?.claims.cache.subscribe(({ object, old, current }) => {
          if (old?.status.allocation && !current?.status.allocation) scheduler.retryWaiting();
          // One more consumer is news to no other.
          const [before = 0, now = 0] = [old, current].map((claim) => claim?.status.reservedFor?.length);
          if (!old?.status.allocation || now <= before) retryUsers(keysOf([object]), resourceClaimKeysOf);
        });
      },
      on(pods, ({ object, old, current }) => {
        scheduler.observe(object, !current);
        const isNews = current && awaitsPlacement(current) && !deepEqual(demandOf(old), demandOf(current));
        return isNews ? keysOf([current]) : [];
      }),
    ],
    concurrency: 256,
    async reconcile(key) {
      if (!scheduler.allocator && pods.cache.get(key)?.spec.resourceClaims) await loadAllocator?.();
      const pod = pods.cache.get(key);
      if (pod && awaitsPlacement(pod)) await scheduler.schedule(pod, () => pods.cache.get(key));
    },
  };
}

export async function startScheduler(environment: Environment, selectDevices: SelectDevices): Promise<void> {
  const eventSource = { component: NAME, nodeInfo: 'coracle' };
  await runController(environment, KUBE_SCHEDULER, {
    name: NAME,
    eventSource,
    setUp: (context) => setUp(context, selectDevices),
  });
}

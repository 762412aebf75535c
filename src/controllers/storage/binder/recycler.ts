// As on upstream, a pod erases a volume that is to be recycled: only a node can reach its files.
import type { PersistentVolume, Pod } from '../../../api/generated/core-v1.ts';
import { keyOf } from '../../../api/object.ts';
import type { Collection } from '../../../client/collection.ts';
import { controllerOf, controllerReference, isControlledBy } from '../../../rules/ownership.ts';

/** The uid of the claim whose files the pod erases, so that an earlier pod's success is not taken for this one's. */
const CLAIM = 'recycler.coracle/claim-uid';
const DEADLINE_SECONDS = 3600;

const placeOf = ({ metadata }: PersistentVolume): { namespace: string; name: string } => ({
  namespace: 'default',
  name: `recycler-for-${metadata.name}`.slice(0, 253).replace(/[-.]$/, '0'),
});

function recyclerFor(volume: PersistentVolume): Pod {
  const { hostPath, nfs, nodeAffinity, claimRef } = volume.spec;
  // Where a process pod's volumes cannot be mounted, this must name nothing on the machine.
  const mountPath = `/recycle-${volume.metadata.uid}`;
  const required = nodeAffinity?.required;
  return {
    metadata: {
      ...placeOf(volume),
      annotations: { [CLAIM]: claimRef?.uid ?? '', 'coracle/exit-after': '0s' },
      ownerReferences: [controllerReference('v1', 'PersistentVolume', volume)],
    },
    spec: {
      restartPolicy: 'Never',
      activeDeadlineSeconds: DEADLINE_SECONDS,
      automountServiceAccountToken: false,
      affinity: required && { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } },
      volumes: [{ name: 'vol', hostPath, nfs }],
      containers: [
        {
          name: 'pv-recycler',
          image: 'busybox:1.37',
          command: ['find', mountPath, '-xdev', '-mindepth', '1', '-delete'],
          volumeMounts: [{ name: 'vol', mountPath }],
          resources: {},
        },
      ],
    },
    status: {},
  };
}

/** The name of the volume that a pod is to erase, if it is a recycler. */
export function volumesRecycledBy(pod: Pod): string[] {
  const owner = controllerOf(pod);
  return owner?.kind === 'PersistentVolume' ? [owner.name] : [];
}

/** Resolves to the pod that erases what the volume's last claim left, which is made if need be. */
export async function ensureRecycler(pods: Collection<Pod>, volume: PersistentVolume): Promise<Pod> {
  const pod = pods.cache.get(keyOf(placeOf(volume)));
  if (pod && isControlledBy(pod, volume)) {
    if (pod.metadata.annotations?.[CLAIM] === volume.spec.claimRef?.uid) return pod;
    await pods.delete(pod, { gracePeriodSeconds: 0 });
  }
  return pods.create(recyclerFor(volume));
}

import type { Scale } from '../../../api/generated/autoscaling-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import type { OwnerReference } from '../../../api/generated/meta-v1.ts';
import { keyOf, qualify, splitApiVersion } from '../../../api/object.ts';
import { hasReason, noSuchPath } from '../../../api/status.ts';
import type { ControllerContext } from '../../../client/controller.ts';
import { controllerOf } from '../../../rules/ownership.ts';

/** Makes a function that adds up the replicas which the controllers of some pods are set to. */
export function replicaCounter({ collection, client }: ControllerContext): (pods: readonly Pod[]) => Promise<number> {
  const known = {
    Deployment: collection('apps/v1', 'Deployment'),
    ReplicaSet: collection('apps/v1', 'ReplicaSet'),
    ReplicationController: collection('v1', 'ReplicationController'),
    StatefulSet: collection('apps/v1', 'StatefulSet'),
  };

  async function workloadOf(
    { apiVersion, kind, name, uid }: OwnerReference,
    namespace?: string,
  ): Promise<Pick<Scale, 'metadata' | 'spec'> | undefined> {
    const { cache } = known[kind as keyof typeof known] ?? {};
    if (cache?.apiVersion === apiVersion) {
      const workload = cache.get(keyOf({ namespace, name }));
      if (workload?.metadata.uid !== uid) return undefined;
      const above = kind === 'ReplicaSet' ? controllerOf(workload) : undefined;
      return (above?.kind === 'Deployment' && (await workloadOf(above, namespace))) || workload;
    }
    try {
      const scale = await client.resource(apiVersion, kind).subresource<Scale>('scale').get({ namespace, name });
      return scale.metadata.uid === uid ? scale : undefined;
    } catch (error) {
      if (!hasReason(error, 'NotFound')) throw error;
      if (error.message !== noSuchPath().message) return undefined;
      const { group } = splitApiVersion(apiVersion);
      const served = (await client.discover()).find(
        (each) => each.kind === kind && splitApiVersion(each.apiVersion).group === group,
      );
      if (!served) throw new Error(`no matches for kind "${kind}" in version "${apiVersion}"`);
      throw new Error(`${qualify(served.plural, group)} does not implement the scale subresource`);
    }
  }

  return async (pods) => {
    const seen = new Set<string>();
    const replicas = new Map<string | undefined, number>();
    for (const pod of pods) {
      const owner = controllerOf(pod);
      if (!owner || seen.has(owner.uid)) continue;
      seen.add(owner.uid);
      const workload = await workloadOf(owner, pod.metadata.namespace);
      if (!workload) throw new Error(`found no controllers for pod "${pod.metadata.name}"`);
      replicas.set(workload.metadata.uid, workload.spec.replicas ?? 0);
    }
    return [...replicas.values()].reduce((a, b) => a + b, 0);
  };
}

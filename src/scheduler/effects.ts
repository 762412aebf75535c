// The writes that carry out the scheduler's decisions.
import type { Binding, Pod } from '../api/generated/core-v1.ts';
import { hasReason } from '../api/status.ts';
import { deepEqual } from '../base/json.ts';
import type { ControllerContext } from '../client/controller.ts';
import { stamped, withCondition } from '../rules/conditions.ts';
import { disruption } from '../rules/pod-status.ts';
import { claimedBy } from '../rules/volume-match.ts';
import { annotated, annotationOf, SELECTED_NODE } from '../rules/volumes.ts';
import type { Eviction } from './preemption.ts';
import type { ClaimBinding } from './volume-binding.ts';

export const NAME = 'default-scheduler';

export interface Effects {
  bind(pod: Pod, nodeName: string): Promise<void>;
  /** Asks the binder, or a provisioner, for each claim's volume. */
  requestVolumes(pairings: readonly ClaimBinding[], nodeName: string): Promise<void>;
  refuse(pod: Pod, message: string, nominatedNodeName: string | undefined, isError?: boolean): Promise<void>;
  evict(pod: Pod, eviction: Eviction): Promise<void>;
}

export function effectsOf({ collection, clock, events }: ControllerContext): Effects {
  const pods = collection('v1', 'Pod');
  const claims = collection('v1', 'PersistentVolumeClaim');
  const volumes = collection('v1', 'PersistentVolume');
  return {
    async bind(pod, nodeName) {
      const { name, namespace, uid } = pod.metadata;
      const binding = { metadata: { name, namespace, uid }, target: { kind: 'Node', name: nodeName } };
      await pods.api.subresource<Binding>('binding').create(pod.metadata, binding);
      events.normal(
        pods.reference(pod),
        'Scheduled',
        `Successfully assigned ${namespace}/${name} to ${nodeName}`,
        'Binding',
      );
    },
    async requestVolumes(pairings, nodeName) {
      for (const { claim, volume } of pairings) {
        const claimed = volume && claimedBy(volume, claim);
        if (claimed && claimed !== volume) await volumes.update(claimed);
        if (!volume && !annotationOf(claim, SELECTED_NODE))
          await claims.update(annotated(claim, { [SELECTED_NODE]: nodeName }));
      }
    },
    async refuse(pod, message, nominatedNodeName, isError) {
      events.warning(pods.reference(pod), 'FailedScheduling', message, 'Scheduling');
      const observedGeneration = pod.metadata.generation;
      const reason = isError ? 'SchedulerError' : 'Unschedulable';
      const verdict = { type: 'PodScheduled', status: 'False', reason, message, observedGeneration };
      const condition = stamped(pod.status.conditions, { ...verdict, lastProbeTime: null }, clock.now());
      const status = { ...pod.status, conditions: withCondition(pod.status.conditions, condition), nominatedNodeName };
      if (!deepEqual(status, pod.status)) await pods.update({ ...pod, status }, 'status');
    },
    async evict({ metadata }, { nodeName, victims }) {
      for (const { pod } of victims) {
        const message = `${NAME}: preempting to accommodate a higher priority pod`;
        const conditions = [disruption(pod, 'PreemptionByScheduler', message, clock.now())];
        try {
          await pods.patch(pod, { status: { conditions } }, 'status');
        } catch (error) {
          if (!hasReason(error, 'NotFound')) throw error;
        }
        if (await pods.delete(pod))
          events.normal(
            pods.reference(pod),
            'Preempted',
            `Preempted by pod ${metadata.uid} on node ${nodeName}`,
            'Preempting',
          );
      }
    },
  };
}

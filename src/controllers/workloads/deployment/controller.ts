import type { Deployment, DeploymentStatus, ReplicaSet } from '../../../api/generated/apps-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { keyOf } from '../../../api/object.ts';
import { hasReason } from '../../../api/status.ts';
import { deepEqual } from '../../../base/json.ts';
import { messageOf } from '../../../base/log.ts';
import type { Change } from '../../../client/cache.ts';
import { type Controller, on } from '../../../client/controller.ts';
import { isRace } from '../../../client/work-queue.ts';
import { controllerOf, isControlledBy } from '../../../rules/ownership.ts';
import { isPodTerminal } from '../../../rules/pod-status.ts';
import { bySelector, Dependents } from '../dependents.ts';
import { isRolling, sizeOf } from './bounds.ts';
import { Collisions } from './collisions.ts';
import { plan } from './plan.ts';
import { REVISION, runsTemplateOf } from './revisions.ts';
import { withProgress } from './status.ts';

export const deploymentController: Controller = {
  name: 'deployment-controller',
  setUp({ collection, clock, events, release }) {
    const deployments = collection('apps/v1', 'Deployment');
    const sets = collection('apps/v1', 'ReplicaSet');
    const pods = collection('v1', 'Pod');
    const ownedSets = new Dependents(deployments, sets, { selects: bySelector });
    const ownedPods = new Dependents(sets, pods, { selects: bySelector });
    const collisions = new Collisions();
    const hasLivePods = (set: ReplicaSet): boolean => !ownedPods.of(set).every(isPodTerminal);

    /** A Recreate waits for the end of pods that their ReplicaSet has already stopped counting. */
    function awaitingEndOf({ old, current }: Change<Pod>): string[] {
      const ended = old && (!current || isPodTerminal(current) || !controllerOf(current));
      const set = ended && ownedPods.ownerOf(old);
      const deployment = set && ownedSets.ownerOf(set);
      return deployment && !isRolling(deployment) ? [keyOf(deployment.metadata)] : [];
    }

    /** The revision goes through the status subresource too, where an annotation does not raise the generation. */
    async function record(deployment: Deployment, status: DeploymentStatus, revision?: string): Promise<void> {
      const { metadata } = deployment;
      const annotations = revision ? { ...metadata.annotations, [REVISION]: revision } : metadata.annotations;
      const next = { ...deployment, metadata: { ...metadata, annotations }, status };
      if (!deepEqual(next, deployment)) await deployments.update(next, 'status');
    }

    function announce(deployment: Deployment, set: ReplicaSet, from: number): void {
      const to = sizeOf(set);
      const message = `Scaled ${to > from ? 'up' : 'down'} replica set ${set.metadata.name} from ${from} to ${to}`;
      if (to !== from) events.normal(deployments.reference(deployment), 'ScalingReplicaSet', message);
    }

    async function create(deployment: Deployment, set: ReplicaSet): Promise<void> {
      try {
        announce(deployment, await sets.create(set), 0);
      } catch (error) {
        if (hasReason(error, 'AlreadyExists')) {
          const rival = await sets.api.get(set.metadata);
          const adoptable = isControlledBy(rival, deployment) && runsTemplateOf(deployment, rival);
          const collisionCount = (deployment.status.collisionCount ?? 0) + 1;
          if (!adoptable) {
            collisions.count(deployment, clock.now());
            await record(deployment, { ...deployment.status, collisionCount });
          }
        } else if (!isRace(error)) {
          const reason = 'ReplicaSetCreateError';
          const message = `Failed to create new replica set "${set.metadata.name}": ${messageOf(error)}`;
          events.warning(deployments.reference(deployment), reason, message);
          await record(deployment, withProgress(deployment, ['False', reason, message], clock.now()));
        }
        throw error;
      }
    }

    return {
      triggers: [on(deployments), on(sets, (change) => ownedSets.concerned(change)), on(pods, awaitingEndOf)],
      async reconcile(key) {
        const deployment = deployments.cache.get(key);
        if (!deployment) return void collisions.forget(key);
        const step = plan(
          { deployment, sets: await ownedSets.claim(deployment), hasLivePods, schema: release.schema },
          clock.now(),
        );
        if (step.create) await create(deployment, step.create);
        for (const { from, to } of step.update ?? []) announce(deployment, await sets.update(to), sizeOf(from));
        for (const set of step.delete ?? []) await sets.delete(set);
        await record(deployment, step.status, step.revision);
        return { requeueAfter: step.requeueAfter };
      },
    };
  },
};

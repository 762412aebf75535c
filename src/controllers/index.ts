import { type Controller, runController } from '../client/controller.ts';
import type { Environment } from '../client/environment.ts';
import { autoscalerController } from './autoscaling/controller.ts';
import { resourceClaimController } from './devices/resource-claim.ts';
import { housekeepingControllers } from './housekeeping/index.ts';
import { identityOf } from './identities.ts';
import { networkControllers } from './network/index.ts';
import { nodeControllers } from './nodes/index.ts';
import { storageControllers } from './storage/index.ts';
import { workloadControllers } from './workloads/index.ts';

export const CONTROLLERS: readonly Controller[] = [
  ...workloadControllers,
  autoscalerController,
  ...housekeepingControllers,
  ...networkControllers,
  ...nodeControllers,
  ...storageControllers,
  resourceClaimController,
];

/** Starts those with the given names, or else all that run by default. */
export async function startControllers(environment: Environment, names?: ReadonlySet<string>): Promise<void> {
  const chosen = CONTROLLERS.filter(({ name, offByDefault }) => names?.has(name) ?? !offByDefault).filter(
    ({ runsIn }) => runsIn?.(environment.release) ?? true,
  );
  await Promise.all(chosen.map((controller) => runController(environment, identityOf(controller.name), controller)));
}

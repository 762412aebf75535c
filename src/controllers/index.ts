import { type Controller, runController } from '../client/controller.ts';
import type { Environment } from '../client/environment.ts';
import { housekeepingControllers } from './housekeeping/index.ts';
import { networkControllers } from './network/index.ts';
import { nodeControllers } from './nodes/index.ts';
import { selectControllers } from './selection.ts';
import { storageControllers } from './storage/index.ts';
import { workloadControllers } from './workloads/index.ts';

export const CONTROLLERS: readonly Controller[] = [
  ...workloadControllers,
  ...housekeepingControllers,
  ...networkControllers,
  ...nodeControllers,
  ...storageControllers,
];

/** `list` is in the syntax of kube-controller-manager's `--controllers`. Throws for a name that we do not have. */
export const controllersNamed = (list: readonly string[]): Controller[] => selectControllers(CONTROLLERS, list);

export async function startControllers(environment: Environment, list: readonly string[] = ['*']): Promise<void> {
  await Promise.all(
    controllersNamed(list).map((controller) => runController(environment, 'kube-controller-manager', controller)),
  );
}

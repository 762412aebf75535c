import type { SelectDevices, SelectionQuery, Verdict } from '../api/device-selection.ts';
import type { Environment } from '../client/environment.ts';
import { perform, type Task } from '../registry/tasks/task.ts';

/** The scheduler's CEL. It knows only the Client, so the cluster performs this on its behalf. */
export const deviceSelection: Task<SelectionQuery, Verdict[][]> = {
  name: 'device-selection',
  load: async () => (await import('../cel/device-selector.ts')).selectDevices,
};

export const deviceSelector =
  (environment: Environment): SelectDevices =>
  (query) =>
    perform(deviceSelection, query, environment, undefined);

import type { ClusterOptions } from './options.ts';

type Choice = Pick<ClusterOptions, 'runtime' | 'images'>;

export const hasHostProcesses = ({ runtime, images = {} }: Choice): boolean =>
  runtime === 'process' || Object.keys(images).length > 0;

export const hasRealPods = (choice: Choice): boolean => choice.runtime === 'cri' || hasHostProcesses(choice);

/** What a user should know of the commands that pods can run outside any container. */
export function hostProcessWarning(choice: Choice): string | undefined {
  if (choice.runtime === 'process') return 'whoever can create a pod in this cluster can run any command as you';
  if (!hasHostProcesses(choice)) return undefined;
  return "whoever can create a pod in this cluster can run the programs in images as you, with the pod's arguments, environment and volumes; kubectl exec in such a pod runs any command";
}

import type { Pod } from '../../../api/generated/core-v1.ts';

export const COMPLETION_INDEX = 'batch.kubernetes.io/job-completion-index';

/** Undefined unless the pod has an index below `completions`. */
export function indexOf({ metadata }: Pod, completions: number): number | undefined {
  const text = metadata.annotations?.[COMPLETION_INDEX] ?? '';
  return /^\d+$/.test(text) && Number(text) < completions ? Number(text) : undefined;
}

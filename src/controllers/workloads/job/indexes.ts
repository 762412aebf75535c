// The completion indexes of a Job, and the text (`1,3-5`) in which its status lists them.
import type { Pod } from '../../../api/generated/core-v1.ts';

export const COMPLETION_INDEX = 'batch.kubernetes.io/job-completion-index';

/** Undefined unless the pod has an index below `completions`. */
export function indexOf({ metadata }: Pod, completions: number): number | undefined {
  const text = metadata.annotations?.[COMPLETION_INDEX] ?? '';
  return /^\d+$/.test(text) && Number(text) < completions ? Number(text) : undefined;
}

export function parseIndexes(text: string | undefined, completions: number): Set<number> {
  const indexes = new Set<number>();
  for (const range of text ? text.split(',') : []) {
    const [first = 0, last = first] = range.split('-').map(Number);
    for (let index = first; index <= last && index < completions; index++) indexes.add(index);
  }
  return indexes;
}

export function formatIndexes(indexes: ReadonlySet<number>): string {
  const firsts = [...indexes].filter((index) => !indexes.has(index - 1)).sort((a, b) => a - b);
  const ranges = firsts.map((first) => {
    let last = first;
    while (indexes.has(last + 1)) last++;
    return last === first ? first : `${first}${last === first + 1 ? ',' : '-'}${last}`;
  });
  return ranges.join(',');
}

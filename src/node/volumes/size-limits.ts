// Notices an emptyDir that has outgrown its `sizeLimit`.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pod } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import { wholeValue } from '../../api/quantity.ts';
import { backOffDelay } from '../../base/back-off.ts';
import { volumeFolder } from '../pod-folders.ts';

/** In real time, in which disks fill. */
const PERIOD = { firstMs: 1000, longestMs: 10_000 };
/** A kubelet evicts no pod of the system's priority classes. */
const CRITICAL_PRIORITY = 2_000_000_000;

/** By `du`, so that a million files hold up neither this thread nor Node's I/O threads. */
function bytesUsed(folder: string, signal: AbortSignal): Promise<number> {
  return new Promise((resolve, reject) => {
    // It fails if a file goes while it counts, and still gives the total.
    execFile('/bin/sh', ['-c', 'exec du -skx "$0" 2>/dev/null', folder], { signal }, (error, stdout) =>
      error?.code === 127
        ? reject(new Error('this machine has no du'))
        : resolve((Number.parseInt(stdout, 10) || 0) * 1024),
    );
  });
}

export const limitedVolumes = ({ spec }: Pod): { name: string; limit: string }[] =>
  (spec.priority ?? 0) >= CRITICAL_PRIORITY
    ? []
    : (spec.volumes ?? []).flatMap(({ name, emptyDir }) =>
        emptyDir?.sizeLimit && wholeValue(emptyDir.sizeLimit) > 0 ? { name, limit: emptyDir.sizeLimit } : [],
      );

/** Resolves to why the pod is to be evicted. It measures until then, or until the signal aborts. */
export async function untilOverLimit(directory: string, pod: Pod, signal: AbortSignal): Promise<string> {
  for (let round = 1; ; round++) {
    await sleep(backOffDelay(PERIOD, round), undefined, { signal, ref: false });
    for (const { name, limit } of limitedVolumes(pod))
      if ((await bytesUsed(volumeFolder(directory, pod, name), signal)) > wholeValue(limit))
        return `Usage of EmptyDir volume ${quote(name)} exceeds the limit ${quote(limit)}. `;
  }
}

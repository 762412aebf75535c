import type { KubeObject } from '../api/object.ts';
import type { ApiRequest } from './request.ts';

/** Holds what the resource reserves for `draft` while `write` runs, and keeps it only if the store really changed. */
export async function reserving<T>(
  request: ApiRequest,
  draft: KubeObject,
  old: KubeObject | undefined,
  write: () => Promise<{ result: T; changed: boolean }>,
): Promise<T> {
  const { reserve } = request.resource;
  const reservation = reserve && !request.subresource ? await reserve(draft, old, request) : undefined;
  let keep = false;
  try {
    const { result, changed } = await write();
    keep = changed && !request.dryRun;
    return result;
  } finally {
    if (reservation) await (keep ? reservation.commit() : reservation.undo());
  }
}

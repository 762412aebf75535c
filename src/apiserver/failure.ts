import type { Status } from '../api/object.ts';
import { internalError, StatusError } from '../api/status.ts';
import { type Log, messageOf } from '../base/log.ts';

/** What a client is told of an error. Anything but a refusal is a fault of ours or of the disk, and is logged. */
export function statusOf(error: unknown, log: Log): Status {
  if (error instanceof StatusError) return error.status;
  log.error(error, 'Request failed', { stack: error instanceof Error ? error.stack : '' });
  return internalError(messageOf(error)).status;
}

import { quote } from '../../api/go-format.ts';
import { badRequest } from '../../api/status.ts';
import { parseDuration } from '../../api/time.ts';
import type { Reply } from '../reply.ts';
import { type ApiCall, REQUEST_TIMEOUT_MS, requestTimedOut } from './call.ts';

/** `?timeout=` can only shorten the limit. */
function deadlineOf(text: string | undefined): number {
  if (!text) return REQUEST_TIMEOUT_MS;
  const ms = parseDuration(text);
  if (ms !== undefined) return ms > 0 ? Math.min(ms, REQUEST_TIMEOUT_MS) : REQUEST_TIMEOUT_MS;
  const problem = /^[-+]?[\d.]+$/.test(text) ? 'missing unit in duration' : 'invalid duration';
  throw badRequest(`invalid timeout specified in the request URL - time: ${problem} ${quote(text)}`);
}

/** Answers 504 when the time is up. The work goes on, since a write cannot be called back, but its answer is not sent. */
export function keepDeadline(call: ApiCall, reply: Reply, onTimeout: () => void): void {
  call.deadlineMs = deadlineOf(reply.query.text('timeout'));
  const timer = setTimeout(() => {
    if (reply.exchange.status) return;
    reply.status(504, requestTimedOut().status);
    onTimeout();
  }, call.deadlineMs).unref();
  call.onEnd(() => clearTimeout(timer));
}

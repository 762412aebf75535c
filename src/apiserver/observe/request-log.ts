// The lines that upstream logs about slow requests, which people and tools search for.
import { randomInt } from 'node:crypto';
import { formatDuration } from '../../api/time.ts';
import { DIAGNOSIS_AGENT } from '../../base/agents.ts';
import type { Log } from '../../base/log.ts';
import type { Action } from '../../registry/authorizer.ts';
import type { Reply } from '../reply.ts';

export const SLOW_MS = 500;
const OPERATIONS: Record<string, string> = { deletecollection: 'Delete' };

export const scopeOf = ({ plural, name, namespace, verb }: Action): string =>
  !plural ? '' : name || verb === 'create' ? 'resource' : namespace ? 'namespace' : 'cluster';

export function logTrace(log: Log, { exchange, auditId }: Reply, action: Action, method: string, ms: number): void {
  // It lists every kind at once, and would bury what it is to explain.
  if (exchange.headers['user-agent'] === DIAGNOSIS_AGENT) return;
  const { verb, group, version, name, subresource, namespace, plural, path } = action;
  const fields = {
    accept: exchange.headers.accept ?? '',
    'audit-id': auditId,
    client: exchange.peer.address,
    'api-group': group,
    'api-version': version,
    name,
    subresource,
    namespace,
    protocol: exchange.protocol,
    resource: plural,
    scope: scopeOf(action),
    url: path,
    'user-agent': exchange.headers['user-agent'] ?? '',
    verb: method,
  };
  const began = new Date(Date.now() - ms);
  const [, day, month, year] = began.toUTCString().split(' ');
  const prefix = `Trace[${randomInt(2 ** 31)}]:`;
  const operation = OPERATIONS[verb] ?? `${verb.charAt(0).toUpperCase()}${verb.slice(1)}`;
  const when = `(${day}-${month}-${year} ${began.toISOString().slice(11, 23)}) (total time: ${Math.floor(ms)}ms)`;
  const pairs = Object.entries(fields).map((pair) => pair.join(':'));
  log.trace?.([
    `${prefix} "${operation}" ${pairs} ${when}:`,
    `${prefix} [${formatDuration(ms)}] [${formatDuration(ms)}] END`,
  ]);
}

export function logTimeout(log: Log, { exchange, auditId }: Reply, { path }: Action): void {
  log.error(undefined, 'Timeout or abort while handling', {
    logger: 'UnhandledError',
    method: exchange.method,
    URI: exchange.url,
    auditID: auditId,
  });
  log.error(undefined, 'Post-timeout activity', {
    logger: 'UnhandledError',
    timeElapsed: '0s',
    method: exchange.method,
    path,
  });
}

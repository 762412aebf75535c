import { randomUUID } from 'node:crypto';
import type { User } from '../../api/object.ts';
import { takeProtocolToken } from '../http/protocol-token.ts';
import { impersonate } from '../impersonation.ts';
import { pace } from '../pace.ts';
import type { Reply } from '../reply.ts';
import { type ApiServer, authorize } from '../server.ts';
import type { ApiCall } from './call.ts';
import { keepDeadline } from './deadline.ts';
import type { Filter } from './pipeline.ts';

function pathOf({ action: { group, version, namespace, plural, name, subresource } }: ApiCall): string {
  const root = group ? `apis/${group}` : 'api';
  const steps = [root, version, namespace && `namespaces/${namespace}`, plural, name, subresource];
  return `/${steps.filter(Boolean).join('/')}`;
}

function audit({ auditor }: ApiServer, call: ApiCall): undefined {
  const { http, user, action } = call;
  const trail = auditor?.begin(user, action, () => ({
    auditID: http?.auditId ?? randomUUID(),
    requestURI: http?.exchange.url ?? pathOf(call),
    sourceIPs: http && [http.exchange.peer.address],
    userAgent: http ? http.exchange.headers['user-agent'] : call.agent,
  }));
  call.trail = trail;
  // A Reply ends the trail itself, with what it has sent.
  if (http) http.trail = trail;
  else if (trail) call.onEnd(() => trail.respond('ResponseComplete', call.code, call.refusal ?? call.answer));
}

/** A request whose credentials are refused is audited too, as nobody's. */
function authenticate(server: ApiServer, call: ApiCall, { exchange, warn }: Reply): Promise<void> | undefined {
  const accept = (user: User): undefined => {
    call.user = user;
  };
  const refuse = (error: unknown): never => {
    audit(server, call);
    throw error;
  };
  try {
    const offered = takeProtocolToken(exchange.headers);
    const user = server.authenticator.authenticate(exchange.peer, exchange.headers.authorization ?? offered, warn);
    // A certificate is judged at once, and its request need not wait a turn.
    return user instanceof Promise ? user.then(accept, refuse) : accept(user);
  } catch (error) {
    return refuse(error);
  }
}

/**
 * Upstream's filters, in upstream's order. A call from inside the process has no headers and no connection, so it
 * passes over those that test `call.http`. Flow control is one: `Activity` shares the event loop out among such calls.
 */
export function standardFilters(server: ApiServer): Filter[] {
  const { monitor, flow, faults } = server;
  return [
    (call) => {
      const timedOut = monitor.observe(call);
      if (call.http && !call.isLongRunning) keepDeadline(call, call.http, timedOut);
      return undefined;
    },
    (call) => call.http && authenticate(server, call, call.http),
    (call) => server.auditor && audit(server, call),
    (call) => call.http && impersonate(server, call, call.http),
    (call) => call.http && flow.admit(call, call.http),
    (call) => void authorize(server, call.user, call.action, call.trail),
    (call) => (faults.isQuiet ? undefined : faults.intercept(call)),
    (call) => call.http && pace(server, call),
  ];
}

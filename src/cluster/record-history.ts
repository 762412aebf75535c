// Connects a history to the store, the pipeline and the log.
import { apiVersionOf, type Status } from '../api/object.ts';
import { LOOPBACK_USER } from '../apiserver/local-call.ts';
import type { ApiCall } from '../apiserver/pipeline/call.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { type Log, messageOf } from '../base/log.ts';
import { RECONCILER_ERROR } from '../client/work-queue.ts';
import { unservedHintIn } from '../diagnose/hints.ts';
import { secretRefusal } from '../history/hiding.ts';
import type { HistorySources } from '../history/history.ts';
import { Recorder, type Refusal } from '../history/recorder.ts';
import { Retries } from '../history/retries.ts';
import { UsageLedger } from '../history/usage.ts';
import type { Store } from '../storage/store.ts';
import type { ClusterOptions } from './options.ts';

const UNSERVED: Status = {
  code: 404,
  reason: 'NotFound',
  message: 'the cluster does not serve this resource',
  metadata: {},
};

/** Undefined for what clients expect in the normal course: an object that is not there, and history that has gone. */
function refusalOf({ registry }: ApiServer, call: ApiCall): Refusal | undefined {
  const { action, code, user, agent: fieldManager, cause } = call;
  const resource = registry.catalog.byPlural(apiVersionOf(action.group, action.version), action.plural);
  const isWrite = ['create', 'update', 'patch'].includes(action.verb);
  if (code === 410 || (code === 404 && (resource ? !isWrite : !action.plural))) return undefined;
  // Manifests are tried first, before what they need is there.
  if (call.isDryRun && !call.http) return undefined;
  const status = code === 404 && !resource ? UNSERVED : call.refusal;
  if (!status) return undefined;
  const { reason = '', message = '', details } = status;
  const isOwn = details?.kind === resource?.kind || details?.kind === resource?.plural;
  const name = action.name || (isOwn && details?.name) || '';
  const kind = resource?.kind ?? '';
  const kept = kind === 'Secret' && isWrite ? `${secretRefusal(status)}${unservedHintIn(message)}` : message;
  const verb = call.isApply ? 'apply' : action.verb;
  const shown = {
    ...action,
    verb,
    name: name.slice(0, 253),
    path: action.plural ? '' : action.path.slice(0, 253),
    fields: undefined,
  };
  return {
    user: user.name || 'system:anonymous',
    fieldManager,
    action: shown,
    kind,
    code,
    reason,
    message: kept,
    cause,
  };
}

export function recordHistory(
  server: ApiServer,
  store: Store,
  { mapServices = {}, allowWebhooks = [] }: Pick<ClusterOptions, 'mapServices' | 'allowWebhooks'>,
): HistorySources {
  const { clock, authorizer, registry } = server;
  const recorder = new Recorder();
  const usage = new UsageLedger();
  server.signal.addEventListener(
    'abort',
    store.observe((collection, change) => recorder.changed(collection, change, clock.now())),
  );
  server.pipeline.observe({
    authorized(user, action, isAllowed) {
      if (user.name !== LOOPBACK_USER) usage.count(user, action, isAllowed);
    },
    ended(call) {
      const refusal = call.code >= 400 && call.user.name !== LOOPBACK_USER && refusalOf(server, call);
      if (refusal) recorder.refused(refusal, clock.now());
    },
  });
  // Where lists cannot be streamed, a client falls back to plain ones, so its role needs both verbs.
  server.pipeline.use(({ action, user, http }) => {
    if (action.verb === 'watch' && http?.query.boolean('sendInitialEvents'))
      usage.count(user, { ...action, verb: 'list' }, true);
    return undefined;
  });
  const mappedServices = [...Object.keys(mapServices), ...allowWebhooks].map((service) => service.replace(/:\d+$/, ''));
  return {
    mappedServices,
    recorder,
    usage,
    retries: new Retries(),
    authorizer,
    clock,
    store,
    catalog: registry.catalog,
  };
}

/** A log for the built-in components, from which the history hears of their retries. Those go on to `retryLog`. */
export function notingRetries({ retries, clock }: HistorySources, log: Log, retryLog = log): Log {
  return {
    ...log,
    error(error, message, fields) {
      if (message !== RECONCILER_ERROR) return log.error(error, message, fields);
      retries.note(String(fields?.controller), String(fields?.key), messageOf(error), clock.now());
      retryLog.error(error, message, fields);
    },
  };
}

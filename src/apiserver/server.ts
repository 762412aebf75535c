import type { APIService } from '../api/generated/apiregistration-v1.ts';
import { quote } from '../api/go-format.ts';
import type { NodeApis } from '../api/node-api.ts';
import type { KubeObject, User } from '../api/object.ts';
import { forbidden } from '../api/status.ts';
import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import type { Random } from '../base/random.ts';
import type { Client, ResourceClient, ServedResource } from '../client/client.ts';
import type { KeyPair } from '../pki/certificates.ts';
import type { Authenticator, Tokens } from '../registry/authenticator.ts';
import type { Action, Authorizer } from '../registry/authorizer.ts';
import type { WriteQuery } from '../registry/options.ts';
import type { ApiRequest, FieldValidation, Registry } from '../registry/request.ts';
import type { Resource } from '../registry/resource.ts';
import type { Auditor, Trail } from './audit/trail.ts';
import type { BackendDiscovery, ServedGroup } from './discovery/groups.ts';
import type { FaultInjector } from './faults/injector.ts';
import type { FlowControl } from './flow/flow-control.ts';
import type { Monitor } from './observe/monitor.ts';
import type { ApiCall, Caller } from './pipeline/call.ts';
import type { Pipeline } from './pipeline/pipeline.ts';
import type { Reply } from './reply.ts';

/** What APIServices add to the server. */
export interface Aggregation {
  /** `clientCa` is what signs users' certificates. */
  start(clientCa: string): Promise<void>;
  /** What discovery lists. It is a new array whenever that changes, so it can key a cache. */
  readonly groups: ServedGroup[];
  /** Undefined unless a backend serves the group version. Nothing is discovered while it does not answer. */
  remote(apiVersion: string): { apiService: APIService; discovered?: BackendDiscovery } | undefined;
  /** What a backend serves. It waits for the verdict on one that is said to be available and has not yet been asked. */
  discovered(apiVersion: string): Promise<BackendDiscovery | undefined>;
  /** As a Client's, for aggregated resources alone. */
  discover(onUnavailable?: (apiVersion: string) => void): ServedResource[];
  /** Calls back when the answer of `discover` may have changed, until `signal` aborts. */
  onChange(listener: () => void, signal: AbortSignal): void;
  client(target: {
    server: ApiServer;
    caller: Caller;
    apiVersion: string;
    kind: string;
  }): Promise<ResourceClient<KubeObject>>;
  /** Passes an authorized request on if it is for an aggregated API, and otherwise returns undefined. */
  proxy(reply: Reply, user: User, action: Action, deadlineMs: number): Promise<void> | undefined;
}

/** `name` is the step of the path after the topic, if there is one. */
export type AdminHandler = (reply: Reply, name: string | undefined) => Promise<void> | void;

/** What HTTP requests and the in-process client both go through. */
export interface ApiServer {
  readonly registry: Registry;
  readonly pipeline: Pipeline;
  readonly authenticator: Authenticator;
  readonly authorizer: Authorizer;
  readonly tokens: Tokens;
  readonly aggregator: Aggregation;
  readonly nodes: NodeApis;
  readonly flow: FlowControl;
  readonly monitor: Monitor;
  readonly faults: FaultInjector;
  /** Coracle's own paths, by method and topic, such as `GET faults` for /coracle/v1/faults. */
  readonly administration: Map<string, AdminHandler>;
  /** The front proxy's, if servers share it. */
  readonly proxyAuthority?: KeyPair;
  /** What a request over HTTP takes at least. */
  readonly latencyMs: number;
  readonly auditor?: Auditor;
  readonly clock: Clock;
  readonly random: Random;
  readonly log: Log;
  /** The server's own client, for hooks and admission. */
  readonly loopback: Client;
  /** Aborted when the cluster stops. */
  readonly signal: AbortSignal;
  isReady(): boolean;
}

/** Throws Forbidden. */
export function authorize({ authorizer, pipeline }: ApiServer, user: User, action: Action, trail?: Trail): void {
  const decision = authorizer.authorize(user, action);
  const { allowed } = decision;
  pipeline.noteAuthorization(user, action, allowed);
  trail?.annotate('authorization.k8s.io/decision', allowed ? 'allow' : 'forbid');
  trail?.annotate('authorization.k8s.io/reason', decision.reason ?? '');
  if (allowed) return;
  const { reason } = decision;
  const { verb, path, group, plural, subresource, namespace, name } = action;
  const scope = namespace ? `in the namespace ${quote(namespace)}` : 'at the cluster scope';
  const resource = `resource ${quote(subresource ? `${plural}/${subresource}` : plural)} in API group ${quote(group)} ${scope}`;
  const refusal = `User ${quote(user.name)} cannot ${verb} ${plural ? resource : `path ${quote(path)}`}`;
  // Upstream escapes this message in case a browser shows it.
  const escaped = refusal.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  throw forbidden({ group, plural }, name, reason ? `${escaped}: ${reason}` : escaped);
}

/** The registry's view of an action that has been authorized. */
export function requestFor(
  server: ApiServer,
  call: ApiCall,
  action: Action,
  resource: Resource,
  query: WriteQuery = {},
): ApiRequest {
  if (resource.deprecation) call.warn(resource.deprecation);
  const fieldManager = query.fieldManager || call.agent || 'unknown';
  const { subresource } = action;
  call.isDryRun = Boolean(query.dryRun?.length);
  return {
    registry: server.registry,
    client: server.loopback,
    authorizer: server.authorizer,
    tokens: server.tokens,
    signal: server.signal,
    query,
    resource,
    subresource,
    namespace: resource.namespaced ? action.namespace : '',
    name: action.name,
    user: call.user,
    now: server.clock.now(),
    random: server.random,
    release: server.registry.release,
    dryRun: call.isDryRun,
    fieldManager,
    author: {
      user: call.user.name,
      fieldManager,
      verb: call.isApply ? 'apply' : action.verb,
      subresource,
      cause: call.cause,
    },
    interception: call.interception,
    isLocal: !call.http,
    fieldValidation: (query.fieldValidation || 'Warn') as FieldValidation,
    warn: call.warn,
    annotate: (key, value) => call.trail?.annotate(key, value),
    mayAlso(other) {
      const decision = server.authorizer.authorize(call.user, other);
      server.pipeline.noteAuthorization(call.user, other, decision.allowed);
      return decision;
    },
    authorize: (verb) => authorize(server, call.user, { ...action, verb }),
  };
}

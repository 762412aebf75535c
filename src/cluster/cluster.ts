import type { Duration, Fault, FaultSpec } from '../api/fault.ts';
import type { Client, ObjectOf, ObjectRef } from '../client/client.ts';
import type { HistoryEntry, HistoryQuery } from '../history/entry.ts';
import type { PermissionsUsed } from '../history/permissions.ts';
import type { SimulationRule } from '../runtime/simulated/outcome.ts';

/** The time that the API server, controllers and nodes go by. It runs with real time. */
export interface ClusterClock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Sends the clock ahead. Everything that falls due on the way happens in order, before this resolves. */
  advance(duration: Duration): Promise<void>;
}

/** Failures to stage. A spec that is malformed is refused with a `StatusError`. */
export interface Faults {
  /**
   * ```ts
   * await cluster.faults.add({ type: 'error', code: 409, verb: 'update', resource: 'deployments', times: 2 });
   * ```
   */
  add(spec: FaultSpec): Promise<Fault>;
  /** With those that have ended. */
  list(): Fault[];
  /** Ends and forgets one. */
  remove(id: string): Promise<void>;
  /** Ends and forgets all. */
  clear(): Promise<void>;
}

/** A cluster's objects at one moment. Later changes leave it alone, and it can be used any number of times. */
export interface Snapshot {
  /** Writes it to a file that only its owner can read, since it holds the Secrets. */
  save(file: string): Promise<void>;
}

/** Whom a kubeconfig is for. */
export interface KubeconfigUser {
  /** The user's name, as RBAC sees it. */
  user: string;
  /** The groups that the user is in. */
  groups?: readonly string[];
  /** The default namespace of a kubeconfig's context. */
  namespace?: string;
}

/** Names an object of any kind. */
export interface Target<ApiVersion extends string = string, Kind extends string = string> extends ObjectRef {
  apiVersion: ApiVersion;
  kind: Kind;
  name: string;
}

/** The type of a condition that is to be True, `deleted`, or a test of the object. A test that throws has not been met. */
export type Expectation<T> = string | ((object: T) => unknown);

export interface WaitOptions {
  /** In real time. The default is 10 seconds. */
  timeout?: Duration;
}

/** A running cluster. With `await using`, it stops at the end of the block. */
export interface Cluster extends AsyncDisposable {
  /** The API server's address, such as `https://127.0.0.1:40123`. */
  readonly url: string;
  /** The text of a kubeconfig for the cluster's administrator. */
  readonly kubeconfig: string;
  /** A file with that text. */
  readonly kubeconfigPath: string;
  /** The text of a kubeconfig for any user, who may do only what RBAC allows. */
  kubeconfigFor(user: KubeconfigUser): string;
  /** The API, in process, as the administrator. The objects that it gives are copies. */
  readonly client: Client;
  /** The same as any user, who may do only what RBAC allows. */
  clientFor(user: KubeconfigUser): Client;
  /** Who changed what and why, and what was refused, oldest first. No Secret's value is in it. */
  history(query?: HistoryQuery): Promise<HistoryEntry[]>;
  /** The smallest roles for what a user has done, with what it was refused and what it has never used. */
  permissionsUsed(user: string): Promise<PermissionsUsed>;
  /** A screenful on what is wrong, was refused and last happened, or '' if there is nothing to say. The fixtures print it. */
  explain(): Promise<string>;
  /** Hears each warning that a call of `client` gets, before that call returns. Returns the function that ends this. */
  onWarning(listener: (text: string) => void): () => void;
  /** Cluster time, which a test can send ahead. */
  readonly clock: ClusterClock;
  /** Stages stalls, errors, outages and lost nodes. */
  readonly faults: Faults;
  /** Resolves when the built-in controllers, scheduler and nodes have nothing left to do until time passes. */
  settled(): Promise<void>;
  /** Resolves once the object is gone. A timeout says what holds it. */
  waitFor(target: Target, expectation: 'deleted', options?: WaitOptions): Promise<undefined>;
  /**
   * Resolves to the object once it exists and has that condition True, or passes that test. A timeout says what was
   * seen instead.
   *
   * ```ts
   * await cluster.waitFor({ apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, 'Available');
   * ```
   */
  waitFor<ApiVersion extends string, Kind extends string>(
    target: Target<ApiVersion, Kind>,
    expectation: Expectation<ObjectOf<ApiVersion, Kind>>,
    options?: WaitOptions,
  ): Promise<ObjectOf<ApiVersion, Kind>>;
  /** Replaces the rules of the `simulate` option, for running pods too. */
  simulate(rules: readonly SimulationRule[]): void;
  /** Every object, as it is now. It copies nothing, so it costs little. */
  snapshot(): Promise<Snapshot>;
  /** Replaces every object with those of a snapshot, or of its file. Open watches end with 410, so clients list again. */
  restore(snapshot: Snapshot | string): Promise<void>;
  /** Starts another cluster, in memory, with this one's objects, options and credentials. It has to be stopped too. */
  fork(): Promise<Cluster>;
  /** Leaves no timer, socket or temporary file behind. It may be called more than once. */
  stop(): Promise<void>;
}

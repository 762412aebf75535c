import { setMaxListeners } from 'node:events';
import type { KubeObject } from '../api/object.ts';
import { type Release, reachesKind, servesKind } from '../api/release.ts';
import { DEFAULT_RELEASE } from '../api/releases/index.ts';
import { type Activity, createActivity } from '../base/activity.ts';
import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import { Random } from '../base/random.ts';
import { scopedClock } from '../base/scoped-clock.ts';
import type { KeyPair } from '../pki/certificates.ts';
import type { Client } from './client.ts';
import { EventLedger } from './event-ledger.ts';
import { type CauseOf, type Identity, KUBE_CONTROLLER_MANAGER } from './identity.ts';
import { type Informers, sharedInformers } from './informers.ts';

export interface EnvironmentParts {
  clientFor(identity: Identity, causeOf?: CauseOf): Client;
  /** For the autoscaler: the JSON at a path that no Client reaches, such as that of a metrics API. */
  read?(path: string, query?: Record<string, string | undefined>): Promise<unknown>;
  /** By kind: which objects the informers hold, for a client that may not see them all. */
  fieldSelectors?: Record<string, string>;
  clock: Clock;
  /** Unseeded unless given. */
  random?: Random;
  /** The default one unless given. */
  release?: Release;
  log: Log;
  /** Aborting it stops everything that was started in the environment. */
  signal: AbortSignal;
  /** The PEM bundle that verifies the API server. Without it, no namespace gets a `kube-root-ca.crt`. */
  rootCa?: string;
  /** Resolves when a namespace that has been deleted may be emptied. */
  mayEmpty?(namespace: string): Promise<void>;
  /** Signs certificate requests, and is trusted for clients. Without it, none is signed. */
  authority?: KeyPair;
  /** Signs the token that a Secret is to hold for a ServiceAccount. Without it, no Secret is given one. */
  secretToken?(account: KubeObject, secretName: string): Promise<string>;
}

/** What the controllers, the scheduler and the nodes of one process share. */
export interface Environment extends EnvironmentParts {
  random: Random;
  release: Release;
  informers: Informers;
  /** `activity.idle()` resolves when none of them has anything left to do now. */
  activity: Activity;
  eventLedger: EventLedger;
}

export function createEnvironment(parts: EnvironmentParts): Environment {
  const { log, signal, random = new Random(), release = DEFAULT_RELEASE } = parts;
  // Each of a thousand nodes may listen.
  setMaxListeners(0, signal);
  const clock = scopedClock(parts.clock, signal);
  const informers = sharedInformers(
    parts.clientFor(KUBE_CONTROLLER_MANAGER),
    clock,
    log,
    signal,
    parts.fieldSelectors,
    (apiVersion, kind) => servesKind(DEFAULT_RELEASE, apiVersion, kind) && !reachesKind(release, apiVersion, kind),
  );
  return { ...parts, clock, random, release, informers, activity: createActivity(), eventLedger: new EventLedger() };
}

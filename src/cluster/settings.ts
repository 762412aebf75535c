import fs from 'node:fs';
import type { Release } from '../api/release.ts';
import type { AuthSettings } from '../auth/settings.ts';
import type { Log } from '../base/log.ts';
import type { SkippingClock } from '../base/skipping-clock.ts';
import type { SteppedClock } from '../base/stepped-clock.ts';
import type { KeyPair } from '../pki/certificates.ts';
import type { PortRange } from '../resources/service/node-ports.ts';
import type { LocalStore } from '../storage/local-store.ts';
import type { Store } from '../storage/store.ts';
import type { Identity } from './identity.ts';
import type { Manifest } from './manifest-objects.ts';
import type { ClusterOptions } from './options.ts';
import type { Origin } from './origin.ts';

/** A store that is open, with what it remembers of its cluster. */
export interface Storage {
  store: Store;
  /** The first epoch of a Random in which none of this cluster's uids was drawn. */
  epoch?: number;
  /** The same, unless it is etcd. */
  local?: LocalStore;
  /** What an earlier run, or another server, has decided. */
  identity?: Omit<Identity, 'port' | 'nodes'> & Partial<Identity>;
  saveIdentity?(identity: Identity): Promise<void>;
}

export type ClusterClock = SteppedClock | SkippingClock;

/** The options, with what only the command line and the project's own tests may set. */
export interface Settings extends Omit<ClusterOptions, 'manifests' | 'kustomizations'> {
  /** What `from` named, once it has been read. */
  origin?: Origin;
  /** Those of the cluster that this is a fork of. */
  credentials?: Omit<Identity, 'port'>;
  manifests?: readonly Manifest[];
  clock?: ClusterClock;
  /** What the version, the gates and the API switches come to. */
  release?: Release;
  log?: Log;
  /** Takes the errors after which built-in controllers try again, in place of `log`. */
  retryLog?: Log;
  /** Receives what HTTP clients would get as Warning headers. */
  warn?(text: string): void;
  /** Hears, as the cluster stops, of each rule that matched nothing and of tests that were only simulated. */
  onSimulationNote?(text: string): void;
  /** Hears how far a long start has got, and can end it by throwing. */
  progress?(text: string): void;
  serviceCidrs?: readonly string[];
  /** The certificate to serve with, in place of one from the cluster's own CA. */
  serving?: KeyPair;
  auth?: AuthSettings;
  /** For the endpoints of the `kubernetes` Service, in place of the address that is served on. */
  advertiseAddress?: string;
  /** On unless false, with which that Service has none. */
  publishesEndpoints?: boolean;
  nodePorts?: PortRange;
  /** On unless false. */
  allowPrivileged?: boolean;
  /** How many requests flow control lets in at once. */
  seats?: number;
  /** What is already open, in place of a store of the cluster's own. */
  storage?: Storage;
  /** Writes are acknowledged once the system has them, so that they outlast the process but not a power cut. */
  noFsync?: boolean;
  /** What each request over HTTP takes at least. Watch events then never wait for others. */
  latencyMs?: number;
  /** Takes the place of standard output, for the audit log. */
  stdout?(text: string): void;
  /** Deep-freeze stored objects. */
  freeze?: boolean;
}

export function authSettingsOf({ auth = {}, tokenAuthFile }: Settings): AuthSettings {
  return tokenAuthFile ? { ...auth, tokenFile: fs.readFileSync(tokenAuthFile, 'utf8') } : auth;
}

import type { Duration } from '../api/fault.ts';
import type { FieldChange } from '../base/field-diff.ts';

/** Which entries of a cluster's history. */
export interface HistoryQuery {
  /** `KIND/NAME` or `KIND`, in any form that kubectl takes. What it owns, and the warnings about both, come with it. */
  object?: string;
  /** The default is all namespaces. */
  namespace?: string;
  /** A user's name or its last part, such as `replicaset-controller`; `NAMESPACE/NAME` of a ServiceAccount; or a field manager. */
  user?: string;
  /** A duration back from the cluster's present, such as `5m`, or an RFC 3339 time. */
  since?: Duration;
  /** Only entries whose `id` is greater. */
  after?: number;
  /** Only entries whose `id` is less. */
  before?: number;
  /** Only the latest so many. */
  limit?: number;
}

/** A change, a request that was refused, or a warning Event. */
export interface HistoryEntry {
  /** It rises with each entry. */
  id: number;
  /** In cluster time. */
  time: string;
  type: 'created' | 'changed' | 'deleted' | 'refused' | 'warning';
  /** Empty for what no request to this server did, such as a restore. */
  user: string;
  fieldManager: string;
  /** The request's, such as `patch`, `apply` or `list`. */
  verb: string;
  apiVersion: string;
  /** Empty if a request was for a resource that is not served. */
  kind: string;
  /** For a refusal, as a role would name it: `deployments.apps`. */
  resource?: string;
  subresource?: string;
  namespace?: string;
  name?: string;
  resourceVersion?: string;
  /** The change that woke the built-in controller which did this. */
  cause?: Pick<HistoryEntry, 'id' | 'type' | 'user' | 'kind' | 'namespace' | 'name'>;
  /** The first 200 fields that were set, changed or removed. */
  changes?: FieldChange[];
  /** How many more there were. */
  moreChanges?: number;
  /** The status code of a refusal. */
  code?: number;
  reason?: string;
  message?: string;
  /** How often the same refusal or warning came, if more than once, and when it last did. */
  count?: number;
  lastTime?: string;
}

export interface HistoryPage {
  entries: HistoryEntry[];
  /** The `after` with which to ask for what comes next. */
  last: number;
  /** How many entries have been forgotten to make room. */
  forgotten: number;
}

import { apiVersionOf, type KubeObject, type Status, type User } from '../../api/object.ts';
import { formatMicroTime } from '../../api/time.ts';
import { clone, isObject, stringify } from '../../base/json.ts';
import type { Action } from '../../registry/authorizer.ts';
import { type AuditConfig, auditConfigOf, type Policy, type Stage } from './policy.ts';

/** Where a request came from. */
export interface Origin {
  auditID: string;
  requestURI: string;
  sourceIPs?: string[];
  userAgent?: string;
}

export interface Auditor {
  /** Undefined if the policy records nothing of this request. */
  begin(user: User, action: Action, origin: () => Origin): Trail | undefined;
}

const userInfo = ({ name, uid, groups, extra }: User): object => ({
  username: name || undefined,
  uid,
  groups: groups.length ? groups : undefined,
  extra,
});

function withoutManagedFields(value: unknown): unknown {
  if (!isObject(value)) return value;
  const metadata = isObject(value.metadata) ? { ...value.metadata, managedFields: undefined } : value.metadata;
  return {
    ...value,
    metadata,
    items: Array.isArray(value.items) ? value.items.map(withoutManagedFields) : value.items,
  };
}

/** The audit events of one request. */
export class Trail {
  readonly #write: (line: string) => void;
  readonly #auditConfig: AuditConfig;
  readonly #event: Record<string, unknown>;
  readonly #objectRef: Record<string, string | undefined> | undefined;
  #annotations: Record<string, string> | undefined;

  constructor(
    write: (line: string) => void,
    auditConfig: AuditConfig,
    user: User,
    action: Action,
    { auditID, requestURI, ...source }: Origin,
  ) {
    const { verb, plural, namespace, name, group, version, subresource } = action;
    const parts = { resource: plural, namespace, name, apiGroup: group, apiVersion: version, subresource };
    this.#write = write;
    this.#auditConfig = auditConfig;
    this.#objectRef = plural ? Object.fromEntries(Object.entries(parts).filter(([, value]) => value)) : undefined;
    const head = {
      kind: 'Event',
      apiVersion: apiVersionOf('audit.k8s.io', 'v1'),
      level: auditConfig.level,
      auditID,
      stage: '',
      requestURI,
      verb,
    };
    this.#event = {
      ...head,
      user: userInfo(user),
      ...source,
      objectRef: this.#objectRef,
      requestReceivedTimestamp: formatMicroTime(Date.now()),
    };
    this.#emit('RequestReceived');
  }

  annotate(key: string, value: string): void {
    this.#annotations = { [key]: value, ...this.#annotations };
  }

  impersonating(user: User): void {
    this.#event.impersonatedUser = userInfo(user);
  }

  /** The body is copied at once, since the write goes on to change it. */
  request(body: unknown, isObjectBody: boolean): void {
    const metadata = isObjectBody ? (body as KubeObject).metadata : undefined;
    for (const key of ['namespace', 'name', 'uid', 'resourceVersion'] as const)
      if (this.#objectRef && metadata) this.#objectRef[key] ??= metadata[key];
    if (this.#auditConfig.level !== 'Metadata') this.#event.requestObject = clone(this.#shown(body));
  }

  /** `answer` is the object that was sent, if there was one. */
  respond(stage: Stage, code: number, answer?: unknown): void {
    const status = isObject(answer) && answer.kind === 'Status' ? (answer as unknown as Status) : undefined;
    this.#event.responseStatus = { ...status, kind: undefined, apiVersion: undefined, metadata: {}, code };
    if (this.#auditConfig.level === 'RequestResponse' && this.#objectRef)
      this.#event.responseObject = this.#shown(answer);
    this.#emit(stage);
  }

  #shown(value: unknown): unknown {
    return this.#auditConfig.omitManagedFields ? withoutManagedFields(value) : value;
  }

  #emit(stage: Stage): void {
    if (this.#auditConfig.omitStages?.includes(stage)) return;
    this.#write(
      `${stringify({ ...this.#event, stage, stageTimestamp: formatMicroTime(Date.now()), annotations: this.#annotations })}\n`,
    );
  }
}

export function auditor(policy: Policy, write: (line: string) => void): Auditor {
  return {
    begin(user, action, origin) {
      const auditConfig = auditConfigOf(policy, user, action);
      return auditConfig && new Trail(write, auditConfig, user, action, origin());
    },
  };
}

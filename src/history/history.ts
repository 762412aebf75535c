import type { Role, RoleBinding } from '../api/generated/rbac-v1.ts';
import { type KubeObject, keyOf } from '../api/object.ts';
import { StatusError } from '../api/status.ts';
import { RBAC_GROUP } from '../auth/rbac/rules.ts';
import type { Clock } from '../base/clock.ts';
import { mapInSlices } from '../base/in-slices.ts';
import { Redactor } from '../diagnose/secrets/redactor.ts';
import { secretsIn } from '../diagnose/secrets/values.ts';
import type { Authorizer } from '../registry/authorizer.ts';
import type { Registry } from '../registry/request.ts';
import { describe } from './describe.ts';
import type { HistoryPage, HistoryQuery } from './entry.ts';
import { type PermissionsUsed, permissionsUsed, type ScopedRule } from './permissions.ts';
import { type HistoryRecord, objectOf, type Recorder } from './recorder.ts';
import type { Retries } from './retries.ts';
import { select, userMatches, type World } from './select.ts';
import type { UsageLedger } from './usage.ts';

/** What a history is read from. Its store is one that no staged stall holds up. */
export interface HistorySources extends Pick<Registry, 'store' | 'catalog'> {
  recorder: Recorder;
  usage: UsageLedger;
  retries: Retries;
  authorizer: Authorizer;
  clock: Clock;
  /** As `namespace/name`. */
  mappedServices?: readonly string[];
}

/** It knows the values of the Secrets that there are, and of those that the history remembers. */
export async function redactorOf({ store, recorder }: HistorySources): Promise<Redactor> {
  const past = recorder.records().flatMap((record) => {
    const isSecret = 'change' in record && objectOf(record).kind === 'Secret';
    return isSecret ? (record.change.previous ?? []) : [];
  });
  const redactor = new Redactor();
  const { objects } = await store.list('secrets', { cached: true });
  await mapInSlices([...objects, ...past], (secret) => redactor.learn(secretsIn(secret)));
  return redactor;
}

export function worldOf({ store, catalog, clock }: HistorySources): World {
  return {
    now: clock.now(),
    resources: catalog.all,
    async ownerOf({ apiVersion, kind, name, uid }, namespace) {
      const resource = catalog.byKind(apiVersion, kind);
      const key = keyOf({ name, namespace: resource?.namespaced ? namespace : undefined });
      const owner = resource && (await store.get(resource.collection, key));
      return owner?.metadata.uid === uid ? owner : undefined;
    },
  };
}

export async function readHistory(sources: HistorySources, query: HistoryQuery = {}): Promise<HistoryPage> {
  const { recorder } = sources;
  const { last, forgotten } = recorder;
  const records = recorder.records();
  const chosen = await select(records, query, worldOf(sources));
  const entries = chosen.length ? await describe(chosen, records, await redactorOf(sources)) : [];
  return { entries, last, forgotten };
}

async function delegatedBy(user: string, records: HistoryRecord[], { store }: HistorySources): Promise<ScopedRule[]> {
  const written = new Set<KubeObject>();
  for (const record of records) {
    const { object, author } = 'change' in record ? record.change : { object: undefined, author: undefined };
    if (author?.user === user && object?.apiVersion === `${RBAC_GROUP}/v1`) written.add(object);
  }
  const rulesOf = async (object: KubeObject): Promise<ScopedRule[]> => {
    const { roleRef } = object as Partial<RoleBinding>;
    const { namespace } = object.metadata;
    const key = keyOf({ name: roleRef?.name, namespace: roleRef?.kind === 'Role' ? namespace : undefined });
    const role = roleRef ? await store.get(`${roleRef.kind.toLowerCase()}s`, key) : object;
    return ((role as Role | undefined)?.rules ?? []).map((rule) => ({ ...rule, namespace }));
  };
  return (await Promise.all([...written].map(rulesOf))).flat();
}

export async function readPermissions(sources: HistorySources, wanted: string): Promise<PermissionsUsed> {
  const { usage, authorizer, store, recorder } = sources;
  const names = [...usage.byUser.keys()].sort();
  const matching = usage.byUser.has(wanted) ? [wanted] : names.filter((name) => userMatches(wanted, name));
  const [name = ''] = matching;
  const used = usage.byUser.get(name);
  if (matching.length > 1) throw new StatusError(400, 'BadRequest', `"${wanted}" could be ${matching.join(' or ')}`);
  if (!used) {
    const others = names.filter((each) => !/^system:(?!serviceaccount:(?!kube-system:))/.test(each)).slice(0, 10);
    const hint = others.length ? `; those who have are ${others.join(', ')}, and the built-in components` : '';
    throw new StatusError(404, 'NotFound', `no user "${wanted}" has made a request${hint}`);
  }
  const { objects: bindings } = await store.list('rolebindings');
  const namespaces = [...new Set(bindings.map(({ metadata }) => metadata.namespace ?? ''))];
  const delegated = await delegatedBy(name, recorder.records(), sources);
  return { ...permissionsUsed(used, { authorizer, namespaces, delegated }), isIncomplete: usage.isFull };
}

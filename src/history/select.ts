// Which records a query is about.
import type { OwnerReference } from '../api/generated/meta-v1.ts';
import { type KubeObject, splitApiVersion } from '../api/object.ts';
import { badRequest } from '../api/status.ts';
import { parseDuration } from '../api/time.ts';
import { TimeSlice } from '../base/time-slice.ts';
import type { Resource } from '../registry/resource.ts';
import type { HistoryQuery } from './entry.ts';
import { eventIn, type HistoryRecord, objectOf } from './recorder.ts';

export interface World {
  now: number;
  resources: readonly Resource[];
  /** An owner as it is now, for one that the history has no record of. */
  ownerOf(reference: OwnerReference, namespace: string | undefined): Promise<KubeObject | undefined>;
}

interface Named {
  apiVersion?: string;
  kind?: string;
  namespace?: string;
  name?: string;
}

export function userMatches(wanted: string, user: string, fieldManager = ''): boolean {
  const account = `system:serviceaccount:${wanted.replace('/', ':')}`;
  return user === wanted || user === account || user.endsWith(`:${wanted}`) || fieldManager === wanted;
}

function startOf(since: HistoryQuery['since'], now: number): number {
  if (since === undefined) return -Infinity;
  const ms = typeof since === 'number' ? since : parseDuration(since);
  const isTime = typeof since === 'string' && /^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/.test(since);
  const start = isTime ? Date.parse(since) : ms !== undefined && ms >= 0 ? now - ms : Number.NaN;
  if (Number.isNaN(start))
    throw badRequest(`since must be a duration such as 5m, or a time such as 2030-01-02T15:04:05Z, and not "${since}"`);
  return start;
}

/** A kind may be one that the cluster has had and no longer serves. */
function targetTest(query: HistoryQuery, records: HistoryRecord[], world: World): (named: Named) => boolean {
  const [given = '', name, ...rest] = query.object?.split('/') ?? [];
  if (!given || name === '' || rest.length) throw badRequest(`"${query.object}" is neither KIND nor KIND/NAME`);
  const [word = '', ...domain] = given.toLowerCase().split('.');
  const inGroup = ({ apiVersion = '' }: Named): boolean => {
    const { group, version } = splitApiVersion(apiVersion);
    return (
      !domain.length || [group, `${version}.${group}`].some((each) => `${each}.`.startsWith(`${domain.join('.')}.`))
    );
  };
  const served = world.resources.filter(
    (each) =>
      inGroup(each) && [each.kind.toLowerCase(), each.plural, each.singular, ...(each.shortNames ?? [])].includes(word),
  );
  const idOf = ({ apiVersion = '', kind }: Named): string => `${splitApiVersion(apiVersion).group}/${kind}`;
  const former = (): KubeObject[] =>
    records
      .flatMap((record) => ('change' in record ? objectOf(record) : []))
      .filter((each) => inGroup(each) && [word, word.replace(/s$/, '')].includes(each.kind?.toLowerCase() ?? ''));
  const kinds = new Set((served.length ? served : former()).map(idOf));
  if (!kinds.size) throw badRequest(`the cluster has no kind "${given}"`);
  return (named) => (name === undefined || named.name === name) && kinds.has(idOf(named));
}

/** Tests whether a record is of the object that the query names, or of one that it owns at any depth. */
function familyTest(query: HistoryQuery, records: HistoryRecord[], world: World) {
  const isTarget = targetTest(query, records, world);
  const latest = new Map<string | undefined, KubeObject>();
  for (const record of records) if ('change' in record) latest.set(objectOf(record).metadata.uid, objectOf(record));
  const members = new Set<string | undefined>();
  const judged = new Map<string, boolean>();
  const revisions = new Set<number | undefined>();

  async function isOwned({ metadata: { ownerReferences = [], namespace } }: KubeObject): Promise<boolean> {
    for (const reference of ownerReferences) {
      if (!judged.has(reference.uid)) {
        // Owners can form a circle.
        judged.set(reference.uid, false);
        const owner = latest.get(reference.uid) ?? (await world.ownerOf(reference, namespace));
        judged.set(reference.uid, isTarget(reference) || (owner !== undefined && (await isOwned(owner))));
      }
      if (judged.get(reference.uid)) return true;
    }
    return false;
  }

  return async (record: HistoryRecord): Promise<boolean> => {
    if (!('change' in record)) {
      const { group, version, name } = record.action;
      const apiVersion = group ? `${group}/${version}` : version;
      return isTarget({ apiVersion, kind: record.kind, name }) || revisions.has(record.cause);
    }
    const object = objectOf(record);
    const { uid, name } = object.metadata;
    const about = eventIn(record)?.involvedObject;
    if (about && (isTarget(about) || members.has(about.uid)) && eventIn(record)?.type === 'Warning') return true;
    if (!members.has(uid) && !isTarget({ ...object, name }) && !(await isOwned(object))) return false;
    members.add(uid);
    revisions.add(record.change.revision);
    return true;
  };
}

/** Events that are not warnings only repeat the changes, and are left out unless they are what is asked for. */
export async function select(records: HistoryRecord[], query: HistoryQuery, world: World): Promise<HistoryRecord[]> {
  const { namespace, user, after = 0, before = Infinity, limit = Infinity } = query;
  if (!(limit >= 0) || !(after >= 0)) throw badRequest('limit and after must be numbers from 0');
  const start = startOf(query.since, world.now);
  const isInFamily = query.object === undefined ? undefined : familyTest(query, records, world);
  const slice = new TimeSlice();
  const chosen: HistoryRecord[] = [];
  for (const record of records) {
    if (record.id >= before) break;
    if (!isInFamily && record.id <= after) continue;
    if (slice.isSpent) await slice.renew();
    const isChange = 'change' in record;
    const where = isChange ? objectOf(record).metadata.namespace : record.action.namespace;
    if (namespace && where !== namespace && (where || !isInFamily)) continue;
    const isNoise = isChange && objectOf(record).kind === 'Event' && eventIn(record)?.type !== 'Warning';
    if (isInFamily ? !(await isInFamily(record)) : isNoise) continue;
    const who = isChange ? record.change.author : record;
    if (user !== undefined && !(who && userMatches(user, who.user, who.fieldManager))) continue;
    if (record.id > after && (isChange ? record.time : record.lastTime) >= start) chosen.push(record);
  }
  return chosen.slice(Math.max(0, chosen.length - limit));
}

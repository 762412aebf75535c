// An object without what is bound to differ between two runs, or between two ways of reaching one state.
import type { KubeObject } from '../../api/object.ts';
import { isObject, type JsonObject, stringify } from '../../base/json.ts';

const UID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z| ?[+-]\d\d:?\d\d)?/g;
/** The ranges of the cluster's own Services and pods. */
const ADDRESS = /\b(?:10\.(?:96|244)|127\.(?:96|12[89]|1[3-9]\d))\.\d+\.\d+\b/g;
const TOKEN_VOLUME = /^kube-api-access-\w{5}$/;
const WORD = /[a-z0-9][-a-z0-9]*/g;
const DAY_SECONDS = 86_400;

/** Numbers that count what has happened, and so say how a state was reached. */
const COUNTER =
  /(generation|revision|attempts?|retr(y|ies)|reconcil\w*|restarts?|syncs?|updates|sequence|failures|errors)([-_]?count)?$/i;
const RECORDS =
  /(last-applied|last-handled|previous-|revision-history|desired-replicas|max-replicas|resource-?version)/i;
const ALLOCATED = ['nodePort', 'healthCheckNodePort', 'nodeName'];

/** How to spell what has another name in each run. */
export interface Aliases {
  uid(uid: string): string;
  name(word: string): string | undefined;
}

const isClockReading = (value: number): boolean =>
  [1, 1e3, 1e6, 1e9].some((perSecond) => Math.abs(value / perSecond - Date.now() / 1000) < DAY_SECONDS);

const isCount = (value: unknown): boolean =>
  typeof value === 'number' || (typeof value === 'string' && /^\d+$/.test(value));

function canonicalText(text: string, aliases: Aliases | undefined): string {
  if (TOKEN_VOLUME.test(text)) return 'kube-api-access-*';
  if (/^\d{10,19}(\.\d+)?$/.test(text) && isClockReading(Number(text))) return '<time>';
  const plain = text.replace(TIME, '<time>').replace(ADDRESS, '<address>');
  const named = aliases ? plain.replace(WORD, (word) => aliases.name(word) ?? word) : plain;
  return named.replace(UID, (uid) => aliases?.uid(uid) ?? '<uid>');
}

/** A reason and a message often tell how it came about, and a condition that was never needed is as good as a false one. */
const conditionsOf = (conditions: unknown[]): unknown[] =>
  conditions.flatMap((each) =>
    !isObject(each) ? [each] : each.status === 'False' ? [] : { type: each.type, status: each.status },
  );

/** `isRecord` is for statuses and annotations. Lists are sorted: many operators build them from a map, in any order. */
function canonicalValue(value: unknown, aliases: Aliases | undefined, field: string, isRecord: boolean): unknown {
  if (typeof value === 'string') return canonicalText(value, aliases);
  if (typeof value === 'number' || typeof value === 'bigint') return isClockReading(Number(value)) ? '<time>' : value;
  if (Array.isArray(value)) {
    const items = (isRecord && field === 'conditions' ? conditionsOf(value) : value).map((item) =>
      canonicalValue(item, aliases, '', isRecord),
    );
    const texts = new Map(items.map((item) => [item, stringify(item) ?? '']));
    return items.length ? items.sort((a, b) => ((texts.get(a) ?? '') < (texts.get(b) ?? '') ? -1 : 1)) : undefined;
  }
  if (!isObject(value)) return value ?? undefined;
  const entries = Object.keys(value)
    .filter(
      (key) =>
        !ALLOCATED.includes(key) && !(isRecord && (RECORDS.test(key) || (COUNTER.test(key) && isCount(value[key])))),
    )
    .sort()
    .map((key) => [
      canonicalText(key, aliases),
      canonicalValue(value[key], aliases, key, isRecord || key === 'annotations'),
    ])
    .filter(([, each]) => each !== undefined);
  const mayBeEmpty = !isRecord && field !== 'labels';
  return entries.length || mayBeEmpty ? Object.fromEntries(entries) : undefined;
}

/** Without `aliases`, all uids are alike and names stay as they are. */
export function canonical(object: KubeObject, withStatus: boolean, aliases?: Aliases): JsonObject {
  const { apiVersion, kind, metadata, status, ...rest } = object as KubeObject & { status?: JsonObject };
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp, generation } = metadata;
  const shown = canonicalValue(
    { ...rest, metadata: { labels, annotations, finalizers, ownerReferences, deletionTimestamp } },
    aliases,
    '',
    false,
  );
  if (!withStatus || !isObject(status)) return shown as JsonObject;
  const isBehind = status.observedGeneration !== undefined && status.observedGeneration !== generation;
  const reported = { ...status, observedGeneration: isBehind ? 'an earlier generation' : undefined };
  return { ...(shown as JsonObject), status: canonicalValue(reported, aliases, 'status', true) };
}

// Records as users see them. Nothing leaves here that holds a Secret's value.
import type { Event } from '../api/generated/core-v1.ts';
import { apiVersionOf, type KubeObject, qualify } from '../api/object.ts';
import { type FieldChange, fieldDiff } from '../base/field-diff.ts';
import { mapInSlices } from '../base/in-slices.ts';
import type { Redactor } from '../diagnose/secrets/redactor.ts';
import { secretsIn } from '../diagnose/secrets/values.ts';
import type { HistoryEntry } from './entry.ts';
import { HIDDEN, LAST_APPLIED, redacted } from './hiding.ts';
import { type ChangeRecord, eventIn, type HistoryRecord, objectOf, type RefusalRecord } from './recorder.ts';

const MAX_CHANGES = 200;
const MAX_TEXT = 2000;

const timeText = (ms: number): string => new Date(ms).toISOString();

const typeOf = ({ change }: ChangeRecord): HistoryEntry['type'] =>
  !change.previous ? 'created' : change.object ? 'changed' : 'deleted';

/** Without what changes at every write or repeats the rest, and what the entry says already. */
function comparable(object: KubeObject | undefined): object {
  if (!object) return {};
  const { apiVersion, kind, metadata, ...rest } = object;
  const { name, namespace, uid, resourceVersion, creationTimestamp, managedFields, annotations, ...shown } = metadata;
  const { [LAST_APPLIED]: _, ...others } = annotations ?? {};
  return { metadata: { ...shown, ...(Object.keys(others).length && { annotations: others }) }, ...rest };
}

function changesIn(record: ChangeRecord, redactor: Redactor): Pick<HistoryEntry, 'changes' | 'moreChanges'> {
  const { object, previous } = record.change;
  if (!object) return {};
  const all = [...fieldDiff(comparable(previous), comparable(object), true)];
  const shown = (path: string, value: unknown): unknown => {
    // A tool may keep a copy of the whole Secret in an annotation.
    const isValue =
      /^(data|stringData)\b/.test(path) || (/^metadata\.annotations/.test(path) && /[{\n]/.test(String(value)));
    if (object.kind === 'Secret' && isValue) return HIDDEN;
    return redacted(value, redactor, /[\w-]*(?=\W*$)/.exec(path)?.[0], MAX_TEXT);
  };
  const changes = all.slice(0, MAX_CHANGES).map(
    ({ path, from, to }): FieldChange => ({
      path,
      ...(from !== undefined && { from: shown(path, from) }),
      ...(to !== undefined && { to: shown(path, to) }),
    }),
  );
  return { changes, ...(all.length > MAX_CHANGES && { moreChanges: all.length - MAX_CHANGES }) };
}

function warningEntry({ involvedObject, reason, message = '', count, series }: Event, redactor: Redactor) {
  const { apiVersion = '', kind = '', namespace, name } = involvedObject;
  const times = series?.count ?? count ?? 1;
  const words = { reason, message: redactor.redact(message), ...(times > 1 && { count: times }) };
  return { type: 'warning' as const, apiVersion, kind, namespace, name, ...words };
}

function changeEntry(record: ChangeRecord, redactor: Redactor): HistoryEntry {
  const { user = '', fieldManager = '', verb = '', subresource } = record.change.author ?? {};
  const head = { id: record.id, time: timeText(record.time), type: typeOf(record), user, fieldManager, verb };
  const event = eventIn(record);
  if (event?.type === 'Warning') return { ...head, ...warningEntry(event, redactor) };
  const { apiVersion = '', kind = '', metadata } = objectOf(record);
  return {
    ...head,
    apiVersion,
    kind,
    subresource: subresource || undefined,
    namespace: metadata.namespace,
    name: metadata.name,
    resourceVersion: String(record.change.revision),
    ...changesIn(record, redactor),
  };
}

function refusalEntry(record: RefusalRecord, redactor: Redactor): HistoryEntry {
  const { id, user, fieldManager, action, kind, code, reason, count } = record;
  return {
    id,
    time: timeText(record.time),
    type: 'refused',
    user,
    fieldManager,
    verb: action.verb,
    apiVersion: apiVersionOf(action.group, action.version),
    kind,
    resource: qualify(action.plural, action.group) || action.path,
    subresource: action.subresource || undefined,
    namespace: action.namespace || undefined,
    name: action.name || undefined,
    code,
    reason,
    // What the authorizer says has only names in it, which a short secret could be a part of.
    message: isDenial(record) ? record.message : redactor.redact(record.message),
    ...(count > 1 && { count, lastTime: timeText(record.lastTime) }),
  };
}

/** Whether it was the authorizer that refused. */
export const isDenial = ({ code, message = '' }: { code?: number; message?: string }): boolean =>
  code === 403 && /^(\S+( "[^"]*")? is )?forbidden: User ".*" cannot /.test(message);

/** Of the writes that count one Event up, the last stands for all. */
function withoutRepeats(records: HistoryRecord[]): HistoryRecord[] {
  const last = new Map(records.map((record) => [eventIn(record)?.metadata.uid, record]));
  return records.filter(
    (record) => eventIn(record)?.type !== 'Warning' || last.get(eventIn(record)?.metadata.uid) === record,
  );
}

/** `redactor` knows the Secrets already. Causes are looked for among `all`. */
export async function describe(
  chosen: HistoryRecord[],
  all: HistoryRecord[],
  redactor: Redactor,
): Promise<HistoryEntry[]> {
  const byRevision = new Map<number | undefined, ChangeRecord>();
  for (const record of all) if ('change' in record) byRevision.set(record.change.revision, record);
  await mapInSlices(chosen, (record) => {
    if ('change' in record) redactor.learn(secretsIn([record.change.previous, record.change.object].map(comparable)));
  });
  return mapInSlices(withoutRepeats(chosen), (record) => {
    const entry = 'change' in record ? changeEntry(record, redactor) : refusalEntry(record, redactor);
    const cause = byRevision.get('change' in record ? record.change.author?.cause : record.cause);
    if (cause) {
      const {
        kind = '',
        metadata: { namespace, name },
      } = objectOf(cause);
      entry.cause = { id: cause.id, type: typeOf(cause), user: cause.change.author?.user ?? '', kind, namespace, name };
    }
    return Object.fromEntries(
      Object.entries(entry).filter(([, value]) => value !== undefined),
    ) as unknown as HistoryEntry;
  });
}

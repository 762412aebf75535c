// Why a test may have failed, in a screenful.
import type { KubeObject } from '../api/object.ts';
import { keyOf } from '../api/object.ts';
import { groupBy } from '../base/group-by.ts';
import { printable } from '../base/log.ts';
import { diagnoseObjects } from '../diagnose/cluster.ts';
import type { Finding } from '../diagnose/finding.ts';
import type { Diagnosis } from '../diagnose/index.ts';
import { describe, isDenial } from './describe.ts';
import type { HistoryEntry, HistoryQuery } from './entry.ts';
import { type HistorySources, redactorOf, worldOf } from './history.ts';
import type { HistoryRecord } from './recorder.ts';
import {
  changeText,
  clockText,
  deedOf,
  isBuiltIn,
  isIncidental,
  shortened,
  shortUser,
  subjectOf,
  timesOf,
  writerOf,
} from './report/words.ts';
import { select } from './select.ts';

const MAX = { refusals: 5, findings: 4, retries: 3, changes: 8 };
/** How far back each part looks. */
const MAX_RECORDS = 400;
const WIDTH = 240;

export interface ExplainOptions extends Pick<HistoryQuery, 'object' | 'namespace'> {
  /** The id of the last entry that is too old to matter, and its time. */
  from: { id: number; time: number };
  /** Given if it is known already. */
  diagnosis?: Diagnosis;
}

export async function allObjects({ store, catalog }: HistorySources): Promise<KubeObject[]> {
  const collections = new Set(catalog.all.flatMap(({ computed, collection }) => (computed ? [] : collection)));
  const lists = await Promise.all([...collections].map((collection) => store.list(collection, { cached: true })));
  return lists.flatMap(({ objects }) => objects);
}

export const diagnosisOf = async (sources: HistorySources): Promise<Diagnosis> =>
  diagnoseObjects(await allObjects(sources), sources.clock.now(), sources.mappedServices);

function section(title: string, items: string[][], most: number): string[] {
  const more = items.length > most ? [`and ${items.length - most} more`] : [];
  const lines = [...items.slice(0, most).flat(), ...more].map(
    (line) => `  ${shortened(line.replace(/\s*\n\s*/g, ' '), WIDTH)}`,
  );
  return lines.length ? [`${title}:`, ...lines] : [];
}

function refusalLine(entry: HistoryEntry): string {
  if (!isDenial(entry)) return `${writerOf(entry)}, ${entry.verb} ${subjectOf(entry)}: ${entry.code} ${entry.message}`;
  // An apply needs `patch`, and then `create` if the object is new.
  const [, verb = entry.verb] = /" cannot (\S+) /.exec(entry.message ?? '') ?? [];
  return `RBAC: ${shortUser(entry.user)} may not ${verb} ${subjectOf({ ...entry, name: undefined })}`;
}

/** Denials first, since they are never meant. A lost race is worth a line only if it is lost again and again. */
function refusalItems(entries: HistoryEntry[]): string[][] {
  const rankOf = (entry: HistoryEntry): number => (isDenial(entry) ? 0 : entry.code === 409 ? 2 : 1);
  const ranked = entries.toReversed().sort((a, b) => rankOf(a) - rankOf(b));
  return [...groupBy(ranked, refusalLine)].flatMap(([line, alike]) => {
    const count = alike.reduce((sum, each) => sum + (each.count ?? 1), 0);
    if (alike[0]?.reason === 'Conflict' && count < 3 && !/^Apply failed/.test(alike[0].message ?? '')) return [];
    return [[`${shortened(line, WIDTH - 16)}${timesOf({ count: count > 1 ? count : undefined })}`]];
  });
}

const findingItem = ({ seen, advice }: Finding): string[] => [seen, ...(advice ? [`  Fix: ${advice}`] : [])];

function changeItem(entry: HistoryEntry): string[] {
  const fields = entry.type === 'changed' ? (entry.changes ?? []).filter((each) => !isIncidental(each)) : [];
  const [first] = fields;
  const detail = first ? `: ${changeText(first, 30)}${fields.length > 1 ? `, and ${fields.length - 1} more` : ''}` : '';
  return [`${clockText(entry)} ${writerOf(entry)} ${deedOf(entry)}${entry.message ? `: ${entry.message}` : detail}`];
}

const isOutsiders = (record: HistoryRecord): boolean =>
  !isBuiltIn(('change' in record ? record.change.author : record) ?? { user: '', fieldManager: '' });

/** No lines, if nothing has happened that could explain anything. */
export async function explain(sources: HistorySources, options: ExplainOptions): Promise<string[]> {
  const { object, namespace, from } = options;
  const records = sources.recorder.records();
  const redactor = await redactorOf(sources);
  const show = (chosen: HistoryRecord[]): Promise<HistoryEntry[]> =>
    describe(chosen.slice(-MAX_RECORDS), records, redactor);
  const isRefusal = (record: HistoryRecord): boolean =>
    'lastTime' in record && (record.id > from.id || record.lastTime > from.time) && isOutsiders(record);
  const refusals = await show(records.filter(isRefusal));

  const { findings } = options.diagnosis ?? (await diagnosisOf(sources));
  const related = await select(records, { object, namespace, after: from.id }, worldOf(sources));
  const family = new Set((await show(related)).map((each) => `${each.kind} ${keyOf(each)}`));
  const isRelated = ({ subjects }: Finding): number => Number(subjects.some((each) => family.has(each)));
  const causes = findings.filter(({ severity, causedBy }) => severity !== 'info' && causedBy.length === 0);
  const retries = sources.retries
    .all()
    .filter(({ time }) => time >= from.time)
    .sort((a, b) => b.count - a.count)
    .map(({ controller, key, message, count }) => [
      `${controller}, for ${key}${timesOf({ count: count > 1 ? count : undefined })}: ${redactor.redact(message)}`,
    ]);

  // What the test and its operator did comes first: the built-in controllers' reactions fill the room that is left.
  const changes = related.filter((record) => 'change' in record);
  const theirs = changes.filter(isOutsiders).slice(-MAX.changes + 2);
  const reactions =
    theirs.length || object ? changes.filter((each) => !isOutsiders(each)).slice(theirs.length - MAX.changes) : [];
  const latest = await show([...theirs, ...reactions].sort((a, b) => a.id - b.id));
  return [
    ...section('Refused', refusalItems(refusals), MAX.refusals),
    ...section('Wrong or stuck', causes.sort((a, b) => isRelated(b) - isRelated(a)).map(findingItem), MAX.findings),
    ...section('Built-in controllers had to retry', retries, MAX.retries),
    ...section(`Last changes${object ? ` to ${object} and what it owns` : ''}`, latest.map(changeItem), MAX.changes),
  ].map(printable);
}

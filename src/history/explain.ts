// Why a test may have failed, in a screenful.
import type { KubeObject } from '../api/object.ts';
import { keyOf } from '../api/object.ts';
import { groupBy } from '../base/group-by.ts';
import { printable } from '../base/log.ts';
import { diagnoseObjects } from '../diagnose/cluster.ts';
import type { Finding } from '../diagnose/finding.ts';
import { splitHint } from '../diagnose/hints.ts';
import type { Diagnosis } from '../diagnose/index.ts';
import { pastExits } from '../diagnose/past-exits.ts';
import { describe, isDenial } from './describe.ts';
import type { HistoryEntry, HistoryQuery } from './entry.ts';
import { type HistorySources, readHistory, redactorOf, worldOf } from './history.ts';
import type { HistoryRecord } from './recorder.ts';
import {
  changeText,
  clockText,
  dayOf,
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

export async function diagnosisOf(sources: HistorySources): Promise<Diagnosis> {
  const objects = await allObjects(sources);
  const known = {
    mappedServices: sources.mappedServices,
    pastExits: await pastExits(objects, (query) => readHistory(sources, query)),
  };
  return diagnoseObjects(objects, sources.clock.now(), known);
}

/** `text` is shortened to fit a screen. `count` and `fix` never are. */
interface Item {
  text: string;
  count?: number;
  fix?: string;
}

/** A hint in an item is its fix, unless an earlier line has it. */
function addSection(lines: string[], title: string, items: Item[], most: number): void {
  if (items.length) lines.push(`${title}:`);
  for (const item of items.slice(0, most)) {
    const { text, hint } = splitHint(item.text.replace(/\s*[\n\t]\s*/g, ' '));
    const times = timesOf({ count: item.count === 1 ? undefined : item.count });
    const fix = item.fix || (hint && !lines.some((line) => line.includes(hint)) && hint);
    lines.push(`  ${shortened(text, WIDTH - times.length)}${times}`, ...(fix ? [`    Fix: ${fix}`] : []));
  }
  if (items.length > most) lines.push(`  and ${items.length - most} more`);
}

function refusalLine(entry: HistoryEntry): string {
  if (!isDenial(entry)) return `${writerOf(entry)}, ${entry.verb} ${subjectOf(entry)}: ${entry.code} ${entry.message}`;
  // An apply needs `patch`, and then `create` if the object is new.
  const [, verb = entry.verb] = /" cannot (\S+) /.exec(entry.message ?? '') ?? [];
  return `RBAC: ${shortUser(entry.user)} may not ${verb} ${subjectOf({ ...entry, name: undefined })}`;
}

/** Denials first, since they are never meant. A lost race is worth a line only if it is lost again and again. */
function refusalItems(entries: HistoryEntry[]): Item[] {
  const rankOf = (entry: HistoryEntry): number => (isDenial(entry) ? 0 : entry.code === 409 ? 2 : 1);
  const ranked = entries.toReversed().sort((a, b) => rankOf(a) - rankOf(b));
  return [...groupBy(ranked, refusalLine)].flatMap(([line, alike]) => {
    const count = alike.reduce((sum, each) => sum + (each.count ?? 1), 0);
    if (alike[0]?.reason === 'Conflict' && count < 3 && !/^Apply failed/.test(alike[0].message ?? '')) return [];
    return { text: line, count };
  });
}

const findingItem = ({ seen, advice }: Finding): Item => ({ text: seen, fix: advice });

function changeItem(entry: HistoryEntry, _: number, all: HistoryEntry[]): Item {
  const fields = entry.type === 'changed' ? (entry.changes ?? []).filter((each) => !isIncidental(each)) : [];
  const [first] = fields;
  const detail = first ? `: ${changeText(first, 30)}${fields.length > 1 ? `, and ${fields.length - 1} more` : ''}` : '';
  const day = all.some((each) => dayOf(each) !== dayOf(entry)) ? `${dayOf(entry)} ` : '';
  return {
    text: `${day}${clockText(entry)} ${writerOf(entry)} ${deedOf(entry)}${entry.message ? `: ${entry.message}` : detail}`,
  };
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
    .map(({ controller, key, message, count }) => ({
      text: `${controller}, for ${key}${timesOf({ count: count > 1 ? count : undefined })}: ${redactor.redact(message)}`,
    }));

  // What the test and its operator did comes first: the built-in controllers' reactions fill the room that is left.
  const changes = related.filter((record) => 'change' in record);
  const theirs = changes.filter(isOutsiders).slice(-MAX.changes + 2);
  const reactions =
    theirs.length || object ? changes.filter((each) => !isOutsiders(each)).slice(theirs.length - MAX.changes) : [];
  const latest = await show([...theirs, ...reactions].sort((a, b) => a.id - b.id));
  const lines: string[] = [];
  addSection(lines, 'Refused', refusalItems(refusals), MAX.refusals);
  addSection(
    lines,
    'Wrong or stuck',
    causes.sort((a, b) => isRelated(b) - isRelated(a)).map(findingItem),
    MAX.findings,
  );
  addSection(lines, 'Built-in controllers had to retry', retries, MAX.retries);
  addSection(
    lines,
    `Last changes${object ? ` to ${object} and what it owns` : ''}`,
    latest.map(changeItem),
    MAX.changes,
  );
  return lines.map(printable);
}

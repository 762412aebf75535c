// Whether an edit has led to what a fresh object gets. Much differs by design, so the test is for what the edit left stale.
import type { KubeObject } from '../../api/object.ts';
import { compareQuantities } from '../../api/quantity.ts';
import type { FieldChange } from '../../base/field-diff.ts';
import { deepEqual, stringify } from '../../base/json.ts';
import type { Difference } from '../result.ts';
import type { PhaseRecord, State } from '../state.ts';
import type { Model } from './model.ts';

/** Kinds that hold data or record the past, and so outlast the spec that they were made for. */
const KEPT = /^(PersistentVolume(Claim)?|VolumeSnapshot|ControllerRevision|ReplicaSet|Job|\w*Revision|\w*Backup) /;
/** The end of a name that tells one revision from another. */
const REVISION_SUFFIX = /[-.]((rev|gen|[rvg])?\d+|(?=[a-z]*\d)[a-z\d]{5,}|[a-f]{6,}|\*)$/;
const TROUBLE = /error|fail|invalid|degrad|reject|refus|denied|unsupported|immutable|stalled|blocked|cannot/i;

type Rested = PhaseRecord & { state: State };

const familyOf = (key: string): string | undefined =>
  REVISION_SUFFIX.test(key) ? key.replace(REVISION_SUFFIX, '') : undefined;

/** The ways in which the operator says that something is wrong, in Events and in the statuses that it writes. */
function complaintsIn({ state, warnings }: Rested): Set<string> {
  const ofStatus = [...state.reported].flatMap((place) => {
    const { conditions, ...rest } =
      (state.touched.get(place) as { status?: { conditions?: unknown } } | undefined)?.status ?? {};
    const texts = (Array.isArray(conditions) ? conditions : []).flatMap((each) =>
      (each?.status === 'False' ? !TROUBLE.test(each.type) : TROUBLE.test(each?.type) && each.status === 'True')
        ? `${each.type}=${each.status}`
        : [],
    );
    const said = Object.entries(rest).filter(
      ([field, value]) => typeof value === 'string' && value && TROUBLE.test(`${field} ${value}`),
    );
    return [...texts, ...said.map(([field]) => field)].map((text) => `${place} ${text}`);
  });
  return new Set([...ofStatus, ...warnings]);
}

const complainsAnew = (now: Rested, before: Rested): boolean => {
  const earlier = complaintsIn(before);
  return [...complaintsIn(now)].some((each) => !earlier.has(each));
};

const madeAnything = ({ state }: Rested, edited: readonly KubeObject[]): boolean =>
  [...state.written.values()].some(
    ({ kind, metadata }) => !edited.some((each) => each.kind === kind && each.metadata.name === metadata.name),
  );

/** The families of names in which the edit has added a revision, with the older ones kept or numbered otherwise. */
function revisionFamilies(all: Difference[], made: Difference[]): Set<string | undefined> {
  const grown = made
    .filter(({ problem }) => problem === 'extra' || problem === 'duplicate')
    .map(({ object }) => familyOf(object));
  const surplus = all
    .filter(({ problem }) => problem === 'extra' || problem === 'duplicate')
    .map(({ object }) => familyOf(object));
  return new Set(grown.filter((family) => family !== undefined && surplus.includes(family)));
}

function isStale({ path, from: fresh, to: found }: FieldChange, wasChanged: boolean): boolean {
  if (!wasChanged) return true;
  // The edit did change it, though not to the fresh value: a counter, a note of the past, or a list that only grows.
  if (/^status\b|annotations|hash|checksum/i.test(path) || /^\d+$/.test(String(found))) return false;
  if (!Array.isArray(found)) return fresh !== undefined;
  return !deepEqual(fresh, found);
}

export interface Edit {
  before: Rested;
  after: Rested;
  fresh: Rested;
  /** The steps' own objects. */
  objects: readonly KubeObject[];
}

export function editDifferences(model: Model, { before, after, fresh, objects }: Edit): Difference[] {
  // The operator would not take this spec, or has said that it will not take this edit.
  const isBadSpec =
    fresh.refusals.length > 0 ||
    complainsAnew(fresh, before) ||
    (!madeAnything(fresh, objects) && madeAnything(before, objects));
  if (isBadSpec || complainsAnew(after, before)) return [];
  const all = model.differences(fresh.state, after.state);
  const made = model.differences(before.state, after.state);
  const families = revisionFamilies(all, made);
  const stems = [...families].map((family) => family?.replace(/.*[ /]/, '') ?? '');
  const stale = all.flatMap((difference): Difference[] => {
    const { object, problem } = difference;
    if (families.has(familyOf(object))) return [];
    if (problem !== 'differs') return problem !== 'missing' && KEPT.test(object) ? [] : [difference];
    const edit = made.find((each) => each.object === object);
    const wasChanged = ({ path }: FieldChange): boolean =>
      !!edit && (edit.fields?.some((each) => each.path === path) ?? true);
    const fields = (difference.fields ?? []).filter((field) => {
      if (stems.some((stem) => stringify([field.path, field.to]).includes(`${stem}-`))) return false;
      if (!KEPT.test(object)) return isStale(field, wasChanged(field));
      // A claim can only grow, and not in every class.
      const hasGrown =
        field.path === 'spec.resources.requests.storage' && compareQuantities(String(field.from), String(field.to)) > 0;
      return hasGrown && after.refusals.length === 0;
    });
    return fields.length ? [{ ...difference, fields }] : [];
  });
  // Where something is kept by design, the status may well count it.
  const isOnlyStatus = stale.every(({ fields }) => fields?.every(({ path }) => /^status\b/.test(path)));
  return isOnlyStatus && all.some(({ problem }) => problem === 'extra' || problem === 'duplicate') ? [] : stale;
}

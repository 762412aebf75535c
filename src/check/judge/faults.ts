// Whether a run with a fault has ended as the runs without one did.
import type { Secret } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import type { Difference } from '../result.ts';
import type { Run, State } from '../state.ts';
import type { Model } from './model.ts';

/** Only what differs from every one of the baselines: each is a state that the operator can rightly be in. */
export function differencesFromAll(model: Model, baselines: readonly State[], found: State): Difference[] {
  const [first = [], ...others] = baselines.map((baseline) => model.differences(baseline, found));
  return first.flatMap((difference) => {
    const alike = others.map((each) =>
      each.find(({ object, problem }) => object === difference.object && problem === difference.problem),
    );
    const fields = difference.fields?.filter(({ path }) =>
      alike.every((each) => each?.fields?.some((one) => one.path === path)),
    );
    return alike.includes(undefined) || fields?.length === 0 ? [] : { ...difference, ...(fields && { fields }) };
  });
}

const liveIn = (state: State | undefined): KubeObject[] =>
  [...(state?.touched.values() ?? [])].filter((each) => each !== undefined);

export interface Span {
  /** The phase that has just ended. */
  phase: number;
  /** The first of the run's writes since the last rest, and the state at that rest. */
  firstWrite: number;
  before: State | undefined;
  /** The phases of the clean runs that did the same. It is empty for a restart between steps. */
  cleanPhases: readonly number[];
}

/**
 * What an end state cannot show, since the operator has made it again: an object that was deleted, and a Secret that has
 * other values. What the span itself made may be taken back, and one of several generated objects is as good as another.
 */
export function lossesIn(model: Model, clean: readonly Run[], run: Run, found: State, span: Span): Difference[] {
  const { firstWrite, before, cleanPhases } = span;
  const cleanWrites = clean.flatMap(({ writes }) => writes.filter(({ phase }) => cleanPhases.includes(phase)));
  const isKept = (key: string): boolean =>
    !cleanWrites.some(({ verb, object }) => verb === 'delete' && model.keyOf(object) === key) &&
    clean.every(({ phases }) =>
      cleanPhases.every((phase) => liveIn(phases[phase]?.state).some((each) => model.keyOf(each) === key)),
    );
  const existing = new Set(liveIn(before).map(({ metadata }) => metadata.uid));
  const deleted = run.writes
    .slice(firstWrite)
    .filter(({ verb, object }) => verb === 'delete' && existing.has(object.metadata.uid))
    .map(({ object }) => model.keyOf(object))
    .filter((key) => !key.endsWith('*') && isKept(key));

  const regenerated = [...(before?.written ?? [])].flatMap(([place, object]) => {
    const key = model.keyOf(object);
    const [then, now] = [before, found].map((state) => (state?.touched.get(place) as Secret | undefined)?.data);
    const isLeftAlone = isKept(key) && !cleanWrites.some((write) => model.keyOf(write.object) === key);
    return object.kind === 'Secret' && then && now && isLeftAlone && !deepEqual(then, now) && !deleted.includes(key)
      ? key
      : [];
  });
  return [
    ...[...new Set(deleted)].map((object): Difference => ({ object, problem: 'deleted' })),
    ...regenerated.map((object): Difference => ({ object, problem: 'regenerated' })),
  ];
}

/** What does harm for as long as it is there. Anything else may be kept on purpose, as claims and backups are. */
const RUNNING = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'CronJob', 'Service'];

/** What a deletion with no fault has left of the steps' objects, and of what the operator made for them. */
export function leftovers(
  model: Model,
  run: Run,
  state: State,
  stepObjects: readonly KubeObject[],
): { faults: Difference[]; kept: string[] } {
  const isOfSteps = (object: KubeObject): boolean =>
    stepObjects.some(({ kind, metadata }) => kind === object.kind && metadata.name === object.metadata.name);
  const names = stepObjects.map(({ metadata }) => `-${metadata.name}-`);
  const isNamedAfterOne = ({ metadata: { name, labels } }: KubeObject): boolean =>
    [name, ...Object.values(labels ?? {})].some((text) => names.some((each) => `-${text}-`.includes(each)));
  const made = new Set(run.writes.flatMap(({ verb, object }) => (verb === 'create' ? object.metadata.uid : [])));
  const stuck = liveIn(state).filter((object) => isOfSteps(object) && object.metadata.deletionTimestamp);
  const remaining = stuck.length ? [] : liveIn(state).filter(({ metadata }) => made.has(metadata.uid));
  const running = remaining.filter((object) => RUNNING.includes(object.kind ?? '') && isNamedAfterOne(object));
  return {
    faults: [
      ...stuck.map((object): Difference => {
        const fields = [{ path: 'metadata.finalizers', to: object.metadata.finalizers }];
        return { object: model.keyOf(object), problem: 'stuck', fields };
      }),
      ...running.map((object): Difference => ({ object: model.keyOf(object), problem: 'extra' })),
    ],
    kept: [...new Set(remaining.filter((object) => !running.includes(object)).map((object) => model.keyOf(object)))],
  };
}

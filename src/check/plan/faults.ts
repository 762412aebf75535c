// The faults to try, as pure functions of the clean runs.
import { groupBy } from '../../base/group-by.ts';
import type { Model } from '../judge/model.ts';
import type { OperatorWrite, Run } from '../state.ts';
import type { Fault, FaultPlan, Phase, WritePoint } from './plan.ts';

const WRITE_PLAN = /^(kill|lost-reply|error|conflict):(\w+):(create|update|delete)(?:\.(\w+))?:(\d+):(\w+)\/(.+)$/;

function idOf(fault: Fault, phases: readonly Phase[]): string {
  const name = (phase: number): string => phases[phase]?.name ?? '';
  const start = `${fault.type}:${name(fault.phase)}`;
  if (fault.type === 'down') return fault.last === fault.phase ? start : `${start}-${name(fault.last)}`;
  if (fault.type === 'lag') return `${start}:${fault.resource}`;
  if (fault.type === 'stale') return `${start}:${fault.seen === 'deleting' ? fault.seen : name(fault.seen)}`;
  const { verb, subresource, nth, key } = fault.write;
  return `${start}:${verb}${subresource && `.${subresource}`}:${nth}:${key.replace(' ', '/')}`;
}

/** A write that is to be replayed need not have been in this check's clean runs. */
export function parseWritePlan(id: string, phases: readonly Phase[]): FaultPlan | undefined {
  const [, type, name, verb, subresource = '', nth, kind, key] = WRITE_PLAN.exec(id) ?? [];
  const phase = phases.findIndex((each) => each.name === name);
  const fault = { type, phase, write: { verb, subresource, nth: Number(nth), key: `${kind} ${key}` } } as Fault;
  return phase < 0 ? undefined : { id, type: fault.type, fault };
}

type Point = WritePoint & Pick<OperatorWrite, 'phase' | 'isPut'>;

/** The writes that most of the clean runs have made. */
function writePoints(model: Model, clean: readonly Run[]): Point[] {
  const points = clean.flatMap(({ writes }) => {
    const counts = new Map<string, number>();
    return writes.map(({ phase, verb, subresource, isPut, object }) => {
      const key = model.keyOf(object);
      const kind = `${phase} ${verb} ${subresource} ${key}`;
      const nth = (counts.get(kind) ?? 0) + 1;
      counts.set(kind, nth);
      return { phase, verb, subresource, isPut, key, nth, name: `${kind} ${nth}` };
    });
  });
  return [...groupBy(points, ({ name }) => name).values()].flatMap((alike) =>
    alike.length * 2 > clean.length ? (alike[0] ?? []) : [],
  );
}

/** Each with its rank: the lower, the likelier to find something that no earlier plan has. */
export function faultPlans(
  model: Model,
  clean: readonly Run[],
  phases: readonly Phase[],
  written: ReadonlySet<string>,
): [number, FaultPlan][] {
  const deletion = phases.findIndex(({ apply }) => !apply);
  const ranked: [number, Fault][] = [];
  const seen = new Map<string, number>();
  for (const { phase, isPut, ...write } of writePoints(model, clean).filter((point) => point.phase <= deletion)) {
    // The third StatefulSet is handled by the same code as the first.
    const kind = `${phase} ${write.verb} ${write.subresource} ${write.key.split(' ')[0]}`;
    const repeats = seen.get(kind) ?? 0;
    seen.set(kind, repeats + 1);
    ranked.push([repeats, { type: 'kill', phase, write }], [repeats + 0.5, { type: 'lost-reply', phase, write }]);
    ranked.push([repeats + 0.5, { type: 'error', phase, write }]);
    if (isPut) ranked.push([repeats + 1, { type: 'conflict', phase, write }]);
  }
  for (let phase = 0; phase <= deletion; phase++) {
    ranked.push([0, { type: 'down', phase, last: phase }]);
    if (phase + 1 !== deletion && phase + 1 < phases.length) ranked.push([0, { type: 'down', phase, last: phase + 1 }]);
    for (const resource of new Set(clean.flatMap(({ watched }) => [...watched])))
      if (written.has(`${phase} ${resource}`)) ranked.push([1, { type: 'lag', phase, resource }]);
  }
  if (clean.some(({ acceptsStale }) => acceptsStale)) {
    for (let phase = 1; phase <= deletion; phase++) ranked.push([0, { type: 'stale', phase, seen: phase - 1 }]);
    for (const seen of phases.length > deletion + 1 ? (['deleting', deletion - 1, deletion] as const) : [])
      ranked.push([0, { type: 'stale', phase: deletion + 1, seen }]);
  }
  return ranked.map(([rank, fault]) => [rank, { id: idOf(fault, phases), type: fault.type, fault }]);
}

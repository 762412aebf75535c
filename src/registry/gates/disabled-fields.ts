// Fields whose feature gates are off are accepted and then dropped, as upstream does.
import type { Release } from '../../api/release.ts';
import type { Shape, StructShape } from '../../api/shape.ts';
import { isObject, mapShared, own } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { type GateRule, without } from './rule.ts';
import { KIND_RULES, RULES } from './rules.ts';

type Struct = Record<string, unknown>;

/** The way through a struct to what is switched off. Fields that lead to nothing of the kind are not in it. */
interface Plan {
  rules: GateRule[];
  inner: { name: string; isMap: boolean; plan: Plan }[];
}

const elementOf = (shape: Shape): Shape =>
  shape.type === 'list' ? shape.items : shape.type === 'map' ? shape.values : shape;

const plannerOf = perObject(({ gates }: Release) => {
  const plans = new Map<StructShape, Plan | undefined>();
  const rulesIn = (table: typeof RULES, { id = '' }: StructShape): GateRule[] =>
    own(table, id)?.filter(({ gate }) => gates[gate] === false) ?? [];
  function planOf(shape: StructShape): Plan | undefined {
    if (plans.has(shape)) return plans.get(shape);
    // For a message that refers to itself.
    plans.set(shape, undefined);
    const rules = rulesIn(RULES, shape);
    const inner: Plan['inner'] = [];
    for (const { name, gate, shape: member } of shape.fields) {
      if (gate) rules.push({ gate, drop: (struct) => without(struct as Struct, name) });
      const element = elementOf(member);
      const plan = element.type === 'struct' && planOf(element);
      if (plan) inner.push({ name, isMap: member.type === 'map', plan });
    }
    const off = rules.filter(({ gate }) => !gates[gate]);
    if (off.length || inner.length) plans.set(shape, { rules: off, inner });
    return plans.get(shape);
  }
  return perObject((kind: StructShape): Plan => {
    const { rules = [], inner = [] } = planOf(kind) ?? {};
    return { rules: [...rulesIn(KIND_RULES, kind), ...rules], inner };
  });
});

/** Copies only the way to what it drops. A part that is shared with `old` can use nothing that `old` does not. */
function dropped(plan: Plan, value: unknown, old: unknown, mayDrop: (rule: GateRule) => boolean): unknown {
  if (value === old) return value;
  if (Array.isArray(value)) return mapShared(value, (item) => dropped(plan, item, undefined, mayDrop));
  if (!isObject(value)) return value;
  let struct: Struct = value;
  for (const rule of plan.rules) {
    const rest = rule.drop(struct) as Struct;
    if (rest !== struct && mayDrop(rule)) struct = rest;
  }
  for (const { name, isMap, plan: next } of plan.inner) {
    const member = struct[name];
    if (!member) continue;
    const rest = isMap
      ? droppedFromValues(next, member as Struct, mayDrop)
      : dropped(next, member, own(old as Struct | undefined, name), mayDrop);
    if (rest !== member) struct = { ...struct, [name]: rest };
  }
  return struct;
}

function droppedFromValues(plan: Plan, map: Struct, mayDrop: (rule: GateRule) => boolean): Struct {
  const values = Object.values(map);
  const rest = dropped(plan, values, undefined, mayDrop) as unknown[];
  return rest === values ? map : Object.fromEntries(Object.keys(map).map((key, index) => [key, rest[index]]));
}

/**
 * Takes from a draft what the release's gates do not allow, unless `old` already uses that gate. It modifies nothing
 * below the draft's top level.
 */
export function dropDisabledFields(release: Release, shape: StructShape, draft: object, old?: object): void {
  const plan = shape.unstructured ? undefined : plannerOf(release)(shape);
  if (!plan?.rules.length && !plan?.inner.length) return;
  const unused: Record<string, boolean> = {};
  const mayDrop = ({ gate, isKept }: GateRule): boolean => {
    if (isKept) return false;
    unused[gate] ??= dropped(plan, old, undefined, (each) => each.gate === gate) === old;
    return unused[gate];
  };
  const rest = dropped(plan, draft, old, mayDrop);
  if (rest !== draft) Object.assign(draft, rest);
}

import { hasMember, member, optionalMember, showKey } from './access.ts';
import type { Checked } from './checker.ts';
import { dispatch } from './dispatch.ts';
import { TYPE_NAMES } from './library/index.ts';
import { compileRegex } from './library/regex.ts';
import { CALL_COST_LIMIT, Meter } from './meter.ts';
import { attempt, type Frame, logical, loopStep, type Step } from './steps.ts';
import {
  ACCUMULATOR,
  type Call,
  type Entry,
  type Expr,
  type ListExpr,
  type Loop,
  type MapExpr,
  type Message,
  type Select,
} from './syntax/tree.ts';
import {
  BuiltMap,
  Failure,
  fail,
  isList,
  keyOf,
  NONE,
  noOverload,
  Optional,
  typeNameOf,
  typeValue,
  type Value,
} from './values.ts';

const CONVERSIONS = ['bool', 'bytes', 'double', 'duration', 'dyn', 'int', 'string', 'timestamp', 'type', 'uint'];
const TAKES_PATTERN = ['matches', 'find', 'findAll'];
const PATH_CALLS = ['_[_]', '_[?_]', '_?_:_'];

const isPath = (expr: Expr): boolean =>
  expr.kind === 'name' || expr.kind === 'select' || (expr.kind === 'call' && PATH_CALLS.includes(expr.name));

const charging =
  (cost: number, step: Step): Step =>
  (frame) => {
    frame.meter.charge(cost);
    return step(frame);
  };

/** A step of a path, which is free if it finds nothing. */
function reading(holder: Step, key: Step, optional: boolean): Step {
  const read = optional ? optionalMember : member;
  return (frame) => {
    const value = read(holder(frame), key(frame));
    if (value === NONE) frame.meter.work(1);
    else frame.meter.charge(1);
    return value;
  };
}

/**
 * Turns a checked tree into closures. Costs follow upstream's: whatever is made of constants alone is free, and a path
 * such as `a.b[c]` costs 1 for each step and 1 for its start, unless it is an index or a branch of a conditional.
 */
class Planner {
  readonly #locals: string[] = [];
  readonly #constants = new Map<Step, Value>();

  constructor(readonly checked: Checked) {}

  plan(expr: Expr, startCost = 1): Step {
    const global = this.checked.globals.get(expr);
    if (global !== undefined) return this.#global(global, startCost);
    switch (expr.kind) {
      case 'literal':
        return this.#constant(expr.value);
      case 'name':
        return this.#local(this.#locals.lastIndexOf(expr.name), startCost);
      case 'select':
        return this.#select(expr, startCost);
      case 'call':
        return this.#call(expr, startCost);
      case 'list':
        return this.#list(expr);
      case 'map':
        return this.#map(expr);
      case 'loop':
        return this.#loop(expr);
      case 'message':
        return this.#message(expr);
    }
  }

  #constant(value: Value): Step {
    const step: Step = () => value;
    this.#constants.set(step, value);
    return step;
  }

  /** Works `step` out now if all its inputs are constants. */
  #folded(inputs: readonly Step[], step: Step): Step {
    if (!inputs.every((input) => this.#constants.has(input))) return step;
    return this.#constant(step({ meter: new Meter(CALL_COST_LIMIT), locals: [], variable: () => undefined }));
  }

  #global(name: string, cost: number): Step {
    if (TYPE_NAMES.has(name)) return this.#constant(typeValue(name));
    if (this.checked.extension?.typeNamed(name)) fail(`reference to undefined type: ${name}`);
    return (frame) => {
      frame.meter.charge(cost);
      const value = frame.variable(name);
      return value === undefined ? fail(`no such attribute(s): ${name}`) : value;
    };
  }

  #local(slot: number, cost: number): Step {
    return (frame) => {
      frame.meter.charge(cost);
      const value = frame.locals[slot] as Value | Failure;
      if (value instanceof Failure) throw value;
      return value;
    };
  }

  #holder(expr: Expr, startCost: number): Step {
    return isPath(expr) ? this.plan(expr, startCost) : charging(startCost, this.plan(expr));
  }

  #select({ operand, field, mode }: Select, startCost: number): Step {
    const holder = this.#holder(operand, startCost);
    if (mode === 'test') return (frame) => hasMember(holder(frame), field);
    return reading(holder, () => field, mode === 'optional');
  }

  #call(expr: Call, startCost: number): Step {
    const { name } = expr;
    const { args = [], overloads = [] } = this.checked.calls.get(expr) ?? {};
    const [first, second, third] = args as [Expr, Expr, Expr];
    if (name === '_[_]' || name === '_[?_]') {
      return reading(this.#holder(first, startCost), this.plan(second, 0), name === '_[?_]');
    }
    if (name === '_?_:_') {
      const condition = this.plan(first);
      const whenTrue = this.plan(second, 0);
      const whenFalse = this.plan(third, 0);
      return (frame) => {
        const chosen = condition(frame);
        return typeof chosen === 'boolean' ? (chosen ? whenTrue : whenFalse)(frame) : noOverload();
      };
    }
    const steps = args.map((arg) => this.plan(arg));
    const [left, right] = steps as [Step, Step];
    if (name === '_&&_' || name === '_||_') return logical(name === '_||_', left, right);
    if (name === '@not_strictly_false') return charging(1, (frame) => attempt(left, frame) !== false);
    if (name === 'or' || name === 'orValue') {
      return (frame) => {
        const optional = left(frame);
        if (!(optional instanceof Optional)) return noOverload();
        if (optional.value === undefined) return right(frame);
        return name === 'or' ? optional : optional.value;
      };
    }
    if (name === '_+_' && first.kind === 'name' && first.name === ACCUMULATOR && second.kind === 'list') {
      return charging(1, (frame) => {
        const list = left(frame) as Value[];
        list.push(...(right(frame) as Value[]));
        return list;
      });
    }
    const fixed = this.#constants.get(right);
    if (name === '@in' && isList(fixed) && fixed.every((item) => typeof item !== 'object')) {
      const members = new Set(fixed.map(keyOf));
      return (frame) => {
        const value = left(frame);
        return (typeof value !== 'object' || typeNameOf(value) === 'uint') && members.has(keyOf(value));
      };
    }
    if (TAKES_PATTERN.includes(name) && typeof fixed === 'string') {
      const regex = compileRegex(fixed);
      if (typeof regex === 'string') fail(regex);
    }
    const call = charging(1, (frame) =>
      dispatch(
        overloads,
        steps.map((step) => step(frame)),
        frame.meter,
      ),
    );
    return CONVERSIONS.includes(name) && !expr.target ? this.#folded(steps, call) : call;
  }

  /** Gives undefined for an optional entry that is absent. */
  #entry({ value, optional }: Entry, inputs: Step[]): (frame: Frame) => Value | undefined {
    const step = this.plan(value);
    inputs.push(step);
    if (!optional) return step;
    return (frame) => {
      const held = step(frame) ?? NONE;
      if (held instanceof Optional) return held.value;
      return fail(`cannot initialize optional list element from non-optional value ${showKey(held)}`);
    };
  }

  #list({ entries }: ListExpr): Step {
    const inputs: Step[] = [];
    const items = entries.map((entry) => this.#entry(entry, inputs));
    const build: Step = (frame) => {
      frame.meter.work(items.length);
      return items.map((item) => item(frame)).filter((item) => item !== undefined);
    };
    return this.#folded(inputs, charging(10, build));
  }

  #map({ entries }: MapExpr): Step {
    const inputs = entries.map(({ key }) => this.plan(key));
    const pairs = entries.map((entry, index) => [inputs[index] as Step, this.#entry(entry, inputs)] as const);
    const build: Step = (frame) => {
      frame.meter.work(pairs.length * 8);
      const map = new BuiltMap();
      for (const [readKey, readValue] of pairs) {
        const key = readKey(frame);
        const value = readValue(frame);
        if (value !== undefined) map.set(key, value);
      }
      return map;
    };
    return this.#folded(inputs, charging(30, build));
  }

  #message(expr: Message): Step {
    const { name } = this.checked.typeOf(expr);
    const { construct } = this.checked.extension ?? fail(`unknown type: ${name}`);
    const entries = expr.entries.map((entry) => [entry.field, this.#entry(entry, [])] as const);
    return charging(40, (frame) => {
      frame.meter.work(entries.length * 8);
      const fields = new Map<string, Value>();
      for (const [field, read] of entries) {
        const value = read(frame);
        if (value === undefined) fields.delete(field);
        else fields.set(field, value);
      }
      return construct(name, fields);
    });
  }

  #loop(loop: Loop): Step {
    const range = this.plan(loop.range);
    // A list or map is collected in place, so each run needs its own.
    const fresh: Partial<Record<Expr['kind'], Step>> = { list: () => [], map: () => new BuiltMap() };
    const initial = (loop.accumulator === ACCUMULATOR && fresh[loop.initial.kind]) || this.plan(loop.initial);
    const slot = this.#locals.push(loop.accumulator) - 1;
    this.#locals.push(...loop.variables);
    const condition = this.plan(loop.condition);
    const step = this.plan(loop.step);
    this.#locals.length = slot + 1;
    const result = this.plan(loop.result);
    this.#locals.pop();
    return loopStep({ range, initial, condition, step, result }, slot, loop.variables.length > 1);
  }
}

/** Throws a Failure if a part that is constant cannot be worked out. */
export const plan = (checked: Checked): Step => new Planner(checked).plan(checked.root);

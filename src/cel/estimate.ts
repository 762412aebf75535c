import type { Checked } from './checker.ts';
import { type Extent, type Operand, UNBOUNDED } from './overload.ts';
import { RESERVED } from './syntax/parser.ts';
import type { Call, Expr, Loop, Select } from './syntax/tree.ts';
import { DURATION, heldBy, TIMESTAMP, type Type } from './types.ts';
import { sizeOf } from './values.ts';

/** What is known about an expression before it runs. */
interface Facts {
  /** The most that it can cost. */
  cost: number;
  extent?: Extent;
  /** For lists and maps that the expression builds: the extents of their keys and values. */
  contents?: [key: Extent, value: Extent];
  /** Where in the schema its value comes from: null if that was lost on the way, absent if it never came from there. */
  origin?: Type | null;
}

const UNKNOWN: Extent = { min: 0, max: UNBOUNDED };
const SCALARS = ['bool', 'int', 'uint', 'double', DURATION.name, TIMESTAMP.name];

const exactly = (size: number): Extent => ({ min: size, max: size });
const either = (a: Extent, b: Extent): Extent => ({ min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) });
const total = (parts: readonly Facts[]): number => parts.reduce((sum, { cost }) => sum + cost, 0);
const anyOf = (parts: readonly Facts[]): Extent =>
  parts.reduce((all, { extent = UNKNOWN }) => either(all, extent), { min: UNBOUNDED, max: 0 });

function merged({ contents: a }: Facts, { contents: b }: Facts): Facts['contents'] {
  return a && b && [either(a[0], b[0]), either(a[1], b[1])];
}

const itemOf = (type: Type): Type | undefined => type.params.at(-1);
const keyOf = (type: Type): Type | undefined => (type.name === 'map' ? type.params[0] : undefined);

class Estimator {
  readonly #locals: [string, Facts][] = [];

  constructor(
    readonly checked: Checked,
    readonly schema: Type,
  ) {}

  facts(expr: Expr): Facts {
    const facts = this.#derive(expr);
    const type = this.checked.typeOf(expr);
    facts.cost = Math.min(facts.cost, UNBOUNDED);
    const declared = facts.origin ? { min: 0, max: facts.origin.maxSize ?? 0 } : undefined;
    const scalar = SCALARS.includes((heldBy(type) ?? type).name) ? exactly(1) : undefined;
    facts.extent = expr.kind === 'name' ? (declared ?? scalar ?? facts.extent) : (facts.extent ?? declared ?? scalar);
    return facts;
  }

  /** Upstream takes the first step of any path for the schema's root, even if it starts from a computed value. */
  #follow({ origin }: Facts, step: (type: Type) => Type | undefined): Type | null {
    return origin === undefined ? this.schema : ((origin && step(origin)) ?? null);
  }

  #derive(expr: Expr): Facts {
    if (this.checked.globals.has(expr)) return { cost: 1, origin: this.schema };
    switch (expr.kind) {
      case 'literal':
        return { cost: 0, extent: exactly(sizeOf(expr.value)) };
      case 'name':
        return { ...this.#locals.findLast(([name]) => name === expr.name)?.[1], cost: 1 };
      case 'select':
        return this.#select(expr);
      case 'list': {
        const items = expr.entries.map(({ value }) => this.facts(value));
        return { cost: 10 + total(items), extent: exactly(items.length), contents: [exactly(1), anyOf(items)] };
      }
      case 'map': {
        const keys = expr.entries.map(({ key }) => this.facts(key));
        const values = expr.entries.map(({ value }) => this.facts(value));
        const cost = 30 + total(keys) + total(values);
        return { cost, extent: exactly(keys.length), contents: [anyOf(keys), anyOf(values)] };
      }
      case 'call':
        return this.#call(expr);
      case 'loop':
        return this.#loop(expr);
      default:
        return { cost: 0 };
    }
  }

  #select({ operand, field, mode }: Select): Facts {
    const holder = this.facts(operand);
    if (mode !== 'value') return { cost: holder.cost + (mode === 'test' ? 0 : 1) };
    const type = this.checked.typeOf(operand);
    const cost = holder.cost + (type.field || type.name === 'map' ? 1 : 0);
    // Upstream finds no size for a reserved word that is written unescaped.
    return {
      cost,
      origin: this.#follow(holder, (declared) => (RESERVED.includes(field) ? undefined : declared.field?.(field))),
    };
  }

  #operand(expr: Expr, { extent, origin }: Facts): Operand {
    const item = origin && itemOf(origin);
    return {
      ...(extent ?? UNKNOWN),
      type: this.checked.typeOf(expr),

      maxItem: item ? (item.maxSize ?? 0) : UNBOUNDED,
      literal: expr.kind === 'literal' ? expr.value : undefined,
    };
  }

  #call(expr: Call): Facts {
    const { args = [], overloads = [] } = this.checked.calls.get(expr) ?? {};
    const parts = args.map((arg) => this.facts(arg));
    const [first, second, third] = parts as [Facts, Facts, Facts];
    if (expr.name === '_&&_' || expr.name === '_||_') return { cost: total(parts) };
    if (expr.name === 'dyn') return { cost: first.cost + 1, extent: first.extent, contents: first.contents };
    if (expr.name === '_?_:_') {
      const cost = first.cost + Math.max(second.cost, third.cost);
      return { cost, extent: anyOf([second, third]), contents: merged(second, third) };
    }
    if (expr.name === '_[_]' && overloads.some(({ params }) => !heldBy(params[0] as Type))) {
      return { cost: total(parts) + 1, extent: first.contents?.[1], origin: this.#follow(first, itemOf) };
    }
    const operands = args.map((arg, index) => this.#operand(arg, parts[index] as Facts));
    let extent: Extent | undefined;
    let dearest = 0;
    for (const overload of overloads) {
      const estimate = overload.estimate?.(...operands) ?? 1;
      const [cost, result] = typeof estimate === 'number' ? [estimate] : estimate;
      dearest = Math.max(dearest, cost);
      if (result) extent = either(extent ?? result, { min: result.min, max: Math.min(result.max, UNBOUNDED) });
    }
    return { cost: total(parts) + dearest, extent, contents: expr.name === '_+_' ? merged(first, second) : undefined };
  }

  #loop(loop: Loop): Facts {
    const range = this.facts(loop.range);
    const initial = this.facts(loop.initial);
    const overList = this.checked.typeOf(loop.range).name === 'list';
    const key = {
      cost: 0,
      extent: range.contents?.[0],
      origin: this.#follow(range, overList ? () => undefined : keyOf),
    };
    const value = { cost: 0, extent: range.contents?.[1], origin: this.#follow(range, itemOf) };
    const variables = overList && loop.variables.length === 1 ? [value] : [key, value];
    const depth = this.#locals.push([loop.accumulator, initial]);
    for (const [index, name] of loop.variables.entries()) this.#locals.push([name, variables[index] as Facts]);
    const condition = this.facts(loop.condition);
    const step = this.facts(loop.step);
    this.#locals.length = depth;
    const result = this.facts(loop.result);
    this.#locals.pop();
    const count = range.extent ?? UNKNOWN;
    const cost = total([range, initial, result]) + count.max * (condition.cost + step.cost);
    if (loop.initial.kind === 'literal') return { cost, extent: initial.extent };
    const collects = loop.initial.kind === 'list' || loop.initial.kind === 'map';
    return collects ? { cost, extent: count, contents: step.contents } : { cost };
  }
}

/** The most that an expression can cost, by upstream's reckoning, if its variables are of type `schema`. */
export const estimateCost = (checked: Checked, schema: Type): number =>
  new Estimator(checked, schema).facts(checked.root).cost;

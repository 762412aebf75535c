import type { Value } from '../values.ts';

/** `at` is the offset in the source that problems point to. Trees are cached and shared, so they are never changed. */
export type Expr = Literal | Name | Select | Call | ListExpr | MapExpr | Message | Loop;

export interface Literal {
  kind: 'literal';
  at: number;
  value: Value;
}

export interface Name {
  kind: 'name';
  at: number;
  name: string;
}

export interface Select {
  kind: 'select';
  at: number;
  operand: Expr;
  field: string;
  /** `a.b`, `has(a.b)` or `a.?b`. */
  mode: 'value' | 'test' | 'optional';
}

/** Operators are calls too, under names such as `_+_`. */
export interface Call {
  kind: 'call';
  at: number;
  name: string;
  target?: Expr;
  args: Expr[];
}

export interface Entry {
  value: Expr;
  optional: boolean;
}

export interface ListExpr {
  kind: 'list';
  at: number;
  entries: Entry[];
}

export interface MapExpr {
  kind: 'map';
  at: number;
  entries: (Entry & { key: Expr })[];
}

/** `Name{field: value}` */
export interface Message {
  kind: 'message';
  at: number;
  name: string;
  entries: (Entry & { field: string; at: number })[];
}

/** What macros expand to. */
export interface Loop {
  kind: 'loop';
  at: number;
  range: Expr;
  /** The item or key; or the index or key, and then the value. */
  variables: string[];
  accumulator: string;
  initial: Expr;
  condition: Expr;
  step: Expr;
  result: Expr;
}

export const ACCUMULATOR = '@result';

/** The dotted name that a chain of selections spells, if it is nothing else. */
export function dottedName(expr: Expr): string | undefined {
  if (expr.kind === 'name') return expr.name;
  if (expr.kind !== 'select' || expr.mode !== 'value') return undefined;
  const prefix = dottedName(expr.operand);
  return prefix && `${prefix}.${expr.field}`;
}

export function childrenOf(expr: Expr): Expr[] {
  switch (expr.kind) {
    case 'select':
      return [expr.operand];
    case 'call':
      return expr.target ? [expr.target, ...expr.args] : expr.args;
    case 'list':
    case 'message':
      return expr.entries.map(({ value }) => value);
    case 'map':
      return expr.entries.flatMap(({ key, value }) => [key, value]);
    case 'loop':
      return [expr.range, expr.initial, expr.condition, expr.step, expr.result];
    default:
      return [];
  }
}

import { Inference, moreGeneral, TooComplex } from './inference.ts';
import { overloadsOf, TYPE_NAMES } from './library/index.ts';
import type { Overload } from './overload.ts';
import type { Problem } from './syntax/problems.ts';
import { type Call, dottedName, type Entry, type Expr, type Loop, type Message, type Select } from './syntax/tree.ts';
import {
  BOOL,
  DYN,
  ERROR,
  formatType,
  heldBy,
  INT,
  isOpen,
  listOf,
  mapOf,
  named,
  optionalOf,
  sameType,
  type Type,
} from './types.ts';
import { typeNameOf, type Value } from './values.ts';

/** The variables that an expression may use. */
export type Declarations = ReadonlyMap<string, Type>;

/** Types that can be constructed, and functions, which only some expressions have. */
export interface Extension {
  typeNamed(name: string): Type | undefined;
  construct(name: string, fields: ReadonlyMap<string, Value>): Value;
  overloadsOf(name: string): Overload[] | undefined;
}

export interface Checked {
  root: Expr;
  extension?: Extension;
  typeOf(expr: Expr): Type;
  /** The names, and chains of selections, that stand for a declared variable or a type. */
  globals: ReadonlyMap<Expr, string>;
  /** For each call, its arguments with any receiver first, and the overloads that they may fit. */
  calls: ReadonlyMap<Expr, { args: Expr[]; overloads: Overload[] }>;
}

class Checker {
  readonly problems: Problem[] = [];
  readonly types = new Map<Expr, Type>();
  readonly globals = new Map<Expr, string>();
  readonly calls = new Map<Expr, { args: Expr[]; overloads: Overload[] }>();
  readonly inference = new Inference();
  readonly #locals: [string, Type][] = [];

  constructor(
    readonly declarations: Declarations,
    readonly extension?: Extension,
  ) {}

  check(expr: Expr): Type {
    const type = this.#infer(expr);
    this.types.set(expr, type);
    return type;
  }

  #report({ at }: { at: number }, message: string): Type {
    this.problems.push({ at, message });
    return ERROR;
  }

  #undeclared(expr: Expr, name: string): Type {
    return this.#report(expr, `undeclared reference to '${name}' (in container '')`);
  }

  #expect(expr: Expr, actual: Type, wanted: Type): boolean {
    if (this.inference.fits([wanted], [actual])) return true;
    this.#report(expr, `expected type '${formatType(wanted)}' but found '${formatType(actual)}'`);
    return false;
  }

  #global(expr: Expr, written: string): Type | undefined {
    const name = written.replace(/^\./, '');
    const added = this.extension?.typeNamed(name);
    const type = this.declarations.get(name) ?? TYPE_NAMES.get(name) ?? (added && named('type', added));
    if (type) this.globals.set(expr, name);
    return type;
  }

  #infer(expr: Expr): Type {
    switch (expr.kind) {
      case 'literal':
        return named(typeNameOf(expr.value));
      case 'name': {
        const local = this.#locals.findLast(([name]) => name === expr.name)?.[1];
        return local ?? this.#global(expr, expr.name) ?? this.#undeclared(expr, expr.name);
      }
      case 'select':
        return this.#global(expr, dottedName(expr) ?? '') ?? this.#select(expr);
      case 'call':
        return this.#call(expr);
      case 'list':
        return listOf(this.#common(expr.entries));
      case 'map':
        return mapOf(
          this.#common(expr.entries.map(({ key }) => ({ value: key, optional: false }))),
          this.#common(expr.entries),
        );
      case 'message':
        return this.#message(expr);
      case 'loop':
        return this.#loop(expr);
    }
  }

  #entry({ value, optional }: Entry): Type {
    const type = this.check(value);
    if (optional && !heldBy(type) && !isOpen(type)) this.#expect(value, type, optionalOf(type));
    return (optional && heldBy(type)) || type;
  }

  #message(expr: Message): Type {
    const type = this.extension?.typeNamed(expr.name.replace(/^\./, ''));
    if (!type) return this.#undeclared(expr, expr.name);
    for (const entry of expr.entries) {
      const given = this.#entry(entry);
      const wanted = type.field?.(entry.field) ?? DYN;
      if (this.inference.fits([wanted], [given])) continue;
      const types = `is '${formatType(wanted)}' but provided type is '${formatType(given)}'`;
      this.#report(entry, `expected type of field '${entry.field}' ${types}`);
    }
    return type;
  }

  #common(entries: readonly Entry[]): Type {
    let common: Type | undefined;
    for (const entry of entries) {
      const type = this.#entry(entry);
      if (!common) common = type;
      else common = this.inference.fits([common], [type]) ? moreGeneral(common, type) : DYN;
    }
    return common ?? this.inference.fresh();
  }

  #select(expr: Select): Type {
    const operand = this.inference.resolve(this.check(expr.operand));
    const holder = heldBy(operand) ?? operand;
    let type = DYN;
    if (holder.name === 'map') type = holder.params[1] ?? DYN;
    else if (holder.field) type = holder.field(expr.field) ?? this.#report(expr, `undefined field '${expr.field}'`);
    else if (holder.variable) this.inference.fits([DYN], [holder]);
    // Upstream declares these as structs, and then cannot find their fields.
    else if (holder.name.startsWith('kubernetes.'))
      this.#report(expr, `unexpected failed resolution of '${holder.name}'`);
    else if (!isOpen(holder)) this.#report(expr, `type '${formatType(holder)}' does not support field selection`);
    if (expr.mode === 'test') return BOOL;
    return expr.mode === 'optional' || holder !== operand ? optionalOf(type) : type;
  }

  #overloadsOf(name: string): Overload[] | undefined {
    return overloadsOf(name) ?? this.extension?.overloadsOf(name);
  }

  #call(expr: Call): Type {
    const types = expr.args.map((arg) => this.check(arg));
    const prefix = expr.target && dottedName(expr.target);
    const qualified = prefix && this.#overloadsOf(`${prefix}.${expr.name}`) && `${prefix}.${expr.name}`;
    const receiver = qualified ? undefined : expr.target;
    if (receiver) types.unshift(this.check(receiver));
    const name = qualified || expr.name.replace(/^\./, '');
    const declared = this.#overloadsOf(name);
    if (!declared) return this.#undeclared(expr, expr.name);
    const args = receiver ? [receiver, ...expr.args] : expr.args;
    if (name === '_&&_' || name === '_||_') {
      this.calls.set(expr, { args, overloads: declared });
      const fitting = args.filter((arg, index) => this.#expect(arg, types[index] as Type, BOOL));
      return fitting.length === args.length ? BOOL : ERROR;
    }

    let result: Type | undefined;
    const overloads = declared.filter((overload) => {
      if (overload.method !== Boolean(receiver)) return false;
      const signature = [overload.result, ...overload.params];
      const [returned = DYN, ...params] = overload.generic ? this.inference.instantiate(signature) : signature;
      if (!this.inference.fits(types, params)) return false;
      const type = this.inference.resolve(returned);
      result = !result || sameType(result, type) ? type : DYN;
      return true;
    });
    this.calls.set(expr, { args, overloads });
    if (result) return result;
    const shown = types.map((type) => formatType(this.inference.resolve(type, true)));
    const applied = `${receiver ? `${shown.shift()}.` : ''}(${shown.join(', ')})`;
    return this.#report(expr, `found no matching overload for '${name}' applied to '${applied}'`);
  }

  #rangeVariables({ range, variables }: Loop, type: Type): readonly Type[] {
    if (type.name === 'map') return type.params;
    if (type.name === 'list') return variables.length > 1 ? [INT, ...type.params] : type.params;
    if (isOpen(type) || type.variable) {
      this.inference.fits([DYN], [type]);
      return [DYN, DYN];
    }
    const shown = formatType(type);
    this.#report(
      range,
      `expression of type '${shown}' cannot be range of a comprehension (must be list, map, or dynamic)`,
    );
    return [];
  }

  #loop(loop: Loop): Type {
    const range = this.check(loop.range);
    const total = this.check(loop.initial);
    const types = this.#rangeVariables(loop, this.inference.resolve(range));
    const depth = this.#locals.push([loop.accumulator, total]);
    for (const [index, name] of loop.variables.entries()) this.#locals.push([name, types[index] ?? ERROR]);
    this.#expect(loop.condition, this.check(loop.condition), BOOL);
    this.#expect(loop.step, this.check(loop.step), total);
    this.#locals.length = depth;
    const result = this.check(loop.result);
    this.#locals.pop();
    return this.inference.resolve(result);
  }
}

export function check(root: Expr, declarations: Declarations, extension?: Extension): Checked | Problem[] {
  const checker = new Checker(declarations, extension);
  const { problems, types, globals, calls, inference } = checker;
  try {
    checker.check(root);
    for (const [expr, type] of types) types.set(expr, inference.resolve(type, true));
  } catch (error) {
    if (!(error instanceof TooComplex)) throw error;
    return [{ at: -1, message: 'the types of the expression are too complex' }];
  }
  return problems.length ? problems : { root, extension, typeOf: (expr) => types.get(expr) ?? DYN, globals, calls };
}

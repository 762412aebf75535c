import { DYN, isOpen, sameType, type Type } from './types.ts';

const NEVER_NULL = ['bool', 'int', 'uint', 'double', 'string', 'bytes', 'list', 'map', 'type'];
/** Inference can double a type at each step of an expression. */
const MAX_STEPS = 2_000_000;

export class TooComplex extends Error {}

function isAsGeneral(a: Type, b: Type): boolean {
  if (a.name === DYN.name || a.variable) return true;
  if (a.name !== b.name) return false;
  return a.name === 'type' || a.params.every((param, index) => isAsGeneral(param, b.params[index] ?? DYN));
}

export const moreGeneral = (a: Type, b: Type): Type => (isAsGeneral(a, b) ? a : b);

/** What has been learnt about the type variables of one expression. */
export class Inference {
  readonly #bindings = new Map<string, Type>();
  #undo: [string, Type | undefined][] = [];
  #variables = 0;
  #steps = 0;

  fresh(): Type {
    return { name: `_var${this.#variables++}`, params: [], variable: true };
  }

  /** A signature's types with variables of their own. */
  instantiate(types: readonly Type[]): Type[] {
    const renamed: Record<string, Type> = {};
    const rename = (type: Type): Type => {
      if (!type.variable) return type.params.length ? { ...type, params: type.params.map(rename) } : type;
      const variable = renamed[type.name] ?? this.fresh();
      renamed[type.name] = variable;
      return variable;
    };
    return types.map(rename);
  }

  /** Whether each of `actual` fits its place in `wanted`. Nothing is learnt unless all do. */
  fits(actual: readonly Type[], wanted: readonly Type[]): boolean {
    this.#undo = [];
    if (this.#unifyAll(actual, wanted)) return true;
    for (const [name, type] of this.#undo.reverse()) {
      if (type) this.#bindings.set(name, type);
      else this.#bindings.delete(name);
    }
    return false;
  }

  /** Fills in what is known. With `finally`, a variable that is still unknown becomes `dyn`. */
  resolve(type: Type, final = false): Type {
    if (++this.#steps > MAX_STEPS) throw new TooComplex();
    if (!type.variable) {
      return type.params.length ? { ...type, params: type.params.map((param) => this.resolve(param, final)) } : type;
    }
    const bound = this.#bindings.get(type.name);
    if (bound) return this.resolve(bound, final);
    return final ? DYN : type;
  }

  #unifyAll(left: readonly Type[], right: readonly Type[]): boolean {
    return left.length === right.length && left.every((type, index) => this.#unify(type, right[index] as Type));
  }

  #unify(a: Type, b: Type): boolean {
    if (++this.#steps > MAX_STEPS) throw new TooComplex();
    if (b.variable) {
      if (this.#bind(b, a)) return true;
      if (this.#bindings.has(b.name)) return false;
    }
    if (a.variable) return this.#bind(a, b);
    if (isOpen(a) || isOpen(b)) return true;
    if (a.name === 'null_type') return !NEVER_NULL.includes(b.name);
    if (b.name === 'null_type') return !NEVER_NULL.includes(a.name);
    return a.name === b.name && (a.name === 'type' || this.#unifyAll(a.params, b.params));
  }

  #bind(variable: Type, type: Type): boolean {
    const bound = this.#bindings.get(variable.name);
    if (sameType(variable, type) || (bound && sameType(bound, type))) return true;
    if (bound && !this.#unify(type, bound)) return false;
    const widened = bound ? moreGeneral(type, bound) : type;
    if (this.#mentions(widened, variable)) return Boolean(bound);
    this.#undo.push([variable.name, bound]);
    this.#bindings.set(variable.name, widened);
    return true;
  }

  #mentions(type: Type, variable: Type): boolean {
    if (++this.#steps > MAX_STEPS) throw new TooComplex();
    if (type.name === variable.name) return true;
    const bound = type.variable && this.#bindings.get(type.name);
    return bound ? this.#mentions(bound, variable) : type.params.some((param) => this.#mentions(param, variable));
  }
}

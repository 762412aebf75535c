import type { Value } from '../values.ts';
import type { Problem } from './problems.ts';
import { ACCUMULATOR, type Call, dottedName, type Expr, type Loop, type Name } from './tree.ts';

/** Makes the nodes of an expansion, all of which point at the macro's call. */
function builder(at: number) {
  return {
    literal: (value: Value): Expr => ({ kind: 'literal', at, value }),
    call: (name: string, ...args: Expr[]): Expr => ({ kind: 'call', at, name, args }),
    method: (target: Expr, name: string): Expr => ({ kind: 'call', at, name, target, args: [] }),
    list: (...items: Expr[]): Expr => ({
      kind: 'list',
      at,
      entries: items.map((value) => ({ value, optional: false })),
    }),
    map: (): Expr => ({ kind: 'map', at, entries: [] }),
    name: (name: string): Expr => ({ kind: 'name', at, name }),
    total: (): Expr => ({ kind: 'name', at, name: ACCUMULATOR }),
  };
}

type Builder = ReturnType<typeof builder>;
type Fold = Pick<Loop, 'initial' | 'step'> & Partial<Pick<Loop, 'condition' | 'result'>>;
/** `filter` is the optional argument before the body, and `key` the first variable. */
type Folder = (make: Builder, body: Expr, filter: Expr | undefined, key: string) => Fold;

const onlyIf = ({ call, total }: Builder, filter: Expr | undefined, step: Expr): Expr =>
  filter ? call('_?_:_', filter, step, total()) : step;

const all: Folder = ({ literal, call, total }, body) => ({
  initial: literal(true),
  condition: call('@not_strictly_false', total()),
  step: call('_&&_', total(), body),
});

const exists: Folder = ({ literal, call, total }, body) => ({
  initial: literal(false),
  condition: call('@not_strictly_false', call('!_', total())),
  step: call('_||_', total(), body),
});

const existsOne: Folder = (make, body) => ({
  initial: make.literal(0n),
  step: onlyIf(make, body, make.call('_+_', make.total(), make.literal(1n))),
  result: make.call('_==_', make.total(), make.literal(1n)),
});

const toList: Folder = (make, body, filter) => ({
  initial: make.list(),
  step: onlyIf(make, filter, make.call('_+_', make.total(), make.list(body))),
});

const toMap: Folder = (make, body, filter, key) => ({
  initial: make.map(),
  step: onlyIf(make, filter, make.call('cel.@mapInsert', make.total(), make.name(key), body)),
});

const toEntries: Folder = (make, body, filter) => ({
  initial: make.map(),
  step: onlyIf(make, filter, make.call('cel.@mapInsert', make.total(), body)),
});

/** By name and number of arguments: how many of those are variables, and the expansion. */
const FOLDS: Record<string, [variables: number, Folder]> = {
  'all/2': [1, all],
  'all/3': [2, all],
  'exists/2': [1, exists],
  'exists/3': [2, exists],
  'exists_one/2': [1, existsOne],
  'exists_one/3': [2, existsOne],
  'existsOne/3': [2, existsOne],
  'map/2': [1, toList],
  'map/3': [1, toList],
  'filter/2': [1, (make, body, _, key) => toList(make, make.name(key), body, key)],
  'transformList/3': [2, toList],
  'transformList/4': [2, toList],
  'transformMap/3': [2, toMap],
  'transformMap/4': [2, toMap],
  'transformMapEntry/3': [2, toEntries],
  'transformMapEntry/4': [2, toEntries],
};

function expandFold({ at, name, args }: Call, range: Expr, [count, folder]: [number, Folder]): Expr | Problem {
  const variables: string[] = [];
  for (const arg of args.slice(0, count)) {
    if (arg.kind !== 'name') {
      const lists = name === 'map' || name === 'filter';
      return { at: arg.at, message: lists ? 'argument is not an identifier' : 'argument must be a simple name' };
    }
    if (variables.includes(arg.name)) return { at: arg.at, message: `duplicate variable name: ${arg.name}` };
    if (arg.name === '__result__') return { at: arg.at, message: 'iteration variable overwrites accumulator variable' };
    variables.push(arg.name);
  }
  const make = builder(at);
  const fold = folder(make, args.at(-1) as Expr, args.slice(count, -1)[0], variables[0] ?? '');
  const defaults = { condition: make.literal(true), result: make.total() };
  return { kind: 'loop', at, range, variables, accumulator: ACCUMULATOR, ...defaults, ...fold };
}

/** A loop that never runs gives its accumulator a name and a value for the length of `result`. */
function bind(at: number, variable: Name, initial: Expr, result: Expr): Loop {
  const { list, literal } = builder(at);
  const never = { range: list(), variables: ['#unused'], condition: literal(false), step: variable };
  return { kind: 'loop', at, ...never, accumulator: variable.name, initial, result };
}

function expandOptionalMap({ at, name, args }: Call, target: Expr): Expr | Problem {
  const [variable, result] = args as [Expr, Expr];
  if (variable.kind !== 'name') {
    return { at: variable.at, message: `${name}() variable name must be a simple identifier` };
  }
  const { call, method } = builder(at);
  const bound = bind(at, variable, method(target, 'value'), result);
  const present = name === 'optMap' ? call('optional.of', bound) : bound;
  return call('_?_:_', method(target, 'hasValue'), present, call('optional.none'));
}

function expandBinding({ at, args }: Call): Expr | Problem {
  const [variable, initial, result] = args as [Expr, Expr, Expr];
  if (variable.kind === 'name') return bind(at, variable, initial, result);
  return { at: variable.at, message: 'cel.bind() variable names must be simple identifiers' };
}

/** Syntax that only some environments have. */
export interface Dialect {
  /** `cel.bind(name, value, result)` */
  bindings?: boolean;
}

/** What a call stands for, which is itself unless it is a macro. */
export function expandMacro(call: Call, { bindings }: Dialect): Expr | Problem {
  const { at, name, target, args } = call;
  const [first] = args;
  if (!target) {
    if (name !== 'has' || !first || args.length > 1) return call;
    if (first.kind === 'select' && first.mode !== 'optional') return { ...first, at, mode: 'test' };
    return { at: first.at, message: 'invalid argument to has() macro' };
  }
  if (args.length === 2 && (name === 'optMap' || name === 'optFlatMap')) return expandOptionalMap(call, target);
  if (bindings && name === 'bind' && args.length === 3 && dottedName(target) === 'cel') return expandBinding(call);
  const fold = FOLDS[`${name}/${args.length}`];
  return fold ? expandFold(call, target, fold) : call;
}

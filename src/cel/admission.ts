// The entry point for the expressions of admission policies and of webhooks' match conditions.
import { aggregate, quote } from '../api/go-format.ts';
import type { User } from '../api/object.ts';
import type { ReleaseData } from '../api/release.ts';
import { namespaceType, requestType } from './admission-types.ts';
import { fromJson } from './json-values.ts';
import { AUTHORIZER, type Authorize, type Question, RESOURCE_CHECK } from './library/authorization.ts';
import { type Budget, CostExceeded, REQUEST_COST_LIMIT } from './meter.ts';
import { PATCH_TYPES } from './patch-types.ts';
import { compile, type Outcome, type Program } from './program.ts';
import { DYN, formatType, named, type Type } from './types.ts';
import { fail, Mapping, Opaque, type Value } from './values.ts';

export { usableMessage } from './messages.ts';
export type { Authorize, Outcome };

const CONDITIONS_COST_LIMIT = 2_500_000;
export const OUT_OF_BUDGET =
  'validation failed due to running out of cost budget, no further validation rules will be run';

/** What an expression is for, and the types that it may have. */
const RESULTS = {
  condition: ['bool'],
  message: ['string'],
  annotation: ['string', 'null_type'],
  variable: undefined,
  applyConfiguration: ['Object'],
  jsonPatch: ['list(JSONPatch)'],
};

export interface Expression {
  source: string;
  /** A program, or why the source is not one. */
  program: Program | string;
  /** Upstream takes the reason for a fault of its own. */
  internal?: boolean;
}

/** A variable keeps its type only as far as that is made of plain data. */
function plainType(type: Type): Type {
  if (type.name === 'list' || type.name === 'map') return named(type.name, ...type.params.map(plainType));
  return /^(?:bool|bytes|double|u?int|string|null_type|google\..*)$/.test(type.name) ? type : DYN;
}

export interface ScopeOptions {
  params?: boolean;
  /** With these it is for a policy's type check, and its expressions are not to be run. */
  types?: { object: Type; params?: Type };
  /** With this its expressions are being admitted, and may use only what that release allows. */
  release?: ReleaseData;
}

/** The declarations that the expressions of one policy or webhook share. */
export class Scope {
  readonly variables = new Map<string, Expression>();
  readonly #declarations = new Map<string, Type>([
    ['object', DYN],
    ['oldObject', DYN],
    ['request', requestType()],
    ['namespaceObject', namespaceType()],
  ]);

  readonly #isTyped: boolean;
  readonly #release?: ReleaseData;

  constructor({ params = false, types, release }: ScopeOptions = {}) {
    this.#release = release;
    this.#isTyped = !!types;
    if (params || types?.params) this.#declarations.set('params', types?.params ?? DYN);
    if (types) this.#declarations.set('object', types.object).set('oldObject', types.object);
  }

  #declarationsFor(purpose: keyof typeof RESULTS): Map<string, Type> {
    const declarations = new Map(this.#declarations);
    if (purpose === 'message') return declarations;
    declarations.set('authorizer', named(AUTHORIZER));
    // Upstream's type check does not know of it.
    return this.#isTyped ? declarations : declarations.set('authorizer.requestResource', named(RESOURCE_CHECK));
  }

  /** What the checker has against an expression, whatever its result is. */
  typeProblem(source: string): string | undefined {
    const program = compile(source, this.#declarationsFor('variable'));
    return typeof program === 'string' ? program : undefined;
  }

  compile(source: string, purpose: keyof typeof RESULTS): Expression {
    const extension = purpose === 'applyConfiguration' || purpose === 'jsonPatch' ? PATCH_TYPES : undefined;
    const program = compile(source, this.#declarationsFor(purpose), { release: this.#release, extension });
    if (typeof program === 'string') return { source, program: `compilation failed: ${program}` };
    const allowed = RESULTS[purpose];
    const type = formatType(program.type).replace(/^null$/, 'null_type');
    if (allowed && !allowed.includes(type)) {
      const wanted = allowed.length > 1 ? `one of [${allowed.join(' ')}]` : allowed[0];
      return { source, program: `must evaluate to ${wanted} but got ${type}` };
    }
    return program.flaw
      ? { source, program: `program instantiation failed: ${program.flaw}`, internal: true }
      : { source, program };
  }

  /** From here on `variables` is known, even if none is then defined. */
  declareVariables(): void {
    const field = (wanted: string): Type | undefined => {
      const program = this.variables.get(wanted)?.program;
      return typeof program === 'object' ? plainType(program.type) : program === undefined ? undefined : DYN;
    };
    this.#declarations.set('variables', { ...named('kubernetes.variables'), field });
  }

  /** Adds a variable, which the expressions compiled after it can use. */
  define(name: string, source: string): Expression {
    this.declareVariables();
    const expression = this.compile(source, 'variable');
    this.variables.set(name, expression);
    return expression;
  }
}

/** What expressions see of a request, as plain JSON. Whatever is absent is null to them. */
export interface Inputs {
  json: Partial<Record<'object' | 'oldObject' | 'params' | 'request' | 'namespaceObject', unknown>>;
  user: User;
  authorize: Authorize;
  /** The resource of the request. */
  subject: Partial<Question>;
}

/** The part of the inputs that is plain data. */
export type Facts = Omit<Inputs, 'authorize'>;

/** `variables`: each is evaluated once, when it is first read. */
class LazyVariables extends Mapping {
  readonly #outcomes = new Map<string, Outcome>();

  constructor(
    readonly expressions: ReadonlyMap<string, Expression>,
    readonly evaluate: (expression: Expression) => Outcome,
  ) {
    super();
  }

  get size(): number {
    return this.expressions.size;
  }

  keys(): string[] {
    return [...this.expressions.keys()];
  }

  get(key: Value): Value | undefined {
    const name = key as string;
    const expression = this.expressions.get(name);
    if (!expression) return undefined;
    if (!this.#outcomes.has(name)) {
      // Through `dyn`, a variable can reach itself.
      this.#outcomes.set(name, { error: 'it refers to itself' });
      this.#outcomes.set(name, this.evaluate(expression));
    }
    const { value, error } = this.#outcomes.get(name) as Outcome;
    return error === undefined ? value : fail(`composited variable ${quote(name)} fails to evaluate: ${error}`);
  }
}

/** How many variables may be waiting on one another. */
const MAX_NESTING = 100;

/** Evaluates expressions of one scope for one request, within one budget. */
export class Evaluation {
  readonly #budget: Budget;
  readonly #values = new Map<string, Value>();
  #nesting = 0;

  constructor(scope: Scope, { json, user, authorize, subject }: Inputs, budget = REQUEST_COST_LIMIT) {
    this.#budget = { remaining: budget };
    for (const [name, value] of Object.entries(json)) this.#values.set(name, fromJson(value));
    this.#values
      .set('authorizer', new Opaque(AUTHORIZER, { authorize, user, parts: {} }))
      .set('authorizer.requestResource', new Opaque(RESOURCE_CHECK, { authorize, user, parts: subject }))
      .set('variables', new LazyVariables(scope.variables, (expression) => this.#run(expression)));
  }

  get exhausted(): boolean {
    return this.#budget.remaining < 0;
  }

  #run({ program }: Expression): Outcome {
    if (typeof program === 'string') return { error: program };
    if (this.exhausted || this.#nesting >= MAX_NESTING) return { error: new CostExceeded().message };
    this.#nesting++;
    const outcome = program.run((name) => this.#values.get(name) ?? null, this.#budget);
    this.#nesting--;
    return outcome;
  }

  evaluate(expression: Expression): Outcome {
    const { source, program } = expression;
    if (typeof program === 'string') return { error: `compilation error: ${program}` };
    const { value, error } = this.#run(expression);
    return error === undefined ? { value } : { error: `expression '${source}' resulted in error: ${error}` };
  }
}

/** Whether all the match conditions hold or, if none is false but some fail, why. */
export function conditionsHold(scope: Scope, conditions: readonly Expression[], inputs: Inputs): boolean | string {
  const evaluation = new Evaluation(scope, inputs, CONDITIONS_COST_LIMIT);
  const outcomes = conditions.map((condition) => evaluation.evaluate(condition));
  if (evaluation.exhausted) return OUT_OF_BUDGET;
  if (outcomes.some(({ value }) => value === false)) return false;
  const errors = outcomes.flatMap(({ error }) => error ?? []);
  return errors.length ? aggregate(errors) : true;
}

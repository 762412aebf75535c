import type { ReleaseData } from '../api/release.ts';
import { exert } from '../base/effort.ts';
import { lazy } from '../base/lazy.ts';
import { RecentMap } from '../base/recent-map.ts';
import { unavailable } from './availability.ts';
import { type Checked, check, type Declarations, type Extension } from './checker.ts';
import { estimateCost } from './estimate.ts';
import { literalProblems } from './literals.ts';
import { type Budget, CALL_COST_LIMIT, CostExceeded, Meter } from './meter.ts';
import { plan } from './planner.ts';
import type { Step, Variables } from './steps.ts';
import type { Dialect } from './syntax/macros.ts';
import { parse } from './syntax/parser.ts';
import { describeProblems, type Problem } from './syntax/problems.ts';
import type { Expr } from './syntax/tree.ts';
import type { Type } from './types.ts';
import { Failure, type Value } from './values.ts';

/** Either a value or an error. */
export interface Outcome {
  value?: Value;
  error?: string;
  tooCostly?: boolean;
}

const MAX_CACHED = 4096;
const trees = new RecentMap<Expr | Problem[]>(1000);

/** An expression that has passed the checker. */
export class Program {
  readonly type: Type;
  readonly #checked: Checked;
  readonly #planned: () => Step | string;

  constructor(checked: Checked) {
    this.type = checked.typeOf(checked.root);
    this.#checked = checked;
    this.#planned = lazy(() => {
      try {
        return plan(checked);
      } catch (error) {
        if (error instanceof Failure || error instanceof CostExceeded) return error.message;
        throw error;
      }
    });
  }

  /** Why it can never run, such as a constant that does not convert. */
  get flaw(): string | undefined {
    const planned = this.#planned();
    return typeof planned === 'string' ? planned : undefined;
  }

  uses(variable: string): boolean {
    return [...this.#checked.globals.values()].includes(variable);
  }

  /** The most that it can cost if its variables are of type `schema`. */
  estimate(schema: Type): number {
    return estimateCost(this.#checked, schema);
  }

  /** Takes the cost from `budget`, and stops as soon as that or the limit for one call is passed. */
  run(variable: Variables, budget: Budget): Outcome {
    const step = this.#planned();
    if (typeof step === 'string') return { error: step };
    const meter = new Meter(Math.min(CALL_COST_LIMIT, budget.remaining));
    try {
      return { value: step({ meter, variable, locals: [] }) };
    } catch (error) {
      if (error instanceof CostExceeded) return { error: error.message, tooCostly: true };
      if (error instanceof Failure) return { error: error.message };
      throw error;
    } finally {
      budget.remaining -= meter.spent;
    }
  }
}

export interface Environment extends Dialect {
  /** For an expression that is being admitted. One that is stored may use every library. */
  release?: ReleaseData;
  extension?: Extension;
}

/** A program, or the text of everything that is wrong with the source. */
export function compile(
  source: string,
  declarations: Declarations,
  { release, extension, ...dialect }: Environment = {},
): Program | string {
  exert(source.length * 2);
  const tree =
    dialect.bindings || source.length > MAX_CACHED ? parse(source, dialect) : trees.ensure(source, () => parse(source));
  const checked = Array.isArray(tree) ? tree : check(tree, declarations, extension);
  if (Array.isArray(checked)) return describeProblems(source, checked);
  const problems = [...literalProblems(checked), ...(release ? unavailable(checked.root, release.has) : [])];
  return problems.length ? describeProblems(source, problems) : new Program(checked);
}

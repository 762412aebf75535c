import type { ReleaseData, Ungated } from '../api/release.ts';
import { own } from '../base/json.ts';
import type { Problem } from './syntax/problems.ts';
import { childrenOf, type Expr } from './syntax/tree.ts';

/** By function or method, the change that brought it. */
const FUNCTIONS: Record<string, Ungated> = {
  semver: 'celSemver',
  isSemver: 'celSemver',
  first: 'celOptionalsOfLists',
  last: 'celOptionalsOfLists',
  unwrap: 'celOptionalsOfLists',
  unwrapOpt: 'celOptionalsOfLists',
};

/** The uses of libraries that a release does not allow in a new expression. */
export function unavailable(root: Expr, has: ReleaseData['has']): Problem[] {
  const problems: Problem[] = [];
  // A set, since macros share their parts.
  const pending = new Set([root]);
  for (const expr of pending) {
    const change = expr.kind === 'call' && own(FUNCTIONS, expr.name);
    if (change && !has[change])
      problems.push({ at: expr.at, message: `undeclared reference to '${expr.name}' (in container '')` });
    if (expr.kind === 'loop' && expr.variables.length > 1 && !has.celTwoVariableComprehensions)
      problems.push({ at: expr.at, message: 'comprehensions with two variables are not in this release' });
    for (const child of childrenOf(expr)) pending.add(child);
  }
  return problems;
}

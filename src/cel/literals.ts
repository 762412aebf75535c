import { parseNanos } from '../api/time.ts';
import type { Checked } from './checker.ts';
import { checkVerb, expand } from './library/interpolate.ts';
import { compileRegex } from './library/regex.ts';
import { parseTimestamp } from './library/time-text.ts';
import type { Problem } from './syntax/problems.ts';
import { type Call, childrenOf, type Entry, type Expr } from './syntax/tree.ts';
import { formatType, heldBy, isOpen, sameType } from './types.ts';
import { Failure } from './values.ts';

const WELL_FORMED = new Map<string, (text: string) => boolean>([
  ['duration', (text) => parseNanos(text) !== undefined],
  ['timestamp', (text) => parseTimestamp(text) !== undefined],
  ['matches', (text) => typeof compileRegex(text) !== 'string'],
]);

function templateProblems({ at, target, args: [list] }: Call, typeOf: Checked['typeOf']): Problem[] {
  if (target?.kind !== 'literal' || typeof target.value !== 'string' || list?.kind !== 'list') return [];
  const { entries } = list;
  let culprit = at;
  const verify = (value: Expr, verb: string): void => {
    culprit = value.at;
    if (!isOpen(typeOf(value))) checkVerb(verb, typeOf(value).name);
    if (value.kind === 'list' || value.kind === 'map') for (const child of childrenOf(value)) verify(child, verb);
  };
  try {
    const [, used] = expand(target.value, entries.length, (index, verb) => {
      verify((entries[index] as Entry).value, verb);
      culprit = at;
      return '';
    });
    if (used === entries.length) return [];
    return [{ at, message: `too many arguments supplied to string.format (expected ${used}, got ${entries.length})` }];
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return [{ at: culprit, message: error.message }];
  }
}

/** Literals that are bound to fail, and lists and maps whose items differ in type. */
export function literalProblems({ root, typeOf }: Checked): Problem[] {
  const problems: Problem[] = [];
  const mixed = (entries: readonly Entry[]): Problem[] => {
    const types = entries.map(({ value, optional }) => (optional && heldBy(typeOf(value))) || typeOf(value));
    const [first] = types;
    return types.flatMap((type, index) => {
      if (!first || sameType(first, type)) return [];
      const message = `expected type '${formatType(first)}' but found '${formatType(type)}'`;
      return { at: entries[index]?.value.at ?? 0, message };
    });
  };
  const visit = (expr: Expr, mayMix: boolean): void => {
    if (expr.kind === 'call') {
      const [arg] = expr.args;
      if (expr.name === 'format') problems.push(...templateProblems(expr, typeOf));
      if (
        arg?.kind === 'literal' &&
        typeof arg.value === 'string' &&
        WELL_FORMED.get(expr.name)?.(arg.value) === false
      ) {
        problems.push({ at: arg.at, message: `invalid ${expr.name} argument` });
      }
    } else if (expr.kind === 'list' && !mayMix) problems.push(...mixed(expr.entries).slice(0, 1));
    else if (expr.kind === 'map' && !mayMix) {
      problems.push(...mixed(expr.entries.map(({ key }) => ({ value: key, optional: false }))), ...mixed(expr.entries));
    }
    for (const child of childrenOf(expr)) visit(child, mayMix || (expr.kind === 'call' && expr.name === 'format'));
  };
  visit(root, false);
  return problems;
}

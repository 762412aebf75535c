import type { Checked } from './checker.ts';
import { compileRegex } from './library/regex.ts';
import { parseDuration, parseTimestamp } from './library/time-text.ts';
import type { Problem } from './syntax/problems.ts';
import { childrenOf, type Entry, type Expr } from './syntax/tree.ts';
import { formatType, heldBy, sameType } from './types.ts';

const WELL_FORMED = new Map<string, (text: string) => boolean>([
  ['duration', (text) => parseDuration(text) !== undefined],
  ['timestamp', (text) => parseTimestamp(text) !== undefined],
  ['matches', (text) => typeof compileRegex(text) !== 'string'],
]);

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

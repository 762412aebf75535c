import { quote } from '../api/go-format.ts';
import type { Shape } from '../api/shape.ts';
import { type Document, isPlainObject } from './json-parser.ts';
import { unionOf } from './unions.ts';

const MAX_PROBLEMS = 100;

/** The unknown and duplicate fields of a document, in its order. Without a shape, only the duplicates. */
export function strictProblems({ value, duplicates }: Document, shape?: Shape): string[] {
  const problems: string[] = [];
  const visit = (node: unknown, type: Shape | undefined, path: string): void => {
    // Types that decode themselves are not checked.
    if (type && (type.type === 'struct' ? unionOf(type) : type.type !== 'list' && type.type !== 'map')) return;
    if (Array.isArray(node)) {
      for (const [index, item] of node.entries())
        visit(item, type?.type === 'list' ? type.items : undefined, `${path}[${index}]`);
    }
    if (!isPlainObject(node)) return;
    for (const key in node) {
      if (problems.length >= MAX_PROBLEMS) return;
      if (node[key] === undefined) continue;
      const at = path ? `${path}.${key}` : key;
      const child =
        type?.type === 'struct'
          ? (type.byName.get(key)?.shape ?? type.additional)
          : type?.type === 'map'
            ? type.values
            : undefined;
      if (type && !child) {
        problems.push(`unknown field ${quote(at)}`);
        continue;
      }
      if (duplicates?.get(node)?.has(key)) problems.push(`duplicate field ${quote(at)}`);
      visit(node[key], child, at);
    }
  };
  visit(value, shape, '');
  return problems;
}

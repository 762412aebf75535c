import { quote } from '../api/go-format.ts';
import type { Shape } from '../api/shape.ts';
import { unionOf } from '../api/unions.ts';
import { type Document, isPlainObject } from './json-parser.ts';
import { itemShape, memberShape } from './prune.ts';

const MAX_PROBLEMS = 100;

function pass(problem: string): number {
  if (problem.startsWith('duplicate')) return 0;
  return problem.includes('"metadata.') ? 1 : problem.includes('.metadata.') ? 3 : 2;
}

/** The unknown and duplicate fields of a document, in its order. Without a shape, only the duplicates. Upstream's
 * converter, unlike its decoder, leaves the keys of maps out of its paths. */
export function strictProblems({ value, duplicates }: Document, shape?: Shape, omitsMapKeys = false): string[] {
  const problems: string[] = [];
  const custom = shape?.type === 'struct' && shape.unstructured;
  const visit = (node: unknown, type: Shape | undefined, path: string): void => {
    // Types that decode themselves are not checked. In a custom resource, a value of the wrong type is pruned too.
    const opaque =
      type?.type === 'struct'
        ? unionOf(type)
        : custom
          ? type?.type === 'json' || type?.type === 'fieldsV1'
          : type && type.type !== 'list' && type.type !== 'map';
    if (opaque) return;
    if (Array.isArray(node)) {
      for (const [index, item] of node.entries()) visit(item, type && itemShape(type), `${path}[${index}]`);
    }
    if (!isPlainObject(node)) return;
    for (const key in node) {
      if (problems.length >= MAX_PROBLEMS) return;
      if (node[key] === undefined) continue;
      const at = path ? `${path}.${key}` : key;
      const child = type && memberShape(type, key);
      if (type && !child) {
        problems.push(`unknown field ${quote(at)}`);
        continue;
      }
      if (duplicates?.get(node)?.has(key)) problems.push(`duplicate field ${quote(at)}`);
      visit(node[key], child, omitsMapKeys && type?.type === 'map' ? path : at);
    }
  };
  visit(value, shape, '');
  if (!custom) return problems;
  // Upstream checks a custom resource in passes: duplicates, its metadata, its schema, and embedded metadata.
  return problems.sort().sort((a, b) => pass(a) - pass(b));
}

// The JSONPath of printer columns.
import { isObject, own } from '../../base/json.ts';

type Step = (value: unknown) => unknown[];

const MAX_NESTING = 8;
const TOKEN = /\.\.|\.(?:\\.|[^\\.[\s])*|\[\?\((.*?)\)\]|\[([^\]]*)\]/sy;
const FILTER = /^@([^!<>=]*)(?:([!<>=]+)(.+))?$/s;

const membersOf = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null ? Object.values(value) : [];
const descendantsOf = (value: unknown): unknown[] => [value, ...membersOf(value).flatMap(descendantsOf)];
const field =
  (name: string): Step =>
  (value) =>
    isObject(value) && own(value, name) !== undefined ? [value[name]] : [];

const COMPARISONS: Record<string, (a: never, b: never) => boolean> = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

function filter(condition: string, depth: number): Step | undefined {
  const [, left, operator, right = ''] = FILTER.exec(condition.trim()) ?? [];
  const read = left === undefined || depth > MAX_NESTING ? undefined : compileJsonPath(left.trim(), depth + 1);
  const compare = operator ? own(COMPARISONS, operator) : () => true;
  if (!read || !compare) return undefined;
  const text = right.trim();
  const literal = /^(["']).*\1$/s.test(text)
    ? text.slice(1, -1)
    : text === 'true'
      ? true
      : text === 'false'
        ? false
        : Number(text);
  return (value) =>
    Array.isArray(value)
      ? value.filter((item) => read(item).some((found) => compare(found as never, literal as never)))
      : [];
}

function subscript(text: string): Step | undefined {
  const parts = text.split(',').map((part): Step | undefined => {
    const quoted = /^'(.*)'$/s.exec(part.trim())?.[1];
    if (quoted !== undefined) return compileJsonPath(`.${quoted}`);
    const [whole, start, colon, end] = /^(-?\d*)(:(-?\d*))?(?::\d*)?$/.exec(part.trim().replace('*', ':')) ?? [];
    if (whole === undefined) return undefined;
    const from = Number(start);
    const to = colon ? Number(end) || undefined : Number(start) + 1 || undefined;
    return (value) => (Array.isArray(value) ? value.slice(from, to) : []);
  });
  return parts.every((part) => part !== undefined) ? (value) => parts.flatMap((part) => part(value)) : undefined;
}

/** Gives a function that finds every match, or undefined if the path is malformed. */
export function compileJsonPath(path: string, depth = 0): Step | undefined {
  const steps: Step[] = [];
  for (let at = 0; at < path.length; ) {
    TOKEN.lastIndex = at;
    const [token, condition, index] = TOKEN.exec(path) ?? [];
    if (!token) return undefined;
    // The second dot of a descent begins the name that follows it.
    at += token === '..' ? 1 : token.length;
    if (token === '.') continue;
    const named =
      token === '..' ? descendantsOf : token === '.*' ? membersOf : field(token.slice(1).replaceAll('\\', ''));
    const step = condition !== undefined ? filter(condition, depth) : index !== undefined ? subscript(index) : named;
    if (!step) return undefined;
    steps.push(step);
  }
  return (value) => steps.reduce((found, step) => [...new Set(found.flatMap(step))], [value]);
}

// Some of upstream's refusals end with a unified diff of two values' indented JSON.
import { goJson } from './go-format.ts';
import { goValue } from './go-value.ts';

const CONTEXT = 3;
/** The search for runs grows with the square of the lines. After this many steps, only common beginnings and ends count. */
const MAX_SEARCH_STEPS = 300_000;

/** A run of equal lines: where it starts on each side, and its length. */
type Run = [left: number, right: number, length: number];

function linesOf(value: unknown, indent = '', head = '', tail = ''): string[] {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (!entries.length) return [`${indent}${head}${goJson(value)}${tail}`];
  const list = Array.isArray(value);
  const members = entries.flatMap(([key, member], index) =>
    linesOf(member, `${indent} `, list ? '' : `${goJson(key)}: `, index < entries.length - 1 ? ',' : ''),
  );
  return [`${indent}${head}${list ? '[' : '{'}`, ...members, `${indent}${list ? ']' : '}'}${tail}`];
}

/** Takes the longest common run, then does the same on either side of it. In long texts, common lines start no run. */
function commonRuns(left: string[], right: string[]): Run[] {
  const places = new Map<string, number[]>(right.map((line) => [line, []]));
  for (const [index, line] of right.entries()) places.get(line)?.push(index);
  const popular = right.length < 200 ? Number.POSITIVE_INFINITY : Math.floor(right.length / 100) + 1;
  for (const [line, { length }] of places) if (length > popular) places.delete(line);

  let steps = 0;
  const within = (leftFrom: number, leftTo: number, rightFrom: number, rightTo: number): Run[] => {
    let x = leftFrom;
    let y = rightFrom;
    let length = 0;
    let ending = new Map<number, number>();
    for (let row = leftFrom; row < leftTo && steps < MAX_SEARCH_STEPS; row++) {
      steps += 1 + (places.get(left[row] ?? '')?.length ?? 0);
      const columns = places.get(left[row] ?? '')?.filter((column) => column >= rightFrom && column < rightTo) ?? [];
      ending = new Map(columns.map((column) => [column, (ending.get(column - 1) ?? 0) + 1]));
      for (const [column, run] of ending)
        if (run > length) {
          x = row - run + 1;
          y = column - run + 1;
          length = run;
        }
    }
    while (x > leftFrom && y > rightFrom && left[x - 1] === right[y - 1]) {
      x = x - 1;
      y = y - 1;
      length = length + 1;
    }
    while (x + length < leftTo && y + length < rightTo && left[x + length] === right[y + length]) length++;
    if (!length && steps >= MAX_SEARCH_STEPS) {
      while (
        leftTo - length > leftFrom &&
        rightTo - length > rightFrom &&
        left[leftTo - length - 1] === right[rightTo - length - 1]
      )
        length++;
      return length ? [[leftTo - length, rightTo - length, length]] : [];
    }
    if (!length) return [];
    return [...within(leftFrom, x, rightFrom, y), [x, y, length], ...within(x + length, leftTo, y + length, rightTo)];
  };
  return within(0, left.length, 0, right.length);
}

function range(start: number, lines: string[], skipped: string): string {
  const count = lines.filter((line) => !line.startsWith(skipped)).length;
  return count === 1 ? `${start + 1}` : `${count ? start + 1 : start},${count}`;
}

/** How two values of a message such as `core.v1.PodSpec` differ, as upstream prints it. */
export function goDiff(messageId: string, before: unknown, after: unknown): string {
  const left = linesOf(goValue(messageId, before));
  const right = linesOf(goValue(messageId, after));
  const rows: { text: string; x: number; y: number }[] = [];
  let x = 0;
  let y = 0;
  for (const [nextX, nextY, length] of [...commonRuns(left, right), [left.length, right.length, 0] as Run]) {
    for (; x < nextX; x++) rows.push({ text: `-${left[x]}\n`, x, y });
    for (; y < nextY; y++) rows.push({ text: `+${right[y]}\n`, x, y });
    for (; x < nextX + length; x++, y++) rows.push({ text: ` ${left[x]}\n`, x, y });
  }
  const hunks: [from: number, to: number][] = [];
  for (const [index, { text }] of rows.entries()) {
    const last = hunks.at(-1);
    if (text.startsWith(' ')) continue;
    if (last && index - CONTEXT <= last[1]) last[1] = index + CONTEXT + 1;
    else hunks.push([Math.max(index - CONTEXT, 0), index + CONTEXT + 1]);
  }
  const print = ([from, to]: [number, number]): string => {
    const lines = rows.slice(from, to).map(({ text }) => text);
    return `@@ -${range(rows[from]?.x ?? 0, lines, '+')} +${range(rows[from]?.y ?? 0, lines, '-')} @@\n${lines.join('')}`;
  };
  return hunks.map(print).join('');
}

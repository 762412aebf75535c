// The fields and tables of kubectl's output for people.
import { formatTime } from '../../../api/time.ts';
import type { PrintedLine } from './blocks.ts';

/** A line, with those that are indented under it. */
export class Outline {
  readonly children: Outline[] = [];
  readonly text: string;
  readonly line: number;

  constructor({ text, line }: PrintedLine) {
    this.text = text;
    this.line = line;
  }

  static of(lines: readonly PrintedLine[]): Outline {
    const root = new Outline({ text: '', line: lines[0]?.line ?? 1 });
    const open = [{ indent: -1, outline: root }];
    for (const each of lines.filter(({ text }) => text.trim())) {
      const indent = each.text.search(/\S/);
      while ((open.at(-1)?.indent ?? -1) >= indent || open.length > 32) open.pop();
      const outline = new Outline(each);
      open.at(-1)?.outline.children.push(outline);
      open.push({ indent, outline });
    }
    return root;
  }

  get key(): string {
    return this.text.slice(0, Math.max(0, this.text.indexOf(':'))).trim();
  }

  get value(): string | undefined {
    const value = this.text.slice(this.text.indexOf(':') + 1).trim();
    return /^(?:|<none>|<unset>|<nil>)$/.test(value) ? undefined : value;
  }

  /** Its value, and those on the lines below. */
  get values(): string[] {
    return [...(this.value ? [this.value] : []), ...this.children.map(({ text }) => text.trim())];
  }

  /** Its values, where they are such as `app=web`. */
  get pairs(): Record<string, string> {
    return Object.fromEntries(this.values.map((each) => each.split('=', 2)).filter(({ length }) => length === 2));
  }

  get descendants(): Outline[] {
    return this.children.flatMap((child) => [child, ...child.descendants]);
  }

  field(key: string): Outline | undefined {
    return this.children.find((child) => child.key === key);
  }

  get(key: string): string | undefined {
    return this.field(key)?.value;
  }

  /** The fields under it, as a map. */
  get map(): Record<string, string | undefined> {
    return Object.fromEntries(this.children.map(({ key, value }) => [key, value]));
  }
}

export interface Row {
  line: number;
  /** By their headings, in lower case. */
  cells: Record<string, string | undefined>;
}

/** Cells may be empty, so they are cut under their headings. Rows that are not aligned, as in a watch, are cut at gaps. */
export function rowsOf([header, ...lines]: readonly PrintedLine[]): Row[] {
  const columns = [...(header?.text.matchAll(/\S+(?: \S+)*/g) ?? [])];
  return lines
    .filter(({ text }) => /[^-\s]/.test(text))
    .map(({ text, line }) => {
      const isAligned = columns.every(
        ({ index }, at) => at === 0 || index >= text.length || text.startsWith('  ', index - 2),
      );
      const parts = text.trim().split(/ {2,}|\t+/);
      const cellAt = (at: number): string =>
        isAligned
          ? text.slice(columns[at]?.index, columns[at + 1]?.index).trim()
          : parts.slice(at, at === columns.length - 1 ? undefined : at + 1).join('  ');
      return {
        line,
        cells: Object.fromEntries(columns.map(([name], at) => [name.toLowerCase(), cellAt(at) || undefined])),
      };
    });
}

export const lastMessage = (events: readonly Row[], reason: string, pattern = /./): string | undefined =>
  events.findLast(({ cells }) => cells.reason === reason && pattern.test(cells.message ?? ''))?.cells.message;

/** From `Mon, 03 Mar 2025 16:30:00 -0500` or RFC 3339. */
export function timestampOf(text: string | undefined): string | undefined {
  const time = /\d{4}/.test(text ?? '') ? Date.parse(text ?? '') : 0;
  return time > 0 && time < 2 ** 44 ? formatTime(time) : undefined;
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };

/** From `3d4h`. An age that is not known is 0. */
export const ageMs = (text = ''): number =>
  Math.min(
    2 ** 39,
    [...text.matchAll(/(\d+)([smhdy])/g)].reduce(
      (sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0) * 1000,
      0,
    ),
  );

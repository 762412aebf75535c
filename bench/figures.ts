export const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

export const figure = (value: number): string =>
  value >= 100 ? Math.round(value).toLocaleString('en') : value.toPrecision(value >= 1 ? 3 : 2);

/** As Markdown, with every column but the first set to the right. */
export function printTable(heads: string[], rows: string[][]): void {
  for (const cells of [heads, heads.map((_, index) => (index ? '---:' : '---')), ...rows])
    console.log(`| ${cells.join(' | ')} |`);
  console.log();
}

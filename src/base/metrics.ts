// Prometheus's text format, and the two kinds of measurement that have to be kept up.

export const SECONDS = [
  0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60,
];

export type Sample = [labels: string, value: number];

export const labelled = (labels: Record<string, string | number>): string =>
  Object.entries(labels)
    .map(([name, value]) => `${name}=${JSON.stringify(String(value))}`)
    .join();

const line = (name: string, [labels, value]: Sample): string => `${name}${labels && `{${labels}}`} ${value}\n`;

export const family = (name: string, type: 'counter' | 'gauge', samples: Iterable<Sample>): string =>
  `# TYPE ${name} ${type}\n${[...samples].map((sample) => line(name, sample)).join('')}`;

/** By labels. */
export class Totals extends Map<string, number> {
  add(labels: string, amount = 1): void {
    this.set(labels, (this.get(labels) ?? 0) + amount);
  }
}

export class Histogram {
  readonly #series = new Map<string, { counts: number[]; sum: number }>();

  observe(labels: string, seconds: number): void {
    let series = this.#series.get(labels);
    if (!series) {
      series = { counts: new Array(SECONDS.length + 1).fill(0), sum: 0 };
      this.#series.set(labels, series);
    }
    let bucket = 0;
    while (seconds > (SECONDS[bucket] ?? Infinity)) bucket++;
    (series.counts[bucket] as number)++;
    series.sum += seconds;
  }

  format(name: string): string {
    const lines = [...this.#series].flatMap(([labels, { counts, sum }]) => {
      let total = 0;
      const buckets = counts.map((count, index) => {
        total += count;
        return line(`${name}_bucket`, [`${labels},le="${SECONDS[index] ?? '+Inf'}"`, total]);
      });
      return [...buckets, line(`${name}_sum`, [labels, sum]), line(`${name}_count`, [labels, total])];
    });
    return `# TYPE ${name} histogram\n${lines.join('')}`;
  }
}

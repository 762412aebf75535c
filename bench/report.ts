import { chartOf } from './chart.ts';
import { DIALECTS } from './dialects.ts';
import { figure, median, printTable } from './figures.ts';

/** By label, one figure for each round. The labels of the workload's rows are `DIALECT: OPERATION`. */
export type Samples = Map<string, number[]>;

export const READY = 'Launch to ready, whole cluster (ms)';
export const IDLE_MEMORY = 'Idle memory, whole cluster (MiB)';
export const CREATES = 'Creates a second, on disk';

interface Result {
  label: string;
  theirs: number;
  ours: number;
  ratio: number;
}

function resultsOf(upstream: Samples, coracle: Samples): Result[] {
  return [...upstream].map(([label, values]) => {
    const theirs = median(values);
    const ours = median(coracle.get(label) ?? []);
    return { label, theirs, ours, ratio: label === CREATES ? ours / theirs : theirs / ours };
  });
}

const general = (results: Result[]): Result[] => results.filter(({ label }) => !label.includes(': '));
const inDialect = (results: Result[], name: string): Result[] =>
  results.filter(({ label }) => label.startsWith(`${name}: `));
const geometricMean = (rows: Result[]): number => rows.reduce((all, { ratio }) => all * ratio, 1) ** (1 / rows.length);
const ratioOf = (label: string) => (results: Result[]) => results.find((each) => each.label === label)?.ratio ?? 0;

const HEADLINES: Record<string, (results: Result[]) => number> = {
  'CPU for a request in JSON, geometric mean': (results) => geometricMean(inDialect(results, 'JSON')),
  'Its worst row': (results) => Math.min(...inDialect(results, 'JSON').map(({ ratio }) => ratio)),
  [CREATES]: ratioOf(CREATES),
  'CPU for a create in protobuf': ratioOf('protobuf: create pod'),
  Ready: ratioOf(READY),
  'Idle memory': ratioOf(IDLE_MEMORY),
};

function printDetails(name: string, results: Result[]): void {
  printTable(
    [name, 'Upstream', 'Coracle', 'Times better'],
    general(results).map(({ label, theirs, ours, ratio }) => [label, figure(theirs), figure(ours), ratio.toFixed(1)]),
  );
  const byDialect = Object.keys(DIALECTS).map((dialect) => inDialect(results, dialect));
  const rows = inDialect(results, 'JSON').map(({ label }, index) => [
    label.replace('JSON: ', ''),
    ...byDialect
      .flatMap((each) => each[index] ?? [])
      .map(({ theirs, ours, ratio }) => `${figure(theirs)} / ${figure(ours)} = ${ratio.toFixed(1)}`),
  ]);
  printTable(
    ['CPU (ms): upstream / Coracle = times less', ...Object.keys(DIALECTS)],
    [...rows, ['Geometric mean', ...byDialect.map((each) => geometricMean(each).toFixed(1))]],
  );
}

/** Prints the headlines and then each Node's details. Returns a chart of the lowest ratio of each row. */
export function report(upstream: Samples, coracles: { name: string; samples: Samples }[]): string {
  const byNode = coracles.map(({ samples }) => resultsOf(upstream, samples));
  printTable(
    ['Times better than upstream', ...coracles.map(({ name }) => name), 'Lowest'],
    Object.entries(HEADLINES).map(([label, read]) => {
      const ratios = byNode.map(read);
      return [label, ...[...ratios, Math.min(...ratios)].map((ratio) => ratio.toFixed(1))];
    }),
  );
  for (const [index, { name }] of coracles.entries()) printDetails(name, byNode[index] ?? []);
  const [first = []] = byNode;
  return chartOf(
    [...general(first), ...inDialect(first, 'JSON')].map(({ label }) => ({
      label: label.replace(/ \(.*/, '').replace('JSON', 'CPU'),
      ratio: Math.min(...byNode.map(ratioOf(label))),
    })),
  );
}

// `results` has, by the name of each server, one entry for each run.
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) / 2)];
const failuresOf = (runs, spec) => runs.filter(({ failed }) => failed.includes(spec)).length;
const everFailed = (results) => [
  ...new Set(Object.values(results).flatMap((runs) => runs.flatMap(({ failed }) => failed))),
];

/** Whether some spec failed on Coracle more often than on upstream, by more than half of the runs. */
export function isClearlyWorse(results) {
  const { coracle = [], upstream = [] } = results;
  return everFailed(results).some(
    (spec) => failuresOf(coracle, spec) - failuresOf(upstream, spec) > coracle.length / 2,
  );
}

export function report(name, results) {
  const row = (cells, label) => `${cells.map((cell) => String(cell).padStart(14)).join('')}  ${label}`;
  const each = (cell, label) => row(Object.values(results).map(cell), label);
  return [
    row(Object.keys(results), name),
    each((runs) => Math.max(...runs.map(({ specs }) => specs)), 'specs'),
    each((runs) => median(runs.map(({ seconds }) => seconds)).toFixed(1), 'seconds, the median'),
    each((runs) => runs.map(({ failed }) => failed.length).join(), 'failed, in each run'),
    ...everFailed(results).map((spec) => each((runs) => `${failuresOf(runs, spec)} of ${runs.length}`, spec)),
    '',
  ].join('\n');
}

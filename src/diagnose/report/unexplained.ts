// The errors that were not understood, for a terminal and for the page.
import { plural } from '../finding.ts';
import type { Diagnosis } from '../index.ts';
import { placeOf } from './evidence.ts';
import { html, type Markup } from './markup.ts';

const IN_TERMINAL = 5;

export const unexplainedCount = ({ unexplained: { lines } }: Diagnosis): string =>
  `${plural(lines, 'line')} at error level ${lines === 1 ? 'was' : 'were'} not understood`;

/** Beside a cause they would mostly be its echoes, so they are then only counted. */
export function unexplainedLines(diagnosis: Diagnosis): string[] {
  const { findings, unexplained } = diagnosis;
  if (unexplained.lines === 0) return [];
  if (findings.some(({ severity }) => severity !== 'info'))
    return [`${unexplainedCount(diagnosis)}. --json and --html show the most frequent.`];
  return [
    ...(findings.length > 0 ? ['', `${unexplainedCount(diagnosis)}. The most frequent:`] : ['The most frequent:']),
    ...unexplained.groups
      .slice(0, IN_TERMINAL)
      .flatMap(({ count, pattern, evidence }) => [
        `${String(count).padStart(6)}x ${pattern}`,
        `        first at ${placeOf(evidence)}`,
      ]),
  ];
}

export function unexplainedSection(diagnosis: Diagnosis): Markup | false {
  const { lines, groups } = diagnosis.unexplained;
  return (
    lines > 0 &&
    html`<h2>Errors that were not understood</h2><p>${unexplainedCount(diagnosis)}. The most frequent:</p>
${groups.map(
  ({ count, pattern, evidence }) => html`<article class="info"><h3>${plural(count, 'line')}</h3><pre>${pattern}</pre>
<details><summary>The first</summary><cite>${placeOf(evidence)}</cite><pre>${evidence.text}</pre></details></article>`,
)}`
  );
}

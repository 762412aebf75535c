// The diagnosis as one page.
import { type Finding, plural } from '../finding.ts';
import { type Diagnosis, idOf } from '../index.ts';
import { placeOf } from './evidence.ts';
import { beginsPage, page } from './frame.ts';
import { html, type Markup } from './markup.ts';
import { headline, when } from './plain.ts';
import { timeline } from './timeline.ts';
import { unexplainedSection } from './unexplained.ts';

const TITLE = 'Cluster diagnosis';

function article(diagnosis: Diagnosis, finding: Finding): Markup {
  const { severity, kind, seen, inferred, advice, causedBy, subjects, evidence } = finding;
  const id = idOf(diagnosis, finding);
  const row = (label: string, value: string | Markup[]): Markup | false =>
    value.length > 0 && html`<dt>${label}</dt><dd>${value}</dd>`;
  const causes = causedBy.map(
    (cause) => html`<a href="#${idOf(diagnosis, cause)}">${idOf(diagnosis, cause)} ${cause.kind}</a> `,
  );
  return html`<article id="${id}" class="${severity}${causedBy.length > 0 && ' effect'}">
<h3>${id} <b>${severity}</b> ${kind}</h3><time>${when(finding)}</time>
<dl>${row('Seen', seen)}${row('Inferred', inferred.join(' '))}${row('Caused by', causes)}${row('Do', advice)}</dl>
<details><summary>Evidence: ${plural(evidence.length, 'line')}</summary>
${evidence.map((each) => html`<cite>${placeOf(each)}</cite><pre>${each.text}</pre>`)}
<ul>${subjects.map((subject) => html`<li>${subject}</li>`)}</ul></details></article>`;
}

function timelines(diagnosis: Diagnosis): Markup[] {
  const { findings } = diagnosis;
  const [root] = findings;
  if (!root) return [];
  const around = (some: Finding[], title: string): [Markup, number] => {
    const from = some.reduce((least, { start }) => Math.min(least, start), Infinity);
    const to = some.reduce((most, { end }) => Math.max(most, end), 0);
    const margin = Math.max(5000, (to - from) / 20);
    return [
      timeline(diagnosis, `${title}, ${when({ ...root, start: from, end: to })}`, from - margin, to + margin),
      to - from + 2 * margin,
    ];
  };
  const next = findings.findIndex((each, index) => index > 0 && each.causedBy.length === 0);
  const [closeUp, short] = around(findings.slice(0, next < 0 ? undefined : next), `Around ${idOf(diagnosis, root)}`);
  const [whole, long] = around(findings, 'Everything');
  return short * 4 < long ? [closeUp, html`<details><summary>The whole period</summary>${whole}</details>`] : [whole];
}

export const beginsReport = beginsPage(TITLE);

export function htmlReport(diagnosis: Diagnosis): string {
  const { findings, notes } = diagnosis;
  const [root] = findings;
  return page(
    TITLE,
    '',
    html`<p>${headline(diagnosis)} ${root && html`Start with <a href="#F1">F1 ${root.kind}</a>: ${root.seen}`}</p>
${root && html`<h2>Timeline</h2>${timelines(diagnosis)}<h2>Findings</h2>`}
${findings.map((finding) => article(diagnosis, finding))}
${unexplainedSection(diagnosis)}
${notes.length > 0 && html`<h2>Notes</h2><ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>`}`,
  );
}

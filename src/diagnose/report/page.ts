// The diagnosis as one page. It has no script and loads nothing, so it can be kept, mailed and opened safely.
import { type Finding, plural } from '../finding.ts';
import { type Diagnosis, idOf } from '../index.ts';
import { html, Markup } from './markup.ts';
import { headline, when } from './plain.ts';
import { timeline } from './timeline.ts';

const STYLE = `
:root { color-scheme: light dark; --paper: #fff; --card: #f6f7f9; --ink: #1b1f24; --soft: #565f6b; --rule: #d8dde3;
  --critical: #c02a2a; --warning: #8f5a00; --info: #2660a4; }
@media (prefers-color-scheme: dark) { :root { --paper: #14171b; --card: #1d2228; --ink: #e6e9ed; --soft: #a0a9b5;
  --rule: #353d47; --critical: #ff7b72; --warning: #e3b341; --info: #79b8ff; } }
body { margin: 0 auto; max-width: 66rem; padding: 1rem 1.25rem; background: var(--paper); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin-bottom: 0; } h2 { font-size: 1.15rem; margin-top: 1.75rem; } h3 { font-size: 1rem; margin: 0; }
a { color: var(--info); } :focus-visible, article:target { outline: 2px solid var(--info); outline-offset: 2px; }
.critical { --tone: var(--critical); } .warning { --tone: var(--warning); } .info { --tone: var(--info); }
figure { margin: 1rem 0; overflow-x: auto; } figcaption, dt, time, cite { color: var(--soft); font-style: normal; }
svg { min-width: 46rem; font-size: 11px; } text { fill: var(--soft); } text.name { fill: var(--ink); }
.grid { stroke: var(--rule); } rect { fill: var(--tone); } rect.band { fill: var(--critical); opacity: .12; }
circle { fill: var(--info); opacity: .6; }
article { margin: .75rem 0; padding: .75rem 1rem; background: var(--card); border-left: 4px solid var(--tone); }
article.effect { margin-left: 1.5rem; } h3 b { color: var(--tone); text-transform: capitalize; }
dl { display: grid; grid-template-columns: 5.5rem 1fr; gap: .15rem .5rem; margin: .5rem 0; } dd { margin: 0; }
summary { cursor: pointer; } ul { padding-left: 1.25rem; } pre { margin: .1rem 0 .6rem; white-space: pre-wrap; font-size: 12px; }
`;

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
${evidence.map(({ file, line, text }) => html`<cite>${file}:${line}</cite><pre>${text}</pre>`)}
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

export const beginsReport = (head: Buffer): boolean =>
  head.toString().startsWith('<!doctype html>') && head.includes('<title>Cluster diagnosis</title>');

export function htmlReport(diagnosis: Diagnosis): string {
  const { findings, notes } = diagnosis;
  const [root] = findings;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Cluster diagnosis</title><style>${new Markup(STYLE)}</style></head><body><main>
<h1>Cluster diagnosis</h1>
<p>${headline(diagnosis)} ${root && html`Start with <a href="#F1">F1 ${root.kind}</a>: ${root.seen}`}</p>
${root && html`<h2>Timeline</h2>${timelines(diagnosis)}<h2>Findings</h2>`}
${findings.map((finding) => article(diagnosis, finding))}
${notes.length > 0 && html`<h2>Notes</h2><ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>`}
</main></body></html>
`.text;
}

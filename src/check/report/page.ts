// A check as one page: for each finding, the clean run beside the failing one.
import { beginsPage, page } from '../../diagnose/report/frame.ts';
import { html, type Markup } from '../../diagnose/report/markup.ts';
import type { HistoryEntry } from '../../history/entry.ts';
import { diffTable, HISTORY_STYLE, historyMarkup, LEGEND } from '../../history/report/page.ts';
import type { CheckFinding, CheckResult } from '../result.ts';
import { summary, TITLES, withoutReactions } from './text.ts';

const TITLE = 'Operator check';
const MAX_ENTRIES = 150;
const TIMELINE = { labels: 180, width: 320 };

const STYLE = `${HISTORY_STYLE}
.runs { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 1rem; } .runs > * { min-width: 0; }
.runs h3 { margin-top: .75rem; } .runs .entry { font-size: 13px; } code { font-size: 12px; }
`;

function runColumn(title: string, history: readonly HistoryEntry[], prefix: string): Markup {
  const entries = withoutReactions(history).slice(0, MAX_ENTRIES);
  const { timeline, list } = historyMarkup(entries, prefix, TIMELINE);
  return html`<section><h3>${title}</h3>${entries.length > 0 ? html`${timeline}${list}` : html`<p>Nothing was written.</p>`}</section>`;
}

function section(finding: CheckFinding, index: number): Markup {
  const { id, type, done, expected, found, diff, history, cleanHistory, log, alsoShownBy, replay, plan } = finding;
  const row = (label: string, value: string | Markup): Markup => html`<dt>${label}</dt><dd>${value}</dd>`;
  return html`<h2 id="f${index + 1}">${index + 1}. ${TITLES[type]}</h2>
<article class="critical"><dl>${row('Done', done)}${row('Expected', expected)}${row('Found', found)}
${row('Replay', html`<code>${replay ?? plan}</code>`)}${row('Id', html`<code>${id}</code>`)}</dl>
${diff.map(({ object, fields }) => fields && html`<p>${object}: <del>- expected</del> <ins>+ found</ins></p>${diffTable(fields)}`)}
${log.length > 0 && html`<details><summary>The end of the operator's log</summary>${log.map((line) => html`<pre>${line}</pre>`)}</details>`}
${alsoShownBy.length > 0 && html`<details><summary>Other plans that seem to show it</summary><ul>${alsoShownBy.map((each) => html`<li>${each}</li>`)}</ul></details>`}</article>
<div class="runs">${cleanHistory.length > 0 && runColumn(type === 'edit' ? 'A fresh object' : 'The clean run', cleanHistory, `f${index + 1}-clean-`)}
${runColumn('The failing run', history, `f${index + 1}-failing-`)}</div>`;
}

export const beginsCheck = beginsPage(TITLE);

export const checkPage = (result: CheckResult): string =>
  page(
    TITLE,
    STYLE,
    html`${summary(result).map((line) => html`<p>${line}</p>`)}${result.findings.map(section)}${result.findings.length > 0 && LEGEND}`,
  );

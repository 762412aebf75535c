// A history as one page.
import type { FieldChange } from '../../base/field-diff.ts';
import { plural } from '../../diagnose/finding.ts';
import { beginsPage, page } from '../../diagnose/report/frame.ts';
import { html, type Markup } from '../../diagnose/report/markup.ts';
import type { HistoryEntry, HistoryPage } from '../entry.ts';
import { lanes, type Room } from './lanes.ts';
import { clockText, dayOf, deedOf, isIncidental, valueText, writerOf } from './words.ts';

const TITLE = 'Cluster history';
export const MAX_PAGE_ENTRIES = 3000;
/** A longer diff begins folded. */
const OPEN_FIELDS = 6;

export const HISTORY_STYLE = `
.created { --tone: var(--good); } .changed { --tone: var(--info); } .deleted { --tone: var(--soft); }
.refused { --tone: var(--critical); }
figure.lanes { display: flex; overflow: visible; } .lanes div { overflow-x: auto; } .lanes svg { min-width: 0; display: block; flex: none; }
.writers text { text-anchor: end; } .lanes a * { fill: var(--tone); opacity: 1; } .lanes a:hover * { stroke: var(--ink); }
.cause { fill: none; stroke: var(--soft); opacity: .45; }
.legend b { color: var(--tone); margin-right: .75rem; font-weight: 500; }
article.entry { margin: .3rem 0; padding: .3rem .75rem; } .entry p { margin: .15rem 0; } .entry summary { color: var(--soft); }
table.diff { border-collapse: collapse; width: 100%; table-layout: fixed; font: 12px/1.4 ui-monospace, monospace; }
.diff td, .diff th { padding: .1rem .4rem; text-align: left; vertical-align: top; border-top: 1px solid var(--rule); }
.diff th { font-weight: 400; width: 44%; } del, ins { text-decoration: none; } del { color: var(--critical); } ins { color: var(--good); }
`;

export function diffTable(changes: readonly FieldChange[]): Markup {
  const row = ({ path, from, to }: FieldChange): Markup =>
    html`<tr><th scope="row">${path}</th><td>${from !== undefined && html`<del>- ${valueText(from)}</del><br>`}${to !== undefined && html`<ins>+ ${valueText(to)}</ins>`}</td></tr>`;
  return html`<table class="diff">${changes.map(row)}</table>`;
}

function article(entry: HistoryEntry, prefix: string, shown: ReadonlySet<number>, isDated: boolean): Markup {
  const { id, type, cause, code, message, moreChanges } = entry;
  const changes = (entry.changes ?? []).filter((each, _, all) => !isIncidental(each) || all.every(isIncidental));
  const link = cause && (shown.has(cause.id) ? html`<a href="#${prefix}${cause.id}">#${cause.id}</a>` : `#${cause.id}`);
  const isOpen = type === 'changed' && changes.length <= OPEN_FIELDS;
  return html`<article id="${prefix}${id}" class="entry ${type}">
<p><time datetime="${entry.time}">${isDated && `${dayOf(entry)} `}${clockText(entry)} #${id}</time> <b>${writerOf(entry)}</b> ${deedOf(entry)}${link && html`, after ${link}`}</p>
${message && html`<pre>${code} ${message}</pre>`}
${changes.length > 0 && html`<details${isOpen && html` open`}><summary>${plural(changes.length, 'field')}${moreChanges && `, and ${moreChanges} that are not shown`}</summary>${diffTable(changes)}</details>`}</article>`;
}

export const LEGEND = html`<p class="legend"><b class="created">● created</b><b class="changed">● changed</b><b class="deleted">● deleted</b><b class="refused">▲ refused</b><b class="warning">▲ warning</b>A line leads from a change to what a controller did because of it.</p>`;

/** The timeline and the entries. `prefix` keeps apart the anchors of several histories on one page. */
export function historyMarkup(
  entries: readonly HistoryEntry[],
  prefix = 'e',
  room?: Room,
): { timeline: Markup; list: Markup[] } {
  const shown = new Set(entries.map(({ id }) => id));
  const isDated = new Set(entries.map(dayOf)).size > 1;
  return {
    timeline: lanes(entries, prefix, room),
    list: entries.map((entry) => article(entry, prefix, shown, isDated)),
  };
}

export const beginsHistory = beginsPage(TITLE);

/** `about` says what was asked for. */
export function historyPage({ entries, forgotten }: HistoryPage, about = ''): string {
  const shown = entries.slice(-MAX_PAGE_ENTRIES);
  const { timeline, list } = historyMarkup(shown);
  const troubles = shown.filter(({ type }) => type === 'refused');
  const [first] = troubles.filter(({ code }) => code !== 409);
  const count = entries.length === 1 ? '1 entry' : `${entries.length} entries`;
  return page(
    TITLE,
    HISTORY_STYLE,
    html`<p>${count}${about && ` for ${about}`}${shown[0] && `, from ${shown[0].time.slice(0, 10)}. Times are UTC`}.
${shown.length < entries.length && `The latest ${shown.length} are shown.`}
${forgotten > 0 && `${forgotten} older ones have been forgotten.`}
${first && html`The first refusal is <a href="#e${first.id}">#${first.id}</a>: ${writerOf(first)} ${deedOf(first)}.`}</p>
${shown.length > 0 && html`<h2>Timeline</h2>${timeline}${LEGEND}<h2>Entries</h2>${list}`}`,
  );
}

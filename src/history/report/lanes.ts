// The timeline of a history: a lane for each writer, and a mark for each entry.
import { groupBy } from '../../base/group-by.ts';
import { html, type Markup } from '../../diagnose/report/markup.ts';
import type { HistoryEntry } from '../entry.ts';
import { clockText, deedOf, shortened, writerOf } from './words.ts';

const LANE = 24;
const TOP = 24;
const STEPS = { narrowest: 9, widest: 44 };
const TICK_SPACING = 110;
/** More nodes than this share one lane. */
const MAX_NODE_LANES = 3;

/** The width of the writers' names, and the least of the rest. */
export interface Room {
  labels: number;
  width: number;
}

const WHOLE_PAGE = { labels: 230, width: 760 };

/** Entries are evenly spaced, in order: most are milliseconds apart, and a few are minutes. `prefix` begins their anchors. */
export function lanes(entries: readonly HistoryEntry[], prefix: string, room: Room = WHOLE_PAGE): Markup {
  const isNode = ({ user }: HistoryEntry): boolean => user.startsWith('system:node:');
  const nodes = new Set(entries.filter(isNode).map(({ user }) => user)).size;
  const laneOf = (entry: HistoryEntry): string =>
    nodes > MAX_NODE_LANES && isNode(entry) ? `${nodes} nodes` : writerOf(entry);
  const writers = [...groupBy(entries, laneOf).keys()];
  const step = Math.max(STEPS.narrowest, Math.min(STEPS.widest, room.width / (entries.length + 1)));
  const width = Math.max(room.width, (entries.length + 1) * step);
  const height = TOP + writers.length * LANE;
  const yOf = (lane: number): number => TOP + (lane + 0.5) * LANE;
  const places = new Map(
    entries.map((entry, index) => [
      entry.id,
      { x: Math.round((index + 1) * step), y: yOf(writers.indexOf(laneOf(entry))) },
    ]),
  );
  const every = Math.ceil(TICK_SPACING / step);
  const marks = entries.map((entry, index) => {
    const { x = 0, y = 0 } = places.get(entry.id) ?? {};
    const from = places.get(entry.cause?.id ?? 0);
    const tick = index % every === 0 && x < width - 70;
    const isTrouble = entry.type === 'refused' || entry.type === 'warning';
    return {
      back: html`${tick && html`<line class="grid" x1="${x}" x2="${x}" y1="${TOP - 6}" y2="${height}"/><text x="${x}" y="12">${clockText(entry)}</text>`}${from && html`<path class="cause" d="M${from.x} ${from.y}Q${from.x} ${y} ${x} ${y}"/>`}`,
      front: html`<a href="#${prefix}${entry.id}" class="${entry.type}"><title>${writerOf(entry)} ${deedOf(entry)}</title>${
        isTrouble ? html`<path d="M${x} ${y - 6}l6 11h-12z"/>` : html`<circle cx="${x}" cy="${y}" r="4.5"/>`
      }</a>`,
    };
  });
  return html`<figure class="lanes"><svg class="writers" width="${room.labels}" height="${height}" role="img" aria-label="Writers">
${writers.map((name, lane) => html`<text class="name" x="${room.labels - 8}" y="${yOf(lane) + 4}"><title>${name}</title>${shortened(name, room.labels / 6)}</text>`)}</svg>
<div><svg width="${width}" height="${height}" role="group" aria-label="Timeline">
${writers.map((_, lane) => html`<line class="grid" x1="0" x2="${width}" y1="${yOf(lane)}" y2="${yOf(lane)}"/>`)}
${marks.map(({ back }) => back)}${marks.map(({ front }) => front)}</svg></div></figure>`;
}

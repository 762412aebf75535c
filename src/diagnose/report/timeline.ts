// Request latency, leases and restarts against one axis of time, as SVG.
import { groupBy } from '../../base/group-by.ts';
import { distinct, type Finding, startOf } from '../finding.ts';
import { type Diagnosis, idOf } from '../index.ts';
import { countWhile } from '../sorted.ts';
import { html, type Markup } from './markup.ts';

const WIDTH = 1000;
const LEFT = 270;
const RIGHT = 985;
const PLOT = 110;
const ROW = 19;
const MAX_ROWS = 20;
const MAX_DOTS = 2000;
const LABEL = 42;
const STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10_800, 43_200, 86_400].map((seconds) => seconds * 1000);

export function timeline(diagnosis: Diagnosis, title: string, from: number, to: number): Markup {
  const x = (time: number): number =>
    Math.round(LEFT + (RIGHT - LEFT) * Math.min(1, Math.max(0, (time - from) / (to - from))));
  /** From 0.3 s to a minute, on a scale of ratios. */
  const y = (ms: number): number => Math.round(24 + PLOT * (1 - Math.min(1, Math.log(ms / 300) / Math.log(200))));
  const findings = diagnosis.findings.filter(({ start, end }) => end >= from && start <= to);
  const requests = diagnosis.requests.filter((each) => each.time >= from && startOf(each) <= to);
  const marked = findings.filter(({ kind }) => kind !== 'slow-requests');
  const lanes = ['Lease', 'Pod', 'Webhook'].flatMap((kind) =>
    distinct(marked.flatMap(({ subjects }) => subjects))
      .filter((each) => each.startsWith(`${kind} `))
      .slice(0, MAX_ROWS),
  );
  const top = requests.length > 0 ? PLOT + 44 : 30;
  const height = top + lanes.length * ROW + 4;
  const step = STEPS.find((each) => (to - from) / each <= 8) ?? Math.ceil((to - from) / 8 / 86_400_000) * 86_400_000;
  const ticks = Array.from({ length: 9 }, (_, index) => (Math.ceil(from / step) + index) * step).filter(
    (time) => time <= to,
  );
  const clock = (time: number): string =>
    new Date(time)
      .toISOString()
      .slice(...(step >= 43_200_000 ? [5, 16] : [11, 19]))
      .replace('T', ' ');
  const bar = (start: number, end: number, at: number, style: string): Markup =>
    html`<rect class="${style}" x="${x(start) - 2}" y="${at + 3}" width="${x(end) - x(start) + 5}" height="${ROW - 7}" rx="2"/>`;
  const hangs = requests.filter(({ type }) => type === 'hang').sort((a, b) => a.time - b.time);
  const hangsByLane = groupBy(hangs, ({ subject }) => subject);
  const mark = (finding: Finding, lane: string, at: number): Markup => {
    const all = (finding.kind === 'storage-stall' && hangsByLane.get(lane)) || [];
    const own = all.slice(
      countWhile(all, ({ time }) => time < finding.start),
      countWhile(all, ({ time }) => time <= finding.end),
    );
    const bars =
      own.length > 0
        ? own.map((each) => bar(startOf(each), each.time - (to - from) / 120, at, finding.severity))
        : bar(finding.start, finding.end, at, finding.severity);
    return html`<a href="#${idOf(diagnosis, finding)}" tabindex="-1"><title>${finding.kind}: ${lane}</title>${bars}</a>`;
  };
  const every = Math.ceil(requests.length / MAX_DOTS);
  return html`<figure tabindex="0"><figcaption>${title}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${title}. The findings below say the same in words.">
${findings.filter(({ kind }) => kind === 'storage-stall').map(({ start, end }) => html`<rect class="band" x="${x(start)}" y="18" width="${x(end) - x(start) + 2}" height="${height - 18}"/>`)}
${ticks.map((time) => html`<path class="grid" d="M${x(time)} 18V${height}"/><text x="${Math.min(x(time), RIGHT - 12)}" y="12" text-anchor="middle">${clock(time)}</text>`)}
${requests.length > 0 && html`<text class="name" y="${y(4000)}">Slow requests, by latency</text>${[0.5, 2, 10, 60].map((seconds) => html`<path class="grid" d="M${LEFT} ${y(seconds * 1000)}H${RIGHT}"/><text x="${LEFT - 8}" y="${y(seconds * 1000) + 4}" text-anchor="end">${seconds} s</text>`)}`}
${requests.filter((_, index) => index % every === 0).map((each) => html`<circle cx="${x(each.time)}" cy="${y(each.ms ?? 0)}" r="3"/>`)}
${lanes.map((lane, index) => {
  const at = top + index * ROW;
  const label = lane.length > LABEL ? `${lane.slice(0, LABEL - 1)}…` : lane;
  return html`<text class="name" y="${at + 13}"><title>${lane}</title>${label}</text>${marked.filter(({ subjects }) => subjects.includes(lane)).map((each) => mark(each, lane, at))}`;
})}
</svg></figure>`;
}

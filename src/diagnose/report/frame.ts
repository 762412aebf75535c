// What all of Coracle's pages share. They have no script and load nothing, so they can be kept, mailed and opened safely.
import { html, Markup } from './markup.ts';

const STYLE = `
:root { color-scheme: light dark; --paper: #fff; --card: #f6f7f9; --ink: #1b1f24; --soft: #565f6b; --rule: #d8dde3;
  --critical: #c02a2a; --warning: #8f5a00; --info: #2660a4; --good: #1a7f37; }
@media (prefers-color-scheme: dark) { :root { --paper: #14171b; --card: #1d2228; --ink: #e6e9ed; --soft: #a0a9b5;
  --rule: #353d47; --critical: #ff7b72; --warning: #e3b341; --info: #79b8ff; --good: #56d364; } }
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

/** Recognizes a page with this title, which may then be replaced. */
export const beginsPage =
  (title: string) =>
  (head: Buffer): boolean =>
    head.toString().startsWith('<!doctype html>') && head.includes(`<title>${title}</title>`);

export function page(title: string, moreStyle: string, body: Markup): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${new Markup(STYLE + moreStyle)}</style></head><body><main>
<h1>${title}</h1>
${body}
</main></body></html>
`.text;
}

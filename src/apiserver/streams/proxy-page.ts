// Rewrites the links of an HTML page. It uses the tokenizer alone, since a parser's time grows with the square of the nesting.
import { Tokenizer } from 'htmlparser2';
import { type Route, rewriteLink } from './proxy-links.ts';

const CHUNK_LENGTH = 64 << 10;

/** By attribute, the elements in which it holds a link. */
const LINKS = new Map(
  Object.entries({
    action: 'form',
    background: 'body',
    cite: 'blockquote del ins q',
    classid: 'object',
    codebase: 'applet object',
    data: 'object',
    formaction: 'button input',
    href: 'a area base link',
    icon: 'command',
    longdesc: 'frame iframe img',
    manifest: 'html',
    poster: 'video',
    profile: 'head',
    src: 'audio embed frame iframe img input script source video',
    usemap: 'img input object',
  }).map(([attribute, elements]) => [attribute, elements.split(' ')]),
);

type Span = [start: number, end: number];

function linkFinder(page: string, found: Span[]): Tokenizer {
  const nameAt = (start: number, end: number): string => page.slice(start, end).toLowerCase();
  const ignore = (): void => {};
  let element = '';
  let isLink = false;
  let value: Span | undefined;
  // To upstream, what it holds is text.
  let inNoscript = false;
  return new Tokenizer(
    { decodeEntities: false },
    {
      onopentagname(start, end) {
        element = nameAt(start, end);
        inNoscript ||= element === 'noscript';
      },
      onclosetag(start, end) {
        inNoscript &&= nameAt(start, end) !== 'noscript';
      },
      onattribname(start, end) {
        isLink = !inNoscript && LINKS.get(nameAt(start, end))?.includes(element) === true;
        value = undefined;
      },
      onattribdata(start, end) {
        value = [value?.[0] ?? start, end];
      },
      onattribend() {
        if (isLink && value) found.push(value);
      },
      onattribentity: ignore,
      oncdata: ignore,
      oncomment: ignore,
      ondeclaration: ignore,
      onend: ignore,
      onopentagend: ignore,
      onprocessinginstruction: ignore,
      onselfclosingtag: ignore,
      ontext: ignore,
      ontextentity: ignore,
    },
  );
}

/** The page in pieces, of which only the links differ from what was given. Each piece takes little time. */
export function* rewritePage(page: string, route: Route): Generator<string> {
  const found: Span[] = [];
  const finder = linkFinder(page, found);
  let copied = 0;
  for (let offset = 0; offset < page.length; offset += CHUNK_LENGTH) {
    finder.write(page.slice(offset, offset + CHUNK_LENGTH));
    for (const [start, end] of found.splice(0)) {
      yield page.slice(copied, start) + rewriteLink(page.slice(start, end), route);
      copied = end;
    }
    yield '';
  }
  yield page.slice(copied);
}

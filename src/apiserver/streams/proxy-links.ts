// Makes the links in a proxied answer lead back through the proxy.
import path from 'node:path';

export interface Route {
  /** The part of the client's path that led to the proxy. */
  prefix: string;
  /** The host and port that the client asked, and those that the proxy dialled. */
  front: string | undefined;
  back: string | undefined;
}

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

/** What these hold is text, however much it looks like tags. */
const RAW_TEXT = /^(iframe|noembed|noframes|noscript|plaintext|script|style|textarea|title|xmp)$/;

/** Relative links, and those to other hosts, need no change. */
export function rewriteLink(link: string, { prefix, front, back }: Route): string {
  const [, origin = '', host, file = '', rest = ''] =
    /^((?:[a-z][a-z\d+.-]*:)?\/\/([^/?#]*))?([^?#]*)(.*)$/is.exec(link) ?? [];
  if (!file.startsWith('/') || (origin && host !== front && host !== back)) return link;
  const moved = file.startsWith(prefix) ? file : path.posix.join(prefix, file);
  return `${host === front ? origin : ''}${moved}${rest}`;
}

/** The page in pieces, of which only the links differ from what was given. It takes time in proportion to the length. */
export function* rewritePage(page: string, route: Route): Generator<string> {
  const opening = /<!--|<([a-z][^\t\n\f\r />]*)/gi;
  const attribute =
    /[\t\n\f\r /]*([^\t\n\f\r />][^\t\n\f\r />=]*)(?:[\t\n\f\r ]*=[\t\n\f\r ]*(?:"([^"]*)"?|'([^']*)'?|([^\t\n\f\r >]*)))?/dy;
  const skipTo = (end: RegExp, from: number): number => {
    end.lastIndex = from;
    return end.exec(page)?.index ?? page.length;
  };
  let copied = 0;
  for (let tag = opening.exec(page); tag; tag = opening.exec(page)) {
    const element = tag[1]?.toLowerCase();
    if (!element) {
      opening.lastIndex = skipTo(/--!?>/g, tag.index + 2);
      continue;
    }
    attribute.lastIndex = opening.lastIndex;
    for (let found = attribute.exec(page); found; found = attribute.exec(page)) {
      opening.lastIndex = attribute.lastIndex;
      const value = found.indices?.slice(2).find(Boolean);
      const isLink = value && LINKS.get(found[1]?.toLowerCase() ?? '')?.includes(element);
      const [start, end] = isLink ? value : [attribute.lastIndex, attribute.lastIndex];
      yield page.slice(copied, start) + (isLink ? rewriteLink(page.slice(start, end), route) : '');
      copied = end;
    }
    if (RAW_TEXT.test(element))
      opening.lastIndex = skipTo(new RegExp(`</${element}[\\t\\n\\f\\r />]`, 'gi'), opening.lastIndex);
    yield '';
  }
  yield page.slice(copied);
}

// Makes the links in a proxied answer lead back through the proxy.
import path from 'node:path';

export interface Route {
  /** The part of the client's path that led to the proxy. */
  prefix: string;
  /** The host and port that the client asked, and those that the proxy dialled. */
  front: string | undefined;
  back: string | undefined;
}

/** Relative links, and those to other hosts, need no change. */
export function rewriteLink(link: string, { prefix, front, back }: Route): string {
  const [, origin = '', host, file = '', rest = ''] =
    /^((?:[a-z][a-z\d+.-]*:)?\/\/([^/?#]*))?([^?#]*)(.*)$/is.exec(link) ?? [];
  if (!file.startsWith('/') || (origin && host !== front && host !== back)) return link;
  const moved = file.startsWith(prefix) ? file : path.posix.join(prefix, file);
  return `${host === front ? origin : ''}${moved}${rest}`;
}

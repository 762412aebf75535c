// URLs as Go's net/url reads them, which is far from how the URL class does.
import { quote } from './go-format.ts';

export interface Url {
  scheme: string;
  /** What follows the scheme where that does not start with a slash. */
  opaque: string;
  user: string | undefined;
  /** With any port. */
  host: string;
  /** Still escaped, like the query and the fragment. */
  path: string;
  query: string;
  fragment: string;
}

function cut(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + 1)];
}

function badEscape(text: string): string | undefined {
  const at = text.search(/%(?![\da-f]{2})/i);
  return at < 0 ? undefined : `invalid URL escape ${quote(text.slice(at, at + 3))}`;
}

/** Undefined if an escape is malformed. */
export function unescapeUrl(text: string): string | undefined {
  if (badEscape(text)) return undefined;
  return text.replace(/(?:%..)+/g, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

function hostProblem(host: string): string | undefined {
  const bracketed = host.startsWith('[');
  if (bracketed && !host.includes(']')) return "missing ']' in host";
  const portAt = bracketed ? host.lastIndexOf(']') + 1 : host.lastIndexOf(':');
  const port = portAt < 0 ? '' : host.slice(portAt);
  if (!/^(?::\d*)?$/.test(port)) return `invalid port ${quote(port)} after host`;
  const [odd] = /%(?!25)[0-7].|[ #/?@\\^`{|}]/.exec(host) ?? [];
  if (!odd || badEscape(host)) return badEscape(host);
  return odd.length > 1 ? `invalid URL escape ${quote(odd)}` : `invalid character ${quote(odd)} in host name`;
}

function readAuthority(authority: string, url: Url): string | undefined {
  const at = authority.lastIndexOf('@');
  const host = authority.slice(at + 1);
  url.host = unescapeUrl(host) ?? '';
  if (at < 0) return hostProblem(host);
  url.user = authority.slice(0, at);
  const userProblem = /^[\w.:~!$&'()*+,;=%@-]*$/.test(url.user) ? badEscape(url.user) : 'net/url: invalid userinfo';
  return hostProblem(host) ?? userProblem;
}

function read(text: string, request: boolean): Url | string {
  if (/[^ -~\x80-\uffff]/.test(text)) return 'net/url: invalid control character in URL';
  if (request && !text) return 'empty url';
  if (text.startsWith(':')) return 'missing protocol scheme';
  const [prefix = '', scheme = ''] = /^([a-z][a-z\d+.-]*):/i.exec(text) ?? [];
  const [rest, query] = cut(text.slice(prefix.length), '?');
  const url: Url = {
    scheme: scheme.toLowerCase(),
    opaque: '',
    user: undefined,
    host: '',
    path: rest,
    query,
    fragment: '',
  };
  if (!rest.startsWith('/') && text !== '*') {
    if (scheme) return { ...url, opaque: rest, path: '' };
    if (request) return 'invalid URI for request';
    if (cut(rest, '/')[0].includes(':')) return 'first path segment in URL cannot contain colon';
  }
  if (!rest.startsWith('//') || (!scheme && (request || rest.startsWith('///')))) return badEscape(rest) ?? url;
  const [authority] = cut(rest.slice(2), '/');
  url.path = rest.slice(2 + authority.length);
  return readAuthority(authority, url) ?? badEscape(url.path) ?? url;
}

const failure = (text: string, why: string): string => `parse ${quote(text)}: ${why}`;

/** A URL, or Go's message for why the text is not one. */
export function parseUrl(text: string): Url | string {
  const [main, fragment] = cut(text, '#');
  const url = read(main, false);
  if (typeof url === 'string') return failure(main, url);
  const problem = badEscape(fragment);
  return problem ? failure(text, problem) : { ...url, fragment };
}

/** Go's message for why the text is neither an absolute URL nor an absolute path. */
export function requestUriProblem(text: string): string | undefined {
  const url = read(text, true);
  return typeof url === 'string' ? failure(text, url) : undefined;
}

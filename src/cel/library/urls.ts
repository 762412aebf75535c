import { parseUrl, requestUriProblem, type Url, unescapeUrl } from '../../api/url.ts';
import type { Meter } from '../meter.ts';
import { type Overload, overload, scanning } from '../overload.ts';
import { BuiltMap, fail, Opaque, type Value } from '../values.ts';
import { reading } from './conversions.ts';

const percentEncode = (text: string): string => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');

function escapedPath({ path }: Url): string {
  if (/^[\w.~$&+,/:;=@!'()*[\]%-]*$/.test(path)) return path;
  return (unescapeUrl(path) ?? '').replace(/[^\w.~$&+,/:;=@-]+/g, percentEncode);
}

function toUrl(text: string): Opaque<Url> {
  const url = requestUriProblem(text) ?? parseUrl(text);
  if (typeof url === 'string') return fail(`URL parse error during conversion from string: ${url}`);
  return new Opaque('kubernetes.URL', url, JSON.stringify({ ...url, path: escapedPath(url) }));
}

function queryOf({ query }: Url): BuiltMap {
  const values = new BuiltMap();
  for (const pair of query.split('&')) {
    const [name = '', ...rest] = pair.replaceAll('+', ' ').split('=');
    const key = unescapeUrl(name);
    const value = unescapeUrl(rest.join('='));
    if (!pair || pair.includes(';') || key === undefined || value === undefined) continue;
    const list = (values.get(key) as string[] | undefined) ?? [];
    list.push(value);
    values.set(key, list);
  }
  return values;
}

const PARTS: Record<string, (url: Url) => Value> = {
  'getScheme() string': ({ scheme }) => scheme,
  'getHost() string': ({ host }) => host,
  'getHostname() string': ({ host }) => host.replace(/:\d*$/, '').replace(/^\[(.*)\]$/, '$1'),
  'getPort() string': ({ host }) => /:(\d*)$/.exec(host)?.[1] ?? '',
  'getEscapedPath() string': escapedPath,
  'getQuery() map<string,list<string>>': queryOf,
};

export const urls = (): Overload[] => [
  overload(
    'url(string) URL',
    toUrl,
    scanning(1, (input) => input),
  ),
  overload(
    'isURL(string) bool',
    reading((text) => !requestUriProblem(text)),
  ),
  ...Object.entries(PARTS).map(([signature, read]) =>
    overload(`URL:${signature}`, ({ value, identity }: Opaque<Url>, meter: Meter) => {
      meter.work(String(identity).length);
      return read(value);
    }),
  ),
];

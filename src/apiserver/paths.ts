import type { User } from '../api/object.ts';
import type { Release } from '../api/release.ts';
import { noSuchPath, StatusError } from '../api/status.ts';
import { minorOf } from '../api/version.ts';
import { GOARCH, GOOS } from '../base/platform.ts';
import type { Resource } from '../registry/resource.ts';
import { serveAdministration } from './administration.ts';
import { serveDiscovery } from './discovery/serve.ts';
import { healthMetrics, serveHealth } from './health.ts';
import { issuerPaths, serveIssuer } from './issuer.ts';
import type { Reply } from './reply.ts';
import type { ApiServer } from './server.ts';

const versionInfo = ({ version, has }: Release): object => ({
  major: '1',
  minor: String(minorOf(version)),
  ...(has.emulationInVersion && {
    emulationMajor: '1',
    emulationMinor: String(minorOf(version)),
    minCompatibilityMajor: '1',
    minCompatibilityMinor: String(minorOf(version) - 1),
  }),
  gitVersion: version,
  gitCommit: '',
  gitTreeState: '',
  buildDate: '1970-01-01T00:00:00Z',
  goVersion: `node${process.versions.node}`,
  compiler: 'coracle',
  platform: `${GOOS}/${GOARCH}`,
});
const FIXED_PATHS = [
  '/api',
  '/apis',
  '/healthz',
  '/livez',
  '/metrics',
  '/metrics/slis',
  '/openapi/v2',
  '/openapi/v3',
  '/readyz',
  '/version',
];

export const methodNotAllowed = (): StatusError =>
  new StatusError(405, 'MethodNotAllowed', 'the server does not allow this method on the requested resource', {});

/** Upstream answers with a Status only below a built-in group. */
export function unknownPath({ registry }: ApiServer, reply: Reply, path: string): void {
  const [, root, group] = path.split('/');
  if (root === 'api' || (root === 'apis' && registry.catalog.all.some((each) => each.group === group && !each.custom)))
    throw noSuchPath();
  reply.text(404, '404 page not found\n');
}

function rootPaths({ aggregator, tokens }: ApiServer): string[] {
  const ofGroups = aggregator.groups.flatMap(({ name, versions }) => {
    const root = name ? `/apis/${name}` : '/api';
    return [root, ...versions.map(({ version }) => `${root}/${version}`)];
  });
  return [...new Set([...FIXED_PATHS, ...issuerPaths(tokens), ...ofGroups])].sort();
}

/** Everything that is not a resource. */
export async function servePath(server: ApiServer, reply: Reply, user: User, path: string): Promise<void> {
  const [root = '', ...rest] = path.split('/').filter(Boolean);
  const { catalog, release } = server.registry;
  const json = (value: object): void =>
    reply.bytes(200, 'application/json', Buffer.from(JSON.stringify(value, null, 2)));
  if (root === 'healthz' || root === 'livez' || root === 'readyz')
    return serveHealth(server, reply, root, rest.join('/'));
  const metrics = (text: string): void =>
    reply.bytes(200, 'text/plain; version=0.0.4; charset=utf-8', Buffer.from(text));
  if (path === '/metrics') return metrics(server.flow.metrics() + server.monitor.metrics());
  if (path === '/metrics/slis') return metrics(healthMetrics(server));
  if (root === 'coracle') return serveAdministration(server, reply, user, rest);
  if (!root) return json({ paths: rootPaths(server) });
  const ofIssuer = issuerPaths(server.tokens).includes(path);
  if (!ofIssuer && !['version', 'api', 'apis', 'openapi'].includes(root)) return unknownPath(server, reply, path);

  // The lists of groups, a CRD's discovery and OpenAPI are given whatever the method.
  const [group, version] = rest;
  const isBuiltIn = (each: Resource): boolean =>
    each.group === group && each.version === version && each.served && !each.custom;
  if (reply.exchange.method !== 'GET' && (root === 'apis' ? catalog.all.some(isBuiltIn) : root !== 'openapi'))
    throw methodNotAllowed();
  if (ofIssuer) return serveIssuer(server.tokens, reply, path);
  if (root === 'version' && !rest.length) return json(versionInfo(release));
  const { groups } = server.aggregator;
  if (root === 'api' && serveDiscovery(release.schema, groups, reply, '', rest[0])) return;
  if (root === 'apis' && serveDiscovery(release.schema, groups, reply, rest[0], rest[1])) return;
  if (root === 'openapi') {
    const { serveOpenApi } = await import('./openapi/serve.ts');
    if (await serveOpenApi(release, catalog.all, groups, reply, rest)) return;
  }
  unknownPath(server, reply, path);
}

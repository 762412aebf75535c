import { createHash } from 'node:crypto';

const AGGREGATED = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };

async function groupVersionPaths(api, only) {
  const { groups } = (await api.quiet.get('/apis')).body;
  return [
    'api/v1',
    ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => `apis/${groupVersion}`)),
  ].filter((path) => only.test(path));
}

/** Without descriptions, which are upstream's prose, and with keys in order. */
export function facts(value) {
  if (Array.isArray(value)) return value.map(facts);
  if (typeof value !== 'object' || value === null) return value;
  const keys = Object.keys(value).filter((key) => key !== 'description' || typeof value[key] !== 'string');
  return Object.fromEntries(keys.sort().map((key) => [key, facts(value[key])]));
}

/** The documents are megabytes long, so each entry is compared by a digest. */
export const digests = (entries, simplify = (entry) => entry) =>
  Object.fromEntries(
    Object.entries(entries).map(([name, entry]) => [
      name,
      process.env.CORACLE_WHOLE_OPENAPI
        ? facts(simplify(entry))
        : createHash('sha256')
            .update(JSON.stringify(facts(simplify(entry))))
            .digest('base64url')
            .slice(0, 6),
    ]),
  );

function withSortedKinds(schema) {
  const kinds = schema['x-kubernetes-group-version-kind']?.map(
    ({ group, version, kind }) => `${group}/${version}/${kind}`,
  );
  return { ...schema, 'x-kubernetes-group-version-kind': kinds?.sort() };
}

/** Discovery and OpenAPI of every version that is served, or in detail `only` of those. */
export function comparePublished(compare, only = /./) {
  compare('plain discovery', async (api) => {
    api.note('core versions', (await api.quiet.get('/api')).body.versions);
    await api.get('/apis');
    await api.get('/apis/autoscaling');
    for (const path of await groupVersionPaths(api, only)) await api.get(`/${path}`);
  });

  compare('aggregated discovery', async (api) => {
    for (const path of ['/api', '/apis']) {
      const { headers } = await api.get(path, AGGREGATED);
      const again = await api.quiet.send('GET', path, undefined, { ...AGGREGATED, 'if-none-match': headers.etag });
      api.note('headers', [headers['content-type'], headers['cache-control'], again.status]);
    }
  });

  compare('OpenAPI 3', async (api) => {
    // Upstream calls its index plain text.
    const index = JSON.parse((await api.quiet.get('/openapi/v3')).bytes).paths;
    for (const path of await groupVersionPaths(api, only)) {
      const { paths, components } = (await api.quiet.get(index[path].serverRelativeURL)).body;
      api.note(`${path} paths`, digests(paths));
      api.note(`${path} schemas`, digests(components.schemas, withSortedKinds));
    }
  });

  compare('OpenAPI 2', async (api) => {
    const { definitions, paths } = (await api.quiet.get('/openapi/v2')).body;
    // Upstream also documents its discovery and version endpoints.
    const ofResources = Object.entries(definitions).filter(
      ([name]) =>
        !/\.(Info|APIGroup(List)?|APIVersions|GroupVersionForDiscovery|ServerAddressByClientCIDR)$/.test(name),
    );
    api.note(
      'definitions',
      digests(Object.fromEntries(ofResources.filter(([name]) => only.test(name))), withSortedKinds),
    );
    api.note('paths', Object.keys(paths).filter((path) => /^\/(api|apis\/[^/]+)\/v\d\//.test(path)).length);
  });
}

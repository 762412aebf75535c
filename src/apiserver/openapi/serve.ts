import type { Release } from '../../api/release.ts';
import { shortVersion } from '../../api/version.ts';
import { stringify } from '../../base/json.ts';
import { lazy, perObject } from '../../base/lazy.ts';
import { TimeSlice } from '../../base/time-slice.ts';
import type { Resource } from '../../registry/resource.ts';
import { groupsOf, type ServedGroup, type ServedVersion } from '../discovery/groups.ts';
import { parseAccept } from '../negotiation.ts';
import type { Reply } from '../reply.ts';
import { encodeSwagger } from './gnostic.ts';
import type { Document } from './model.ts';
import { pathsOf } from './paths.ts';
import { publish, publishJson } from './publish.ts';
import { Schemas, sortedByKey } from './schemas.ts';
import { type Swagger, toSwagger } from './swagger.ts';

const JSON_TYPE = 'application/json';
const SWAGGER_PROTOBUF = 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf';

async function documentOf(release: Release, version: ServedVersion): Promise<Document> {
  const custom = version.resources.every((resource) => resource.custom);
  const schemas = new Schemas(release.schema);
  const paths = sortedByKey(await pathsOf(version, schemas));
  const securitySchemes = { BearerToken: { type: 'apiKey', name: 'authorization', in: 'header' } };
  return {
    openapi: '3.0.0',
    info: custom
      ? { title: 'Kubernetes CRD Swagger', version: 'v0.1.0' }
      : { title: 'Kubernetes', version: shortVersion(release.version) },
    paths,
    components: { schemas: schemas.all, securitySchemes: custom ? undefined : securitySchemes },
  };
}

async function swaggerOf(release: Release, versions: readonly ServedVersion[]): Promise<Swagger> {
  const slice = new TimeSlice();
  const documents: Document[] = [];
  for (const version of versions) {
    documents.push(await documentOf(release, version));
    if (slice.isSpent) await slice.renew();
  }
  return toSwagger(documents);
}

function newLibrary(release: Release, all: readonly Resource[]) {
  const versions = groupsOf(all).flatMap((group) =>
    group.versions.map((version) => ({ path: `${group.name ? 'apis' : 'api'}/${version.apiVersion}`, version })),
  );
  const swagger = (): Promise<Swagger> =>
    swaggerOf(
      release,
      versions.map(({ version }) => version),
    );
  return {
    v3: new Map(
      versions.map(({ path, version }) => [path, lazy(async () => publishJson(await documentOf(release, version)))]),
    ),
    v2: {
      [JSON_TYPE]: lazy(async () => publishJson(await swagger())),
      [SWAGGER_PROTOBUF]: lazy(async () => publish(await encodeSwagger(await swagger()))),
    },
  };
}

/** Each document is made on first use, and again only after the catalog has changed. */
const librariesOf = perObject((release: Release) => perObject((all: readonly Resource[]) => newLibrary(release, all)));

function choose<T extends string>(reply: Reply, types: T[]): T | undefined {
  // Older clients spell the protobuf type with an @, which is not legal in a Content-Type.
  const offers = parseAccept(reply.exchange.headers.accept ?? '').map(({ type }) =>
    type.endsWith('/*') ? JSON_TYPE : type.replace('@', '.'),
  );
  const chosen = offers.find((discovered): discovered is T => types.includes(discovered as T));
  if (!chosen) reply.text(406, `only the following media types are accepted: ${types.join(', ')}\n`);
  return chosen;
}

/** `path` is what follows `/openapi`. Returns false if there is no such document. */
export async function serveOpenApi(
  release: Release,
  all: readonly Resource[],
  groups: readonly ServedGroup[],
  reply: Reply,
  [version, ...rest]: string[],
): Promise<boolean> {
  const { v2, v3 } = librariesOf(release)(all);
  if (version === 'v2' && !rest.length) {
    const type = choose(reply, [JSON_TYPE, SWAGGER_PROTOBUF] as const as (keyof typeof v2)[]);
    if (!type) return true;
    const { body, hash } = await v2[type]();
    reply.cached(type, body, hash, {});
    return true;
  }
  if (version === 'v3' && !rest.length) {
    const slice = new TimeSlice();
    const urls = new Map<string, string>();
    for (const [path, document] of v3) {
      urls.set(path, `/openapi/v3/${path}?hash=${(await document()).hash}`);
      if (slice.isSpent) await slice.renew();
    }
    for (const { apiVersion, remote } of groups.flatMap(({ versions }) => versions))
      if (remote?.discovered?.openApiUrl) urls.set(`apis/${apiVersion}`, remote.discovered.openApiUrl);
    const paths = sortedByKey([...urls].map(([path, serverRelativeURL]) => [path, { serverRelativeURL }]));
    reply.bytes(200, JSON_TYPE, Buffer.from(stringify({ paths })));
    return true;
  }
  const document = version === 'v3' ? await v3.get(rest.join('/'))?.() : undefined;
  if (document && choose(reply, [JSON_TYPE])) {
    const permanent = reply.query.text('hash') === document.hash;
    reply.cached(
      JSON_TYPE,
      document.body,
      document.hash,
      permanent ? { 'cache-control': 'public, immutable, max-age=31536000' } : {},
    );
  }
  return document !== undefined;
}

import { createHash } from 'node:crypto';
import { type ApiSchema, FULL_SCHEMA } from '../../api/schema.ts';
import type { StructShape } from '../../api/shape.ts';
import { perObject } from '../../base/lazy.ts';
import { normalize } from '../../codec/normalize.ts';
import { encodeObject, type Typed } from '../encoding.ts';
import { MEDIA_TYPES, notAcceptable, type Representation } from '../negotiation.ts';
import type { Reply } from '../reply.ts';
import { aggregatedGroup, groupSummary, isServed, resourceList } from './documents.ts';
import { AGGREGATOR_GROUP, byText, type ServedGroup } from './groups.ts';

const AGGREGATED = { kind: 'APIGroupDiscoveryList', apiVersion: 'apidiscovery.k8s.io/v2' };

const finished = (document: Typed & Record<string, unknown>, schema = FULL_SCHEMA): Typed =>
  normalize(schema.kind(document.apiVersion ?? 'v1', document.kind ?? '') as StructShape, document);

/** The documents of `/api` and `/apis`, made once for each state of what is served. */
const aggregatedOf = perObject((schema: ApiSchema) =>
  perObject((groups: ServedGroup[]) => {
    const documentOf = (core: boolean) => {
      const document = finished(
        {
          ...AGGREGATED,
          items: groups.filter(({ name, versions }) => core === !name && versions.some(isServed)).map(aggregatedGroup),
        },
        schema,
      );
      return { document, etag: createHash('sha512').update(JSON.stringify(document)).digest('hex').toUpperCase() };
    };
    return { core: documentOf(true), named: documentOf(false) };
  }),
);

function serveAggregated(
  schema: ApiSchema,
  groups: ServedGroup[],
  core: boolean,
  reply: Reply,
  representation: Representation,
): void {
  const { document, etag } = aggregatedOf(schema)(groups)[core ? 'core' : 'named'];
  const contentType = `${MEDIA_TYPES[representation.format]};g=apidiscovery.k8s.io;v=v2;as=${AGGREGATED.kind}`;
  reply.cached(contentType, encodeObject(document, representation), etag, { 'cache-control': 'public' });
}

/** The plain list begins with the group of APIServices, and breaks ties by their names, which begin with the version. */
function inPlainOrder(a: ServedGroup, b: ServedGroup): number {
  const rank = ({ name, priority }: ServedGroup): number => (name === AGGREGATOR_GROUP ? Infinity : priority);
  const firstName = ({ name, priority, versions }: ServedGroup): string =>
    versions.flatMap((each) => (each.groupPriorityMinimum === priority ? `${each.version}.${name}` : [])).sort()[0] ??
    '';
  return rank(b) - rank(a) || byText(firstName(a), firstName(b));
}

function plainDocument(
  groups: ServedGroup[],
  reply: Reply,
  name: string | undefined,
  version: string | undefined,
): Typed | undefined {
  if (name === undefined)
    return finished({
      kind: 'APIGroupList',
      apiVersion: 'v1',
      groups: groups
        .filter((each) => each.name)
        .sort(inPlainOrder)
        .map(groupSummary),
    });
  const group = groups.find((each) => each.name === name);
  if (version) {
    const served = group?.versions.find((each) => each.version === version);
    return served?.resources.length ? finished(resourceList(served)) : undefined;
  }
  if (name) return group && finished({ kind: 'APIGroup', apiVersion: 'v1', ...groupSummary(group) });
  const { host, ':authority': serverAddress = host } = reply.exchange.headers;
  return finished({
    kind: 'APIVersions',
    versions: ['v1'],
    serverAddressByClientCIDRs: [{ clientCIDR: '0.0.0.0/0', serverAddress }],
  });
}

/** `group` is empty below `/api`, and absent for `/apis` itself. Returns false if there is no such group or version. */
export function serveDiscovery(
  schema: ApiSchema,
  groups: ServedGroup[],
  reply: Reply,
  group: string | undefined,
  version: string | undefined,
): boolean {
  const isRoot = !group && !version;
  const representation = reply.negotiate(
    (as) => isRoot && as.kind === AGGREGATED.kind && as.apiVersion === AGGREGATED.apiVersion,
  );
  if (!representation) throw notAcceptable();
  if (representation.as) {
    serveAggregated(schema, groups, group === '', reply, representation);
    return true;
  }
  const document = plainDocument(groups, reply, group, version);
  if (document) reply.object(200, document, representation);
  return document !== undefined;
}

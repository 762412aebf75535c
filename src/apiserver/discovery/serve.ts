import { createHash } from 'node:crypto';
import { kindShape } from '../../api/schema.ts';
import type { StructShape } from '../../api/shape.ts';
import { perObject } from '../../base/lazy.ts';
import { normalize } from '../../codec/normalize.ts';
import type { Resource } from '../../registry/resource.ts';
import { encodeObject, type Typed } from '../encoding.ts';
import { MEDIA_TYPES, notAcceptable, type Representation } from '../negotiation.ts';
import type { Reply } from '../reply.ts';
import { aggregatedGroup, groupSummary, resourceList } from './documents.ts';
import { groupsOf, type ServedGroup } from './groups.ts';

const AGGREGATED = { kind: 'APIGroupDiscoveryList', apiVersion: 'apidiscovery.k8s.io/v2' };

const finished = (document: Typed & Record<string, unknown>): Typed =>
  normalize(kindShape(document.apiVersion ?? 'v1', document.kind ?? '') as StructShape, document);

/** The documents of `/api` and `/apis`, made once for each state of the catalog. */
const aggregatedOf = perObject((groups: ServedGroup[]) => {
  const documentOf = (core: boolean) => {
    const document = finished({
      ...AGGREGATED,
      items: groups.filter(({ name }) => core === !name).map(aggregatedGroup),
    });
    return { document, etag: createHash('sha512').update(JSON.stringify(document)).digest('hex').toUpperCase() };
  };
  return { core: documentOf(true), named: documentOf(false) };
});

function serveAggregated(groups: ServedGroup[], core: boolean, reply: Reply, representation: Representation): void {
  const { document, etag } = aggregatedOf(groups)[core ? 'core' : 'named'];
  const contentType = `${MEDIA_TYPES[representation.format]};g=apidiscovery.k8s.io;v=v2;as=${AGGREGATED.kind}`;
  reply.cached(contentType, encodeObject(document, representation), etag, { 'cache-control': 'public' });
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
      groups: groups.filter((each) => each.name).map(groupSummary),
    });
  const group = groups.find((each) => each.name === name);
  if (version) {
    const served = group?.versions.find((each) => each.version === version);
    return served && finished(resourceList(served));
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
  all: readonly Resource[],
  reply: Reply,
  group: string | undefined,
  version: string | undefined,
): boolean {
  const groups = groupsOf(all);
  const isRoot = !group && !version;
  const representation = reply.negotiate(
    (as) => isRoot && as.kind === AGGREGATED.kind && as.apiVersion === AGGREGATED.apiVersion,
  );
  if (!representation) throw notAcceptable();
  if (representation.as) {
    serveAggregated(groups, group === '', reply, representation);
    return true;
  }
  const document = plainDocument(groups, reply, group, version);
  if (document) reply.object(200, document, representation);
  return document !== undefined;
}

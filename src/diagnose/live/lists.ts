// The objects of a running cluster, as far as the user may list them.
import { type List, splitApiVersion } from '../../api/object.ts';
import { hasReason } from '../../api/status.ts';
import { DIAGNOSIS_AGENT } from '../../base/agents.ts';
import { messageOf } from '../../base/log.ts';
import type { ServedResource } from '../../client/client.ts';
import { prefixOf } from '../../client/http/discovery.ts';
import type { Transport } from '../../client/http/transport.ts';
import type { Dumped } from '../input/objects.ts';
import { scopeOf } from '../objects/coverage.ts';
import { outlineOf } from '../objects/item.ts';

const PAGE = 500;
const MAX_OF_A_KIND = 200_000;
const AT_ONCE = 8;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
/** Warnings, and the one normal Event that says why a container was restarted. */
const EVENTS = ['type=Warning', 'reason=Killing'];

export interface Listed {
  objects: Dumped[];
  /** The lists that were read to their end. */
  scopes: Set<string>;
  /** The resources that were not, by the reason. */
  failures: Map<string, string[]>;
}

export const holdsData = ({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean =>
  apiVersion === 'v1' && (kind === 'Secret' || kind === 'ConfigMap');

async function list(
  transport: Transport,
  resource: ServedResource,
  namespace?: string,
  fieldSelector?: string,
): Promise<Dumped[]> {
  const { apiVersion, kind, plural } = resource;
  const path = `${prefixOf(apiVersion)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${plural}`;
  const accept = holdsData(resource) ? METADATA_ONLY : undefined;
  const objects: Dumped[] = [];
  let next: string | undefined;
  do {
    if (objects.length >= MAX_OF_A_KIND) throw new Error(`there are over ${MAX_OF_A_KIND.toLocaleString('en')}`);
    const query = { limit: PAGE, continue: next, fieldSelector };
    const page = await transport.call<List<Dumped>>({ method: 'GET', agent: DIAGNOSIS_AGENT, path, query, accept });
    for (const item of page.items ?? [])
      objects.push(accept && kind === 'Secret' ? outlineOf(item) : { ...item, apiVersion, kind });
    next = page.metadata.continue;
  } while (next);
  return objects;
}

/** What may not be listed across the cluster is listed in `home`, the kubeconfig's namespace. */
export async function listAll(
  transport: Transport,
  resources: readonly ServedResource[],
  home: string,
): Promise<Listed> {
  const lists = new Map<ServedResource, Dumped[]>();
  const scopes = new Set<string>();
  const failures = new Map<string, string[]>();
  const fail = ({ plural }: ServedResource, why: string): unknown =>
    failures.set(why, [...(failures.get(why) ?? []), plural]);
  async function read(resource: ServedResource, namespace?: string): Promise<void> {
    const { apiVersion, kind, namespaced } = resource;
    try {
      const selectors = apiVersion === 'v1' && kind === 'Event' ? EVENTS : [undefined];
      lists.set(
        resource,
        (await Promise.all(selectors.map((each) => list(transport, resource, namespace, each)))).flat(),
      );
      scopes.add(scopeOf(splitApiVersion(apiVersion).group, kind, namespace));
      if (namespace) fail(resource, `this user may list them only in ${namespace}`);
    } catch (error) {
      if (!hasReason(error, 'Forbidden')) fail(resource, messageOf(error));
      else if (namespaced && !namespace) await read(resource, home);
      else fail(resource, 'this user may not list them');
    }
  }
  const queue = resources.filter(({ apiVersion }) => !apiVersion.startsWith('events.k8s.io/')).values();
  await Promise.all(
    Array.from({ length: AT_ONCE }, async () => {
      for (const resource of queue) await read(resource);
    }),
  );
  return { objects: resources.flatMap((each) => lists.get(each) ?? []), scopes, failures };
}

// Stores another cluster's objects as they were, with their statuses, uids and times, and without admission.
import type { CustomResourceDefinition } from '../api/generated/apiextensions-v1.ts';
import { type KubeObject, keyOf, splitApiVersion } from '../api/object.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { clone } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { normalize, normalizeDraft } from '../codec/normalize.ts';
import type { Dumped } from '../diagnose/input/objects.ts';
import { convertOne } from '../registry/stored.ts';
import { revisionOf } from '../storage/store.ts';

const DEFINITION = 'CustomResourceDefinition';

/** For a custom resource whose definition is not in the dump. Its plural is a guess. */
function definitionFor({ apiVersion, kind, metadata }: Dumped): object {
  const { group, version } = splitApiVersion(apiVersion);
  const plural = `${kind
    .toLowerCase()
    .replace(/(?<![aeiou])y$/, 'ie')
    .replace(/(s|x|ch|sh)$/, '$1e')}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    metadata: {
      name: `${plural}.${group}`,
      annotations: { 'api-approved.kubernetes.io': 'unapproved, made up for a dump' },
    },
    spec: {
      group,
      names: { kind, plural },
      scope: metadata.namespace ? 'Namespaced' : 'Cluster',
      versions: [{ name: version, served: true, storage: true, schema }],
    },
  };
}

export async function loadDump(
  { registry: { catalog, store, release }, loopback: client, clock, random }: ApiServer,
  dump: readonly Dumped[],
  warn: (text: string) => void = () => {},
): Promise<void> {
  async function load(object: Dumped): Promise<void> {
    const { apiVersion, kind } = object;
    // Nothing that a dump names is ever dialled.
    if (kind === 'APIService') return;
    if (!catalog.byKind(apiVersion, kind) && !release.schema.kind(apiVersion, kind))
      await client.resource('apiextensions.k8s.io/v1', DEFINITION).create(definitionFor(object));
    const resource = catalog.byKind(apiVersion, kind);
    if (resource && !resource.custom && !resource.served) throw new Error(`this cluster does not serve ${apiVersion}`);
    if (!resource?.verbs.includes('watch')) throw new Error(`${apiVersion} does not store it`);
    const draft = normalizeDraft<KubeObject>(resource.shape, clone(object));
    Object.assign(draft.metadata, {
      uid: draft.metadata.uid ?? random.stream('dumped uid', keyOf(draft.metadata)).uuid(),
      namespace: resource.namespaced ? (draft.metadata.namespace ?? 'default') : undefined,
    });
    if (kind === DEFINITION) (draft as CustomResourceDefinition).spec.conversion = { strategy: 'None' };
    resource.defaults?.(draft);
    const converted = await convertOne(resource, normalize(resource.shape, draft), resource.storageVersion);
    const key = keyOf(draft.metadata);
    await store.put(resource.collection, key, converted, {
      expected: revisionOf(await store.get(resource.collection, key)),
    });
  }

  async function loadAll(objects: readonly Dumped[]): Promise<void> {
    for (const object of objects)
      await load(object).catch((error) =>
        warn(`${object.kind} ${keyOf(object.metadata)} is left out: ${messageOf(error)}`),
      );
  }

  await loadAll(dump.filter(({ kind }) => kind === DEFINITION));
  await catalog.byKind('apiextensions.k8s.io/v1', DEFINITION)?.start?.({ client, now: clock.now() });
  await loadAll(dump.filter(({ kind }) => kind !== DEFINITION));
  const namespaces = client.resource('v1', 'Namespace');
  for (const name of new Set(dump.flatMap(({ metadata }) => metadata.namespace ?? []))) {
    if (!(await namespaces.find({ name })))
      await namespaces.create({ metadata: { name } }).catch((error) => warn(messageOf(error)));
  }
}

import type { CustomResourceDefinition } from '../../api/generated/apiextensions-v1.ts';
import type { APIService, APIServiceSpec } from '../../api/generated/apiregistration-v1.ts';
import { deepEqual } from '../../base/json.ts';
import { readyMade } from '../../registry/ready-made.ts';
import { API_SERVICES, LOCAL, withAvailability } from '../../rules/api-service.ts';
import { revisionOf } from '../../storage/store.ts';
import { StoreCache } from '../../storage/store-cache.ts';
import { AGGREGATOR_GROUP, CUSTOM_PRIORITY, groupsOf } from '../discovery/groups.ts';
import type { ApiServer } from '../server.ts';

const LABEL = 'kube-aggregator.kubernetes.io/automanaged';
const DEFINITIONS = 'apiextensions.k8s.io/customresourcedefinitions';
const TYPE = { kind: 'APIService', apiVersion: `${AGGREGATOR_GROUP}/v1` };

const nameOf = ({ version, group = '' }: APIServiceSpec): string => `${version}.${group}`;

function specsOf(definition: CustomResourceDefinition | undefined): APIServiceSpec[] {
  const served = definition?.spec.versions?.filter((each) => each.served) ?? [];
  return served.map(({ name }) => ({ group: definition?.spec.group, version: name, ...CUSTOM_PRIORITY }));
}

const namesOf = (definition: CustomResourceDefinition | undefined): string[] => specsOf(definition).map(nameOf);

/**
 * Registers what this server serves itself. Built-in versions are put right once, at start-up, and those of CRDs all
 * the time. An APIService without the label is somebody else's, and is left alone.
 */
export async function manageLocalApiServices(
  { registry, clock, random, log, signal }: ApiServer,
  apiServices: StoreCache<APIService>,
): Promise<void> {
  const { store, catalog } = registry;
  const builtIn = new Map<string, APIServiceSpec>();
  for (const { name, versions } of groupsOf(catalog.all)) {
    for (const { version, groupPriorityMinimum, versionPriority, resources } of versions) {
      const spec = { ...(name && { group: name }), version, groupPriorityMinimum, versionPriority };
      if (name !== AGGREGATOR_GROUP && resources.some(({ custom }) => !custom)) builtIn.set(nameOf(spec), spec);
    }
  }
  const definitions = await new StoreCache<CustomResourceDefinition>(DEFINITIONS, namesOf).start(store);

  /** A write that loses a race is not retried, since the winner's write brings another call. */
  async function reconcile(name: string, starting = false): Promise<void> {
    const existing = (await store.get(API_SERVICES, name)) as APIService | undefined;
    const mode = existing?.metadata.labels?.[LABEL];
    const managed = !existing || mode === 'true' || (mode === 'onstart' && starting);
    if (!managed || signal.aborted || (builtIn.has(name) && !starting)) return;
    const spec = builtIn.get(name) ?? specsOf(definitions.by(name)[0]).find((each) => nameOf(each) === name);
    const expected = revisionOf(existing);
    if (deepEqual(spec, existing?.spec)) return;
    if (!spec) return void (await store.delete(API_SERVICES, name, expected));
    const now = clock.now();
    const labels = { [LABEL]: builtIn.has(name) ? 'onstart' : 'true' };
    const base = existing ?? readyMade(TYPE, { name, labels }, { spec }, { manager: 'kube-apiserver', now, random });
    const apiService: APIService = { ...base, spec, status: withAvailability(existing?.status ?? {}, LOCAL, now) };
    await store.put(API_SERVICES, name, apiService, { expected });
  }

  const names = [
    ...builtIn.keys(),
    ...definitions.list().flatMap(namesOf),
    ...apiServices.list().map(({ metadata }) => metadata.name ?? ''),
  ];
  const started = Promise.all([...new Set(names)].map((name) => reconcile(name, true)));
  const later = (name: string): void =>
    void started.then(() => reconcile(name)).catch((error) => log.error(error, 'Could not register an API', { name }));
  definitions.onChange((_, definition, previous) => {
    const after = namesOf(definition);
    const before = namesOf(previous);
    if (!deepEqual(after, before)) for (const name of new Set([...after, ...before])) later(name);
  });
  await started;
  apiServices.onChange(later);
}

import type { CustomResourceDefinition } from '../../api/generated/apiextensions-v1.ts';
import type { APIService, APIServiceSpec } from '../../api/generated/apiregistration-v1.ts';
import { deepEqual } from '../../base/json.ts';
import { readyMade } from '../../registry/ready-made.ts';
import { API_SERVICES, LOCAL, withAvailability } from '../../rules/api-service.ts';
import { revisionOf } from '../../storage/store.ts';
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

/**
 * Registers what this server serves itself. Built-in versions are put right once, at start-up, and those of CRDs all
 * the time. An APIService without the label is somebody else's, and is left alone.
 */
export async function manageLocalApiServices({ registry, clock, log, signal }: ApiServer): Promise<void> {
  const { store, catalog } = registry;
  const builtIn = new Map<string, APIServiceSpec>();
  for (const { name, versions } of groupsOf(catalog.all)) {
    for (const { version, groupPriorityMinimum, versionPriority, resources } of versions) {
      const spec = { ...(name && { group: name }), version, groupPriorityMinimum, versionPriority };
      if (name !== AGGREGATOR_GROUP && resources.some(({ custom }) => !custom)) builtIn.set(nameOf(spec), spec);
    }
  }
  /** With the number of CRDs that serve each. */
  const custom = new Map<string, { spec: APIServiceSpec; users: number }>();

  /** A write that loses a race is not retried, since the winner's write brings another call. */
  async function reconcile(name: string, starting = false): Promise<void> {
    const existing = (await store.get(API_SERVICES, name)) as APIService | undefined;
    const mode = existing?.metadata.labels?.[LABEL];
    const managed = !existing || mode === 'true' || (mode === 'onstart' && starting);
    if (!managed || signal.aborted || (builtIn.has(name) && !starting)) return;
    const spec = builtIn.get(name) ?? custom.get(name)?.spec;
    const expected = revisionOf(existing);
    if (deepEqual(spec, existing?.spec)) return;
    if (!spec) return void (await store.delete(API_SERVICES, name, expected));
    const now = clock.now();
    const labels = { [LABEL]: builtIn.has(name) ? 'onstart' : 'true' };
    const base = existing ?? readyMade(TYPE, { name, labels }, { spec }, { manager: 'kube-apiserver', now });
    const apiService: APIService = { ...base, spec, status: withAvailability(existing?.status ?? {}, LOCAL, now) };
    await store.put(API_SERVICES, name, apiService, { expected });
  }
  const later = (name: string): void =>
    void reconcile(name).catch((error) => log.error(error, 'Could not register an API', { name }));

  function count(definition: unknown, step: number): string[] {
    return specsOf(definition as CustomResourceDefinition | undefined).map((spec) => {
      const name = nameOf(spec);
      const users = (custom.get(nameOf(spec))?.users ?? 0) + step;
      if (users) custom.set(name, { spec, users });
      else custom.delete(name);
      return name;
    });
  }

  const definitions = await store.list(DEFINITIONS);
  const registered = await store.list(API_SERVICES);
  for (const definition of definitions.objects) count(definition, 1);
  const names = [...builtIn.keys(), ...custom.keys(), ...registered.objects.map(({ metadata }) => metadata.name ?? '')];
  await Promise.all([...new Set(names)].map((name) => reconcile(name, true)));
  store.watch(DEFINITIONS, definitions.revision, ({ object, previous }) => {
    const after = count(object, 1);
    const before = count(previous, -1);
    if (!deepEqual(after, before)) for (const name of new Set([...after, ...before])) later(name);
  });
  store.watch(API_SERVICES, store.revision, ({ key }) => later(key));
}

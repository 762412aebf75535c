// Secrets and ConfigMaps that are not in an app's manifests, because something in the app makes them.
import type { Job } from '../../../api/generated/batch-v1.ts';
import { isObject } from '../../../base/json.ts';
import { perObject } from '../../../base/lazy.ts';
import { isConditionTrue } from '../../../rules/conditions.ts';
import { subjectOf } from '../../sourced-object.ts';
import { allows, grantsOf } from '../grants.ts';
import type { Inventory, Target } from '../inventory.ts';
import { type Item, isCustom } from '../item.ts';
import { containersAt, settingsOf, type Workload, workloadsOf } from '../workloads.ts';
import { podReferences } from './pod-references.ts';

const ANY = '*';
const ISSUED = /^(cert-manager\.io\/(cluster-)?issuer|kubernetes\.io\/tls-acme)$/;
const SPEAKS_OF = { Secret: /secret/i, ConfigMap: /configmap|\bcm\b/i };

const at = (value: unknown, ...path: string[]): unknown =>
  path.reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value);

/** As cert-manager, External Secrets, Sealed Secrets, Vault's operator, the CSI driver and Crossplane name them. */
function secretsOfCustom({ object }: Item): unknown[] {
  const connection = at(object, 'spec', 'writeConnectionSecretToRef', 'name');
  if (!/Certificate$|Secret/.test(object.kind)) return [connection];
  const synced = at(object, 'spec', 'secretObjects');
  return [
    at(object, 'spec', 'secretName') ??
      at(object, 'spec', 'target', 'name') ??
      at(object, 'spec', 'destination', 'name') ??
      object.metadata.name,
    ...(Array.isArray(synced) ? synced.map((each) => at(each, 'secretName')) : []),
  ];
}

/** The words that it is given, any of which may be the name. One that may create them and never says so makes any. */
function namesFromJob(inventory: Inventory, job: Workload, kind: keyof typeof SPEAKS_OF): string[] {
  const settings = containersAt(job.spec)
    .map(({ container }) => settingsOf(container))
    .join(' ');
  const speaksOfKind = SPEAKS_OF[kind].test(settings);
  const mayCreate = grantsOf(inventory, job).some((grant) => allows(grant, ['create'], kind));
  if (!speaksOfKind && !mayCreate) return [];
  const needed = podReferences(job.spec).flatMap((each) => (each.kind === kind && !each.optional ? each.name : []));
  if (!speaksOfKind && needed.length === 0) return [ANY];
  return settings.split(/[^-\w.]+/).filter((word) => !needed.includes(word));
}

const makersOf = perObject((inventory: Inventory) => {
  const makers = new Map<string, string>();
  function add({ object }: Item, kind: string, names: unknown[], maker = subjectOf(object)): void {
    for (const name of names)
      if (typeof name === 'string') makers.set(`${kind} ${object.metadata.namespace}/${name}`, maker);
  }
  for (const workload of workloadsOf(inventory).values()) {
    const { item, state } = workload;
    if (!/Job$/.test(item.object.kind)) continue;
    const ranNothing =
      inventory.isSimulated() && isConditionTrue((item as Item<Job>).object.status.conditions, 'Complete');
    for (const kind of state !== 'over' || ranNothing ? (['Secret', 'ConfigMap'] as const) : [])
      add(item, kind, namesFromJob(inventory, workload, kind));
  }
  for (const item of inventory.all('networking.k8s.io/v1', 'Ingress')) {
    const { metadata, spec } = item.object;
    if (Object.keys(metadata.annotations ?? {}).some((key) => ISSUED.test(key)))
      add(item, 'Secret', spec.tls?.map(({ secretName }) => secretName) ?? [], 'cert-manager');
  }
  for (const item of inventory.all('v1', 'Service'))
    add(item, 'Secret', [item.object.metadata.annotations?.['service.beta.openshift.io/serving-cert-secret-name']]);
  for (const item of inventory.items.filter(isCustom)) add(item, 'Secret', secretsOfCustom(item));
  return makers;
});

/** What is expected to make the target, such as `Certificate shop/web`. */
export function makerOf(inventory: Inventory, { kind, namespace, name }: Target): string | undefined {
  const makers = makersOf(inventory);
  return makers.get(`${kind} ${namespace}/${name}`) ?? makers.get(`${kind} ${namespace}/${ANY}`);
}

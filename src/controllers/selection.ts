import { suggestion } from '../base/suggestion.ts';

/** Upstream's older names for the controllers whose name is not just these with `-controller`. */
const ALIASES = new Map([
  ['attachdetach', 'persistentvolume-attach-detach-controller'],
  ['bootstrapsigner', 'bootstrap-signer-controller'],
  ['csrapproving', 'certificatesigningrequest-approving-controller'],
  ['csrcleaner', 'certificatesigningrequest-cleaner-controller'],
  ['csrsigning', 'certificatesigningrequest-signing-controller'],
  ['endpoint', 'endpoints-controller'],
  ['endpointslicemirroring', 'endpointslice-mirroring-controller'],
  ['garbagecollector', 'garbage-collector-controller'],
  ['horizontalpodautoscaling', 'horizontal-pod-autoscaler-controller'],
  ['legacy-service-account-token-cleaner', 'legacy-serviceaccount-token-cleaner-controller'],
  ['nodeipam', 'node-ipam-controller'],
  ['nodelifecycle', 'node-lifecycle-controller'],
  ['podgc', 'pod-garbage-collector-controller'],
  ['pv-protection', 'persistentvolume-protection-controller'],
  ['pvc-protection', 'persistentvolumeclaim-protection-controller'],
  ['resource-claim-controller', 'resourceclaim-controller'],
  ['root-ca-cert-publisher', 'root-ca-certificate-publisher-controller'],
  ['route', 'node-route-controller'],
  ['scheduler', 'kube-scheduler'],
  ['service', 'service-lb-controller'],
  ['storage-version-gc', 'storageversion-garbage-collector-controller'],
  ['tokencleaner', 'token-cleaner-controller'],
]);

/** Upstream's controllers that Coracle does not have. They can only be left out. */
const ABSENT = [
  'cloud-node-lifecycle-controller',
  'device-taint-eviction-controller',
  'kube-apiserver-serving-clustertrustbundle-publisher-controller',
  'node-route-controller',
  'podcertificaterequest-cleaner-controller',
  'selinux-warning-controller',
  'storage-version-migrator-controller',
  'storageversion-garbage-collector-controller',
];

export interface Switchable {
  name: string;
  offByDefault?: boolean;
}

/**
 * Reads kube-controller-manager's `--controllers`: `*` for all, `name` for one, and `-name` to leave one out. The
 * first entry for a name decides. Throws for a name that we do not have.
 */
export function selectControllers(all: readonly Switchable[], list: readonly string[]): Set<string> {
  const names = all.map(({ name }) => name);
  const decisions = new Map<string, boolean>();
  for (const entry of list.filter((each) => each !== '*')) {
    const wanted = !entry.startsWith('-');
    const given = wanted ? entry : entry.slice(1);
    const name = [given, ALIASES.get(given), `${given}-controller`].find(
      (each = '') => names.includes(each) || (!wanted && ABSENT.includes(each)),
    );
    if (!name)
      throw new Error(`Coracle has no controller ${JSON.stringify(given)}; ${suggestion(given, names.toSorted())}`);
    if (!decisions.has(name)) decisions.set(name, wanted);
  }
  const chosen = all.filter(({ name, offByDefault }) => decisions.get(name) ?? (list.includes('*') && !offByDefault));
  return new Set(chosen.map(({ name }) => name));
}

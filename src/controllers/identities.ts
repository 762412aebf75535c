import { own } from '../base/json.ts';
import { controllerAccount, type Identity, KUBE_CONTROLLER_MANAGER } from '../client/identity.ts';

/** By controller, upstream's ServiceAccount for it, where that is not the controller's name. */
const ACCOUNTS: Record<string, string> = {
  'bootstrap-signer-controller': 'bootstrap-signer',
  'certificatesigningrequest-approving-controller': 'certificate-controller',
  'certificatesigningrequest-cleaner-controller': 'certificate-controller',
  'certificatesigningrequest-signing-controller': 'certificate-controller',
  'daemonset-controller': 'daemon-set-controller',
  'endpoints-controller': 'endpoint-controller',
  'endpointslice-mirroring-controller': 'endpointslicemirroring-controller',
  'garbage-collector-controller': 'generic-garbage-collector',
  'horizontal-pod-autoscaler-controller': 'horizontal-pod-autoscaler',
  'legacy-serviceaccount-token-cleaner-controller': 'legacy-service-account-token-cleaner',
  'node-ipam-controller': 'node-controller',
  'node-lifecycle-controller': 'node-controller',
  'persistentvolume-attach-detach-controller': 'attachdetach-controller',
  'persistentvolume-binder-controller': 'persistent-volume-binder',
  'persistentvolume-expander-controller': 'expand-controller',
  'persistentvolume-protection-controller': 'pv-protection-controller',
  'persistentvolumeclaim-protection-controller': 'pvc-protection-controller',
  'pod-garbage-collector-controller': 'pod-garbage-collector',
  'replicationcontroller-controller': 'replication-controller',
  'resourceclaim-controller': 'resource-claim-controller',
  'root-ca-certificate-publisher-controller': 'root-ca-cert-publisher',
  'service-cidr-controller': 'service-cidrs-controller',
  'service-lb-controller': 'service-controller',
  'serviceaccount-controller': 'service-account-controller',
  'taint-eviction-controller': 'node-controller',
  'token-cleaner-controller': 'token-cleaner',
};

const OTHERS: Record<string, Identity> = {
  'serviceaccount-token-controller': KUBE_CONTROLLER_MANAGER,
  // Upstream has no provisioner, and so no role for one.
  'local-provisioner-controller': {
    ...KUBE_CONTROLLER_MANAGER,
    user: 'system:coracle:local-provisioner',
    groups: ['system:masters'],
  },
};

export const identityOf = (controller: string): Identity =>
  own(OTHERS, controller) ?? controllerAccount(own(ACCOUNTS, controller) ?? controller);

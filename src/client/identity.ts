// Whom each built-in component acts as: the users that upstream's are in a cluster that kubeadm has made.
import type { ObjectMeta } from '../api/object.ts';

export interface Identity {
  user: string;
  groups: readonly string[];
  /** The default field manager. */
  agent: string;
  /** The name of the ServiceAccount in `kube-system` that the user stands for. */
  serviceAccount?: string;
}

/** Gives the revision of the change because of which a controller writes to this object, if there was one. */
export type CauseOf = (written: ObjectMeta) => number | undefined;

const component = (agent: string): Identity => ({ user: `system:${agent}`, groups: [], agent });

export const KUBE_CONTROLLER_MANAGER = component('kube-controller-manager');
export const KUBE_SCHEDULER = component('kube-scheduler');
export const KUBE_PROXY = component('kube-proxy');

/** Does what the options ask for and no kubelet may: it makes pools of nodes, and objects on a pod's behalf. */
export const SIMULATOR: Identity = {
  user: 'system:coracle:simulator',
  groups: ['system:masters'],
  agent: 'coracle-simulator',
};

export const kubeletOf = (node: string): Identity => ({
  user: `system:node:${node}`,
  groups: ['system:nodes'],
  agent: 'kubelet',
});

export const controllerAccount = (serviceAccount: string): Identity => ({
  user: `system:serviceaccount:kube-system:${serviceAccount}`,
  groups: ['system:serviceaccounts', 'system:serviceaccounts:kube-system'],
  agent: KUBE_CONTROLLER_MANAGER.agent,
  serviceAccount,
});

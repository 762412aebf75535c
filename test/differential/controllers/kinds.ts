// The kinds that controller sequences write or look at.
import { ID } from '../stage.ts';

const kind = (apiVersion, plural, namespaced = true) => ({ apiVersion, plural, namespaced });

export const KINDS = {
  ClusterRole: kind('rbac.authorization.k8s.io/v1', 'clusterroles', false),
  ConfigMap: kind('v1', 'configmaps'),
  ControllerRevision: kind('apps/v1', 'controllerrevisions'),
  CronJob: kind('batch/v1', 'cronjobs'),
  DaemonSet: kind('apps/v1', 'daemonsets'),
  Deployment: kind('apps/v1', 'deployments'),
  Endpoints: kind('v1', 'endpoints'),
  EndpointSlice: kind('discovery.k8s.io/v1', 'endpointslices'),
  Gadget: kind('example.com/v1', 'gadgets', false),
  Job: kind('batch/v1', 'jobs'),
  Namespace: kind('v1', 'namespaces', false),
  PersistentVolume: kind('v1', 'persistentvolumes', false),
  PersistentVolumeClaim: kind('v1', 'persistentvolumeclaims'),
  Pod: kind('v1', 'pods'),
  PodDisruptionBudget: kind('policy/v1', 'poddisruptionbudgets'),
  ReplicaSet: kind('apps/v1', 'replicasets'),
  ReplicationController: kind('v1', 'replicationcontrollers'),
  Secret: kind('v1', 'secrets'),
  Service: kind('v1', 'services'),
  StatefulSet: kind('apps/v1', 'statefulsets'),
  StorageClass: kind('storage.k8s.io/v1', 'storageclasses', false),
  Widget: kind('example.com/v1', 'widgets'),
};

/** What controllers make from the objects of a kind. */
const PRODUCTS = {
  CronJob: ['Job', 'Pod'],
  DaemonSet: ['ControllerRevision', 'Pod'],
  Deployment: ['ReplicaSet', 'Pod'],
  Job: ['Pod'],
  ReplicaSet: ['Pod'],
  ReplicationController: ['Pod'],
  Service: ['Endpoints', 'EndpointSlice'],
  StatefulSet: ['ControllerRevision', 'Pod', 'PersistentVolumeClaim'],
  StorageClass: ['PersistentVolume', 'PersistentVolumeClaim'],
};

export const kindsIn = (steps) => [...new Set(steps.flatMap(({ kind }) => [kind, ...(PRODUCTS[kind] ?? [])]))].sort();

export function pathOf(api, kindName, ...rest) {
  const { apiVersion, plural, namespaced } = KINDS[kindName];
  if (namespaced) return api.path(apiVersion, plural, ...rest);
  return [apiVersion === 'v1' ? '/api' : '/apis', apiVersion, plural, ...rest].join('/');
}

/** Sequences share a server, so the name of what has no namespace includes the sequence's own. */
export const clusterName = (name) => `${ID}-${name}`;

import { lazy } from '../base/lazy.ts';
import { BOOL, DYN, INT, listOf, mapOf, objectOf, STRING, TIMESTAMP, type Type } from './types.ts';

const texts = (...names: string[]): Record<string, Type> => Object.fromEntries(names.map((name) => [name, STRING]));

export const requestType = lazy(() => {
  const kind = objectOf('kubernetes.GroupVersionKind', texts('group', 'version', 'kind'));
  const resource = objectOf('kubernetes.GroupVersionResource', texts('group', 'version', 'resource'));
  const userInfo = objectOf('kubernetes.UserInfo', {
    ...texts('username', 'uid'),
    groups: listOf(STRING),
    extra: mapOf(STRING, listOf(STRING)),
  });
  return objectOf('kubernetes.AdmissionRequest', {
    ...texts('subResource', 'requestSubResource', 'name', 'namespace', 'operation'),
    kind,
    resource,
    requestKind: kind,
    requestResource: resource,
    userInfo,
    dryRun: BOOL,
    options: DYN,
  });
});

export const namespaceType = lazy(() => {
  const condition = objectOf('kubernetes.NamespaceCondition', {
    ...texts('status', 'type', 'message', 'reason'),
    lastTransitionTime: TIMESTAMP,
  });
  return objectOf('kubernetes.Namespace', {
    metadata: objectOf('kubernetes.NamespaceMetadata', {
      ...texts('name', 'generateName', 'namespace', 'UID', 'resourceVersion'),
      labels: mapOf(STRING, STRING),
      annotations: mapOf(STRING, STRING),
      creationTimestamp: TIMESTAMP,
      deletionTimestamp: TIMESTAMP,
      deletionGracePeriodSeconds: INT,
      generation: INT,
      finalizers: listOf(STRING),
    }),
    spec: objectOf('kubernetes.NamespaceSpec', { finalizers: listOf(STRING) }),
    status: objectOf('kubernetes.NamespaceStatus', { phase: STRING, conditions: listOf(condition) }),
  });
});

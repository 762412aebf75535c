import gates from './generated/feature-gates.json' with { type: 'json' };
import type { Release } from './release.ts';
import { FULL_SCHEMA } from './schema.ts';
import { KUBERNETES_VERSION } from './version.ts';

export const DEFAULT_RELEASE: Release = {
  version: KUBERNETES_VERSION,
  apiVersions: [
    'v1',
    'admissionregistration.k8s.io/v1',
    'apiextensions.k8s.io/v1',
    'apiregistration.k8s.io/v1',
    'apps/v1',
    'authentication.k8s.io/v1',
    'authorization.k8s.io/v1',
    'autoscaling/v1',
    'autoscaling/v2',
    'batch/v1',
    'certificates.k8s.io/v1',
    'coordination.k8s.io/v1',
    'discovery.k8s.io/v1',
    'events.k8s.io/v1',
    'flowcontrol.apiserver.k8s.io/v1',
    'networking.k8s.io/v1',
    'node.k8s.io/v1',
    'policy/v1',
    'rbac.authorization.k8s.io/v1',
    'resource.k8s.io/v1',
    'scheduling.k8s.io/v1',
    'storage.k8s.io/v1',
  ],
  storageVersions: [
    { apiVersion: 'apiextensions.k8s.io/v1', storedAs: 'apiextensions.k8s.io/v1beta1' },
    { apiVersion: 'apiregistration.k8s.io/v1', storedAs: 'apiregistration.k8s.io/v1beta1', unpublished: true },
    { apiVersion: 'autoscaling/v1', storedAs: 'autoscaling/v2' },
    { apiVersion: 'events.k8s.io/v1', storedAs: 'v1' },
    { apiVersion: 'networking.k8s.io/v1', storedAs: 'networking.k8s.io/v1beta1', unpublished: true },
    { apiVersion: 'resource.k8s.io/v1', storedAs: 'resource.k8s.io/v1beta2' },
    { apiVersion: 'storage.k8s.io/v1', kind: 'VolumeAttributesClass', storedAs: 'storage.k8s.io/v1beta1' },
  ],
  gates,
  schema: FULL_SCHEMA,
};

import type { Scale } from '../api/generated/autoscaling-v1.ts';
import type { KubeObject } from '../api/object.ts';
import { dnsSubdomain } from '../api/validation/formats.ts';
import { validateMetadata } from '../api/validation/metadata.ts';
import type { ViewSubresource } from '../registry/resource.ts';
import { ageColumn, nameColumn } from './columns.ts';

interface Scalable extends KubeObject {
  spec: { replicas?: number };
  status: { replicas?: number };
}

/** The `scale` of a kind with `spec.replicas`. `selectorOf` gives its selector as a string. */
export function scaleSubresource<T extends Scalable>(selectorOf: (parent: T) => string): ViewSubresource<T, Scale> {
  return {
    type: 'view',
    apiVersion: 'autoscaling/v1',
    kind: 'Scale',
    missesAsItself: ({ has }) => !has.scaleNotFoundAsParent,
    read(parent) {
      const { name, namespace, uid, resourceVersion, creationTimestamp } = parent.metadata;
      const { replicas } = parent.spec;
      const selector = selectorOf(parent);
      return {
        kind: 'Scale',
        apiVersion: 'autoscaling/v1',
        metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
        spec: replicas ? { replicas } : {},
        status: { replicas: parent.status.replicas ?? 0, ...(selector && { selector }) },
      };
    },
    validate({ metadata, spec }, at) {
      validateMetadata(metadata, at, dnsSubdomain, true);
      at.field('spec.replicas').nonNegative(spec.replicas);
    },
    write({ spec }, parent) {
      parent.spec.replicas = spec.replicas ?? 0;
    },
    replicasPath: ['spec', 'replicas'],
    columns: [
      { ...nameColumn, format: '' },
      { name: 'Desired', type: 'integer', cell: ({ spec }) => spec.replicas ?? 0 },
      { name: 'Available', type: 'integer', cell: ({ status }) => status.replicas },
      ageColumn,
    ],
  };
}

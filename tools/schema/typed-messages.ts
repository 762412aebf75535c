import type { SchemaTable } from '../../src/api/schema-table.ts';

/** The kinds outside stable versions that a release from 1.32 on serves with `api/beta=true`, and mutating policies. */
const SWITCHABLE_KINDS: Record<string, string[]> = {
  'admissionregistration.v1alpha1': ['MutatingAdmissionPolicy', 'MutatingAdmissionPolicyBinding'],
  'admissionregistration.v1beta1': [
    'MutatingAdmissionPolicy',
    'MutatingAdmissionPolicyBinding',
    'ValidatingAdmissionPolicy',
    'ValidatingAdmissionPolicyBinding',
  ],
  'authentication.v1beta1': ['SelfSubjectReview'],
  'certificates.v1beta1': ['ClusterTrustBundle'],
  'coordination.v1beta1': ['LeaseCandidate'],
  'networking.v1beta1': ['IPAddress', 'ServiceCIDR'],
  'resource.v1beta1': ['DeviceClass', 'ResourceClaim', 'ResourceClaimTemplate', 'ResourceSlice'],
  'resource.v1beta2': ['DeviceClass', 'ResourceClaim', 'ResourceClaimTemplate', 'ResourceSlice'],
  'storage.v1beta1': ['VolumeAttributesClass'],
};

/** It is read from etcd, and never served. */
const STORED_ONLY = ['apiextensions.v1beta1.CustomResourceDefinition'];

export function isServable(id: string): boolean {
  const [group, version = '', name = ''] = id.split('.');
  return /^v\d+$/.test(version) || Boolean(SWITCHABLE_KINDS[`${group}.${version}`]?.includes(name));
}

/** The part of the table that gets TypeScript types. The rest only words refusals and reads old dumps. */
export function typedPart({ packages, messages }: SchemaTable): SchemaTable {
  const ids = new Set([...Object.keys(messages).filter(isServable), ...STORED_ONLY]);
  for (const id of ids) for (const [, type] of messages[id]?.fields ?? []) ids.add(type.replace(/^(\[\]|\{\})+/, ''));
  const homes = new Set([...ids].map((id) => id.slice(0, id.lastIndexOf('.'))));
  return {
    packages: Object.fromEntries(Object.entries(packages).filter(([name]) => homes.has(name))),
    messages: Object.fromEntries(Object.entries(messages).filter(([id]) => ids.has(id))),
  };
}

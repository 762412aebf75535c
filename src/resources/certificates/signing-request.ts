import type { CertificateSigningRequest as Csr } from '../../api/generated/certificates-v1.ts';
import { formatTime, humanDuration } from '../../api/time.ts';
import { groupBy } from '../../base/group-by.ts';
import { defineResource, type StoredSubresource } from '../../registry/resource.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';
import { conditionsOfType, DECISIONS, validateRequest, validateRequestUpdate } from './validation.ts';

const stateOf = ({ type, status }: { type: string; status: string }): string => JSON.stringify([type, status]);

function stampConditions({ status }: Csr, old: Csr, now: number): void {
  const earlier = groupBy(old.status.conditions, stateOf);
  for (const condition of status.conditions ?? []) {
    const before = earlier.get(stateOf(condition))?.[0];
    condition.lastUpdateTime ??= formatTime(now);
    condition.lastTransitionTime ??= before?.lastTransitionTime ?? formatTime(now);
  }
}

/** A signer's edit to a decision is ignored. To add or remove one is refused later. */
function restoreDecisions({ status }: Csr, old: Csr): void {
  const decisions = new Map(DECISIONS.map((type) => [type, conditionsOfType(old, type)[0]]));
  status.conditions = status.conditions?.map((condition) => ({
    ...(decisions.get(condition.type) ?? condition),
  }));
}

const statusWriter = (name: 'status' | 'approval'): StoredSubresource<Csr> => ({
  type: 'stored',
  tabular: name === 'status',
  resetFields: [['spec'], ['status', name === 'status' ? 'conditions' : 'certificate']],
  prepareUpdate(draft, old, { now }) {
    draft.spec = old.spec;
    if (name === 'status') restoreDecisions(draft, old);
    stampConditions(draft, old, now);
    if (name === 'approval') draft.status.certificate = old.status.certificate;
  },
  validateUpdate: (csr, old, at) => validateRequestUpdate(csr, old, at, name),
});

function summarize(csr: Csr): string {
  const has = (type: string): boolean => conditionsOfType(csr, type).length > 0;
  const decision = ['Denied', 'Approved'].find(has) ?? 'Pending';
  return `${decision}${has('Failed') ? ',Failed' : ''}${csr.status.certificate ? ',Issued' : ''}`;
}

export const signingRequests = defineResource<Csr>({
  group: 'certificates.k8s.io',
  version: 'v1',
  kind: 'CertificateSigningRequest',
  plural: 'certificatesigningrequests',
  shortNames: ['csr'],
  namespaced: false,
  prepareCreate(draft, { user: { name, uid, groups, extra } }) {
    draft.spec = { ...draft.spec, username: name, uid, groups: [...groups], extra };
    draft.status = {};
  },
  prepareUpdate(draft, old) {
    draft.spec = old.spec;
    draft.status = old.status;
  },
  resetFields: [['spec'], ['status']],
  validate: validateRequest,
  validateUpdate: (csr, old, at) => validateRequestUpdate(csr, old, at),
  columns: [
    nameColumn,
    ageColumn,
    { name: 'SignerName', cell: ({ spec }) => orNone(spec.signerName) },
    { name: 'Requestor', cell: ({ spec }) => spec.username },
    {
      name: 'RequestedDuration',
      cell: ({ spec }) => (spec.expirationSeconds ? humanDuration(spec.expirationSeconds * 1000) : '<none>'),
    },
    { name: 'Condition', cell: summarize },
  ],
  selectableFields: { 'spec.signerName': ({ spec }) => spec.signerName },
  unknownFieldMessage: (field) => `field label not supported: ${field}`,
  subresources: { approval: statusWriter('approval'), status: statusWriter('status') },
});

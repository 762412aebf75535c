import type { ServiceAccount } from '../../api/generated/core-v1.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { own } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { token } from '../authentication/token-request.ts';
import { ageColumn, nameColumn } from '../columns.ts';

const ENFORCE_MOUNTABLE = 'kubernetes.io/enforce-mountable-secrets';

function keepOnlySecretNames(draft: ServiceAccount): void {
  draft.secrets = draft.secrets?.map(({ name }) => ({ name }));
}

const enforces = (account: ServiceAccount | undefined): boolean =>
  own(account?.metadata.annotations, ENFORCE_MOUNTABLE) !== undefined;

export const serviceAccounts = defineResource<ServiceAccount>({
  group: '',
  version: 'v1',
  kind: 'ServiceAccount',
  plural: 'serviceaccounts',
  shortNames: ['sa'],
  namespaced: true,
  prepareCreate: keepOnlySecretNames,
  prepareUpdate: keepOnlySecretNames,
  validate: ({ metadata }, at) => validateMetadata(metadata, at, dnsSubdomain, true),
  validateUpdate({ metadata }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    validateMetadata(metadata, at, dnsSubdomain, true);
  },
  *warnings(account, old) {
    if (!enforces(account) || enforces(old)) return;
    yield `metadata.annotations[${ENFORCE_MOUNTABLE}]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets`;
  },
  subresources: { token },
  returnsDeletedObject: true,
  columns: [nameColumn, { name: 'Secrets', cell: ({ secrets }) => secrets?.length ?? 0 }, ageColumn],
});

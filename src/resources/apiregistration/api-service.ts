import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { dns1035Label, dnsSubdomain, pathSegment } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateCommonMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { API_SERVICES, availabilityOf, LOCAL, withAvailability } from '../../rules/api-service.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { keepAllButStatus } from '../status-only.ts';

const PRIORITY_LIMITS = [
  ['groupPriorityMinimum', 20_000],
  ['versionPriority', 1000],
] as const;

function validateBackend({ spec }: APIService, at: Check): void {
  const { service, caBundle, insecureSkipTLSVerify: insecure } = spec;
  if (!service) {
    const size = `${Buffer.byteLength(caBundle ?? '', 'base64')} bytes`;
    if (caBundle) at.field('caBundle').invalid(size, 'local APIServices may not have a caBundle');
    if (insecure)
      at.field('insecureSkipTLSVerify').invalid(true, 'local APIServices may not have insecureSkipTLSVerify');
    return;
  }
  const { namespace, name, port = 0 } = service;
  at.field('service.namespace').present(namespace);
  at.field('service.name').present(name);
  if (port < 1 || port > 65_535)
    at.field('service.port').invalid(port, 'port is not valid: must be between 1 and 65535, inclusive');
  if (insecure && caBundle) at.field('insecureSkipTLSVerify').invalid(true, 'may not be true if caBundle is present');
}

function validate(apiService: APIService, root: Check): void {
  const { metadata, spec } = apiService;
  const { group = '', version = '' } = spec;
  const required = `${version}.${group}`;
  const nameFormat: Format = (name) =>
    pathSegment(name).length || name === required
      ? pathSegment(name)
      : [`must be \`spec.version+"."+spec.group\`: ${quote(required)}`];
  validateCommonMetadata(metadata, root, nameFormat, false);
  const at = root.field('spec');
  if (group) at.field('group').format(group, dnsSubdomain);
  else if (version !== 'v1') at.field('group').required('only v1 may have an empty group and it better be legacy kube');
  at.field('version').format(version, dns1035Label);
  for (const [field, limit] of PRIORITY_LIMITS) {
    if (spec[field] <= 0 || spec[field] > limit)
      at.field(field).invalid(spec[field], `must be positive and less than ${limit}`);
  }
  validateBackend(apiService, at);
}

function availableCell(apiService: APIService): string {
  const { status = 'Unknown', reason } = availabilityOf(apiService) ?? {};
  return status !== 'True' && reason ? `${status} (${reason})` : status;
}

export const apiServices = defineResource<APIService>({
  group: 'apiregistration.k8s.io',
  version: 'v1',
  kind: 'APIService',
  plural: 'apiservices',
  categories: ['api-extensions'],
  namespaced: false,
  collection: API_SERVICES,
  requiresResourceVersion: true,
  defaults({ spec: { service } }) {
    if (service) service.port ??= 443;
  },
  prepareCreate(draft, { now }) {
    draft.status = draft.spec.service ? {} : withAvailability({}, LOCAL, now);
  },
  prepareUpdate(draft, old) {
    draft.status = old.status;
  },
  resetFields: [['status']],
  validate,
  validateUpdate(apiService, old, at) {
    validateCommonMetadataUpdate(apiService.metadata, old.metadata, at);
    validate(apiService, at);
  },
  columns: [
    nameColumn,
    { name: 'Service', cell: ({ spec: { service } }) => (service ? `${service.namespace}/${service.name}` : 'Local') },
    { name: 'Available', cell: availableCell },
    ageColumn,
  ],
  subresources: {
    status: {
      type: 'stored',
      tabular: false,
      resetFields: [['metadata'], ['spec']],
      prepareUpdate(draft, old) {
        // Unlike others, this endpoint refuses a deletionTimestamp rather than ignore it.
        const { deletionTimestamp, selfLink } = draft.metadata;
        keepAllButStatus(draft, old);
        Object.assign(draft.metadata, { deletionTimestamp, selfLink });
      },
      validateUpdate({ metadata, status }, old, root) {
        validateCommonMetadataUpdate(metadata, old.metadata, root);
        root
          .field('status.conditions')
          .each(status.conditions, (each, at) => at.field('status').oneOf(each.status, ['True', 'False', 'Unknown']));
      },
    },
  },
});

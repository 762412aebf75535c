import type { ServiceCIDR } from '../../api/generated/networking-v1.ts';
import { parseCidr } from '../../api/ip.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { strictCidr } from '../../api/validation/ip.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { keepAllButStatus } from '../status-only.ts';
import { statusSubresource } from '../workload.ts';

function validateRanges(cidrs: string[] | undefined, at: Check): void {
  if (!cidrs) at.required('at least one CIDR required');
  else if (cidrs.length > 2) at.invalid({ CIDRs: cidrs }, 'may only hold up to 2 values');
  else {
    at.each(cidrs, (range, item) => item.format(range, strictCidr));
    const [first, second] = cidrs.map((range) => parseCidr(range)?.ip.family);
    if (first && first === second)
      at.invalid(cidrs, 'may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64');
  }
}

export const serviceCidrs = defineResource<ServiceCIDR>({
  group: 'networking.k8s.io',
  version: 'v1',
  kind: 'ServiceCIDR',
  plural: 'servicecidrs',
  namespaced: false,
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsSubdomain, false);
    validateRanges(spec.cidrs, at.field('spec.cidrs'));
  },
  validateUpdate(object, old, at, context) {
    validateMetadataUpdate(object.metadata, old.metadata, at);
    const { cidrs } = object.spec;
    const earlier = old.spec.cidrs ?? [];
    const list = at.field('spec.cidrs');
    if (!context.release.has.serviceCidrGrowth) {
      this.validate(object, at, context);
      list.immutable(cidrs, old.spec.cidrs);
      return;
    }
    // The one change allowed is to gain a range of the other family.
    const grows = cidrs?.length === 2 && earlier.length === 1;
    if (!grows && cidrs?.length !== earlier.length) list.immutable(cidrs, earlier);
    else list.each(earlier, (range, item, index) => item.immutable(cidrs?.[index], range));
    if (grows) validateRanges(cidrs, list);
  },
  columns: [nameColumn, { name: 'CIDRs', cell: ({ spec }) => spec.cidrs?.join(',') }, ageColumn],
  subresources: { status: { ...statusSubresource(() => {}), prepareUpdate: keepAllButStatus, resetFields: [] } },
});

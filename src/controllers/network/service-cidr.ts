import type { ServiceCIDR } from '../../api/generated/networking-v1.ts';
import { cidrContains, parseCidr, parseIp } from '../../api/ip.ts';
import { type Controller, on } from '../../client/controller.ts';
import { keysOf } from '../../client/indexes.ts';
import { findCondition, stamped } from '../../rules/conditions.ts';

const FINALIZER = 'networking.k8s.io/service-cidr-finalizer';
/** Time for every API server to stop allocating from a range. */
const GRACE_MS = 10_000;
const READY = { type: 'Ready', status: 'True', message: 'Kubernetes Service CIDR is ready' };
const IN_USE = {
  type: 'Ready',
  status: 'False',
  reason: 'Terminating',
  message: 'There are still IPAddresses referencing the ServiceCIDR, please remove them or create a new ServiceCIDR',
};

function covers({ spec }: ServiceCIDR, address: string): boolean {
  const ip = parseIp(address);
  return (spec.cidrs ?? []).map(parseCidr).some((cidr) => ip && cidr && cidrContains(cidr, ip));
}

/** Keeps a range from going while it is the only one that covers some Service's address. */
export const serviceCidrController: Controller = {
  name: 'service-cidr-controller',
  setUp({ collection, clock }) {
    const ranges = collection('networking.k8s.io/v1', 'ServiceCIDR');
    const addresses = collection('networking.k8s.io/v1', 'IPAddress');
    const going = (): string[] => keysOf(ranges.cache.list().filter(({ metadata }) => metadata.deletionTimestamp));

    async function declare(range: ServiceCIDR, wanted: typeof READY): Promise<void> {
      if (findCondition(range.status.conditions, 'Ready')?.status === wanted.status) return;
      const status = { conditions: [stamped(range.status.conditions, wanted, clock.now())] };
      const options = { subresource: 'status', fieldManager: 'service-cidr-controller', force: true };
      await ranges.api.apply({ metadata: { name: range.metadata.name }, status }, options);
    }

    function isNeeded(range: ServiceCIDR): boolean {
      const others = ranges.cache.list().filter((each) => !each.metadata.deletionTimestamp);
      const isOrphaned = (ip: string): boolean => covers(range, ip) && !others.some((other) => covers(other, ip));
      return addresses.cache
        .list()
        .some(({ metadata, spec }) => spec.parentRef?.resource === 'services' && isOrphaned(metadata.name ?? ''));
    }

    return {
      triggers: [on(ranges, ({ object }) => [...keysOf([object]), ...going()]), on(addresses, going)],
      async reconcile(name) {
        const range = ranges.cache.get(name);
        if (!range) return;
        const { finalizers = [], deletionTimestamp } = range.metadata;
        if (!deletionTimestamp) {
          if (!finalizers.includes(FINALIZER)) await ranges.patch(range, { metadata: { finalizers: [FINALIZER] } });
          return declare(range, READY);
        }
        if (!finalizers.includes(FINALIZER)) return;
        if (isNeeded(range)) return declare(range, IN_USE);
        const left = Date.parse(deletionTimestamp) + GRACE_MS - clock.now();
        if (left > 0) return { requeueAfter: left };
        await ranges.patchMetadata(range, { finalizers: finalizers.filter((each) => each !== FINALIZER) });
      },
    };
  },
};

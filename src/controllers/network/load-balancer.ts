import type { Service } from '../../api/generated/core-v1.ts';
import { formatIp } from '../../api/ip.ts';
import type { Indexer } from '../../client/cache.ts';
import { type Controller, on } from '../../client/controller.ts';

/** 198.18.0.0/15 and 2001:2::/48 are set aside for test networks, so no real host has these addresses. */
const FIRST = { 4: 0xc612_0001n, 6: (0x2001_0002n << 96n) + 1n };

const byIngress: Indexer<Service> = ({ status }) => status.loadBalancer.ingress?.flatMap(({ ip }) => ip ?? []) ?? [];

/** Stands in for a cloud: gives each LoadBalancer Service an address, unless it names a class or already has one. */
export const loadBalancerController: Controller = {
  name: 'service-lb-controller',
  eventSource: { component: 'service-controller' },
  setUp({ collection, events }) {
    const services = collection('v1', 'Service');

    function freeAddress(family: 4 | 6): string {
      for (let value = FIRST[family]; ; value++) {
        const ip = formatIp({ family, value });
        if (!services.cache.has(byIngress, ip)) return ip;
      }
    }

    return {
      triggers: [on(services)],
      concurrency: 1,
      async reconcile(key) {
        const service = services.cache.get(key);
        if (service?.spec.type !== 'LoadBalancer' || service.status.loadBalancer.ingress) return;
        const { loadBalancerClass, loadBalancerIP, ipFamilies = [] } = service.spec;
        if (loadBalancerClass || service.metadata.deletionTimestamp) return;
        const addresses = loadBalancerIP
          ? [loadBalancerIP]
          : ipFamilies.map((family) => freeAddress(family === 'IPv6' ? 6 : 4));
        const loadBalancer = { ingress: addresses.map((ip) => ({ ip })) };
        events.normal(services.reference(service), 'EnsuringLoadBalancer', 'Ensuring load balancer');
        await services.update({ ...service, status: { ...service.status, loadBalancer } }, 'status');
        events.normal(services.reference(service), 'EnsuredLoadBalancer', 'Ensured load balancer');
      },
    };
  },
};

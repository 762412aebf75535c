import type { Endpoints } from '../../api/generated/core-v1.ts';
import { formatIp, parseIp } from '../../api/ip.ts';
import { type Controller, on } from '../../client/controller.ts';
import { controllerReference } from '../../rules/ownership.ts';
import { TRIGGER_TIME } from './backends.ts';
import { type Group, grouped, sliceWriter } from './slices.ts';
import { CAPACITY } from './subsets.ts';

const wantsMirror = ({ metadata: { labels, annotations } }: Endpoints): boolean =>
  labels?.['endpointslice.kubernetes.io/skip-mirror'] !== 'true' &&
  annotations?.['control-plane.alpha.kubernetes.io/leader'] === undefined;

function groupsOf({ subsets = [] }: Endpoints): Group[] {
  const members = subsets.flatMap(({ addresses = [], notReadyAddresses = [], ports }) =>
    [...addresses, ...notReadyAddresses].slice(0, CAPACITY).flatMap(({ ip: text, ...rest }, index) => {
      const ip = parseIp(text);
      if (!ip) return [];
      const endpoint = { addresses: [formatIp(ip)], conditions: { ready: index < addresses.length }, ...rest };
      return { addressType: `IPv${ip.family}`, ports: ports?.map((port) => ({ name: '', ...port })) ?? null, endpoint };
    }),
  );
  return grouped(members);
}

/** Gives EndpointSlices to a Service whose Endpoints a user writes. */
export const mirroringController: Controller = {
  name: 'endpointslice-mirroring-controller',
  setUp({ collection }) {
    const services = collection('v1', 'Service');
    const endpoints = collection('v1', 'Endpoints');
    const slices = collection('discovery.k8s.io/v1', 'EndpointSlice');
    const writer = sliceWriter(slices, 'endpointslicemirroring-controller.k8s.io', CAPACITY);
    return {
      triggers: [on(endpoints), on(services), writer.trigger],
      async reconcile(key) {
        const service = services.cache.get(key);
        const source = endpoints.cache.get(key);
        const [namespace, name] = key.split('/');
        if (!source || !service || service.spec.selector || !wantsMirror(source))
          return writer.write({ namespace, name }, []);
        const { labels, annotations: all = {} } = source.metadata;
        const { [TRIGGER_TIME]: _, 'kubectl.kubernetes.io/last-applied-configuration': __, ...annotations } = all;
        const ownerReferences = [controllerReference('v1', 'Endpoints', source)];
        return writer.write({ namespace, name, labels, annotations, ownerReferences }, groupsOf(source));
      },
    };
  },
};

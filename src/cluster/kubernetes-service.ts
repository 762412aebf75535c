import { formatIp, networkOf, parseCidr } from '../api/ip.ts';
import { formatTime } from '../api/time.ts';
import type { Client } from '../client/client.ts';
import { repairAtStart } from './address-repair.ts';

export interface ServiceNetwork {
  serviceCidrs: readonly string[];
  /** The port that the API server listens on. */
  port: number;
  /** Where it can be reached. Without one, the Service has no endpoints. */
  address?: string;
  now: number;
  /** Other servers may be writing Services too. */
  isShared?: boolean;
}

const name = 'kubernetes';

async function ensureRange(client: Client, { serviceCidrs, now }: ServiceNetwork): Promise<string> {
  const ranges = client.resource('networking.k8s.io/v1', 'ServiceCIDR');
  const range =
    (await ranges.find({ name })) ?? (await ranges.create({ metadata: { name }, spec: { cidrs: [...serviceCidrs] } }));
  if (!range.status.conditions) {
    const message = 'Kubernetes default Service CIDR is ready';
    const conditions = [{ type: 'Ready', status: 'True', message, lastTransitionTime: formatTime(now) }];
    await ranges.apply(
      { metadata: { name }, status: { conditions } },
      { subresource: 'status', fieldManager: 'kubernetes-service-cidr-controller', force: true },
    );
  }
  return range.spec.cidrs?.[0] ?? '';
}

/** Makes the default ServiceCIDR, and the `kubernetes` Service at its first address once `namespaceReady` resolves. */
export async function ensureKubernetesService(
  client: Client,
  network: ServiceNetwork,
  namespaceReady: Promise<unknown>,
  overrule: boolean,
): Promise<void> {
  const [primary] = await Promise.all([
    ensureRange(client, network),
    overrule && repairAtStart(client, network),
    namespaceReady,
  ]);
  const services = client.resource('v1', 'Service');
  const ports = [{ name: 'https', port: 443, targetPort: network.port }];
  const existing = await services.find({ name });
  if (existing) {
    if (overrule && existing.spec.ports?.[0]?.targetPort !== network.port)
      await services.patch({ name }, { spec: { ports } });
    return;
  }
  const range = parseCidr(primary);
  const clusterIP = range && formatIp({ ...range.ip, value: networkOf(range).value + 1n });
  await services.create({
    metadata: { name, labels: { component: 'apiserver', provider: 'kubernetes' } },
    spec: { clusterIP, ports, ipFamilyPolicy: 'SingleStack' },
  });
}

import type { Service } from '../../api/generated/core-v1.ts';
import { formatSelector } from '../../api/label-selector.ts';
import type { Column } from '../../registry/resource.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';
import { balancerAddresses } from '../load-balancer.ts';
import { hasClusterIp, isBalanced } from './traits.ts';

function externalAddresses(service: Service): string | undefined {
  const { spec } = service;
  if (!hasClusterIp(spec)) return spec.externalName;
  const all = [...balancerAddresses(service), ...(spec.externalIPs ?? [])];
  return all.join(',') || (isBalanced(spec) ? '<pending>' : '<none>');
}

const portsOf = ({ spec: { ports = [] } }: Service): string =>
  ports.map(({ port, nodePort = 0, protocol }) => `${port}${nodePort > 0 ? `:${nodePort}` : ''}/${protocol}`).join(',');

export const serviceColumns: Column<Service>[] = [
  nameColumn,
  { name: 'Type', cell: ({ spec }) => spec.type },
  { name: 'Cluster-IP', cell: ({ spec }) => orNone(spec.clusterIP) },
  { name: 'External-IP', cell: externalAddresses },
  { name: 'Port(s)', cell: (service) => orNone(portsOf(service)) },
  ageColumn,
  { name: 'Selector', priority: 1, cell: ({ spec }) => orNone(formatSelector({ matchLabels: spec.selector })) },
];

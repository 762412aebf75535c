import type { HorizontalPodAutoscaler, MetricSpec, MetricStatus } from '../../api/generated/autoscaling-v2.ts';
import type { Column } from '../../registry/resource.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';
import { sourceOfType } from './metric-sources.ts';

function describeMetric(metric: MetricSpec, status: MetricStatus | undefined): string {
  const source = sourceOfType(metric.type);
  const body = source && metric[source];
  if (!body) return '<unknown type>';
  const { target } = body;
  const current = status?.[source]?.current;
  const label = 'name' in body ? `${body.name}: ` : '';
  const pair = (field: 'value' | 'averageValue'): string =>
    `${label}${current ? (current[field] ?? '<nil>') : '<unknown>'}/${target[field] ?? '<nil>'}`;
  if (label || source === 'pods') {
    const percent = (value: number | undefined, absent: string): string => (value === undefined ? absent : `${value}%`);
    return target.averageValue
      ? pair('averageValue')
      : `${label}${percent(current?.averageUtilization, '<unknown>')}/${percent(target.averageUtilization, '<auto>')}`;
  }
  return target.averageValue ? `${current?.averageValue ?? '<unknown>'}/${target.averageValue} (avg)` : pair('value');
}

function describeMetrics({ spec: { metrics = [] }, status }: HorizontalPodAutoscaler): string {
  const shown = metrics.slice(0, 2).map((metric, index) => describeMetric(metric, status.currentMetrics?.[index]));
  return orNone(`${shown.join(', ')}${metrics.length > 2 ? ` + ${metrics.length - 2} more...` : ''}`);
}

export const columns: readonly Column<HorizontalPodAutoscaler>[] = [
  nameColumn,
  { name: 'Reference', cell: ({ spec: { scaleTargetRef } }) => `${scaleTargetRef.kind}/${scaleTargetRef.name}` },
  { name: 'Targets', cell: describeMetrics },
  { name: 'MinPods', cell: ({ spec }) => String(spec.minReplicas ?? '<unset>') },
  { name: 'MaxPods', cell: ({ spec }) => spec.maxReplicas },
  { name: 'Replicas', cell: ({ status }) => status.currentReplicas ?? 0 },
  ageColumn,
];

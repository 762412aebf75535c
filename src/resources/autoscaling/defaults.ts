import type { HorizontalPodAutoscaler, HPAScalingPolicy, MetricSpec } from '../../api/generated/autoscaling-v2.ts';
import { sentEmpty } from '../../api/sent-empty.ts';

export const ANNOTATION_PREFIX = 'autoscaling.alpha.kubernetes.io/';

/** What version 1 keeps in annotations, because it has no fields for them. */
export const CARRIED = ['metrics', 'behavior', 'current-metrics', 'conditions'].map((name) => ANNOTATION_PREFIX + name);

export function withoutCarried(annotations: Record<string, string> | undefined): Record<string, string> {
  const rest = { ...annotations };
  for (const name of CARRIED) delete rest[name];
  return rest;
}

export const cpuMetric = (averageUtilization = 80): MetricSpec => ({
  type: 'Resource',
  resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } },
});

const policy = (type: string, value: number): HPAScalingPolicy => ({ type, value, periodSeconds: 15 });

export function applyDefaults({ metadata, spec }: HorizontalPodAutoscaler): void {
  metadata.annotations &&= withoutCarried(metadata.annotations);
  spec.minReplicas ??= 1;
  spec.metrics ??= [cpuMetric()];
  const { behavior } = spec;
  if (!behavior) return;
  behavior.scaleUp ??= {};
  behavior.scaleDown ??= {};
  behavior.scaleUp.stabilizationWindowSeconds ??= 0;
  for (const rules of [behavior.scaleUp, behavior.scaleDown]) {
    rules.selectPolicy ??= 'Max';
    if (!sentEmpty(rules, 'policies'))
      rules.policies ??= [...(rules === behavior.scaleUp ? [policy('Pods', 4)] : []), policy('Percent', 100)];
  }
}

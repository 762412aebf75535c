const TIME = '2020-01-01T00:00:00Z';
const kind = 'HorizontalPodAutoscaler';
const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'd' };
const bounds = { scaleTargetRef, minReplicas: 2, maxReplicas: 5 };
const counts = { observedGeneration: 1, lastScaleTime: TIME, currentReplicas: 2, desiredReplicas: 3 };
const metric = { name: 'm', selector: { matchLabels: { a: 'b' } } };
const average = { type: 'AverageValue', averageValue: '2' };
const utilization = { type: 'Utilization', averageUtilization: 50 };
const current = { value: '1', averageValue: '2', averageUtilization: 3 };
const rules = {
  stabilizationWindowSeconds: 5,
  selectPolicy: 'Min',
  policies: [{ type: 'Pods', value: 1, periodSeconds: 5 }],
};
const PREFIX = 'autoscaling.alpha.kubernetes.io/';

export const samples = [
  {
    apiVersion: 'autoscaling/v2',
    kind,
    metadata: { name: 'full' },
    spec: {
      ...bounds,
      behavior: { scaleUp: rules, scaleDown: { ...rules, tolerance: '50m' } },
      metrics: [
        { type: 'Object', object: { describedObject: scaleTargetRef, metric, target: { type: 'Value', value: '1' } } },
        { type: 'Pods', pods: { metric, target: average } },
        { type: 'Resource', resource: { name: 'cpu', target: utilization } },
        { type: 'ContainerResource', containerResource: { name: 'memory', container: 'c', target: average } },
        { type: 'External', external: { metric, target: average } },
      ],
    },
    status: {
      ...counts,
      conditions: [{ type: 'AbleToScale', status: 'True', lastTransitionTime: TIME, reason: 'r', message: 'm' }],
      currentMetrics: [
        { type: 'Object', object: { describedObject: scaleTargetRef, metric, current } },
        { type: 'Pods', pods: { metric, current } },
        { type: 'Resource', resource: { name: 'cpu', current } },
        { type: 'ContainerResource', containerResource: { name: 'memory', container: 'c', current } },
        { type: 'External', external: { metric, current } },
      ],
    },
  },
  {
    apiVersion: 'autoscaling/v1',
    kind,
    metadata: { name: 'plain' },
    spec: { ...bounds, targetCPUUtilizationPercentage: 60 },
    status: { ...counts, currentCPUUtilizationPercentage: 10 },
  },
  {
    apiVersion: 'autoscaling/v1',
    kind,
    spec: bounds,
    status: counts,
    metadata: {
      name: 'annotated',
      annotations: {
        [`${PREFIX}metrics`]: JSON.stringify([{ type: 'Pods', pods: { metricName: 'm', targetAverageValue: '1k' } }]),
        [`${PREFIX}behavior`]: JSON.stringify({ scaleUp: rules }),
        [`${PREFIX}current-metrics`]: JSON.stringify([
          { type: 'Pods', pods: { metricName: 'm', currentAverageValue: '1' } },
        ]),
        [`${PREFIX}conditions`]: JSON.stringify([{ type: 'T', status: 'True' }]),
      },
    },
  },
];

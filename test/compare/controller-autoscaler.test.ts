import { comparisons } from '../harness/compare.ts';
import { extensionServer } from '../harness/extension-server.ts';
import { condition } from '../harness/workloads.ts';
import { autoscale, average, reasonOf, resource, serve, steadyAt, tomorrow, utilization } from './autoscaling.ts';

const compare = comparisons(import.meta.filename, {
  controllers: true,
  nodes: 1,
  managerFlags: ['--horizontal-pod-autoscaler-sync-period=300ms'],
});
const backend = await extensionServer();

compare('an autoscaler says why it cannot work', async (api) => {
  const missing = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'absent' } };
  const unknown = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Unknown', name: 'absent' } };
  const failsToScale = reasonOf('AbleToScale', 'FailedGetScale');
  const isInactive = (body) => condition(body, 'ScalingActive')?.status === 'False';
  const metric = { name: 'queue', selector: { matchLabels: { a: 'b' } } };
  const one = { type: 'Value', value: '1' };
  const describedObject = { apiVersion: 'v1', kind: 'Service', name: 'web' };
  const containerResource = { name: 'memory', container: 'app', target: average('1Mi') };
  const cases = [
    ['missing', missing, 0, failsToScale],
    ['unknown', unknown, 0, failsToScale],
    ['zero', {}, 0, isInactive],
    ['unmeasured', {}, 1, isInactive],
    ['custom', { metrics: [{ type: 'Pods', pods: { metric, target: average('1') } }] }, 1, isInactive],
    ['external', { metrics: [{ type: 'External', external: { metric, target: average('1') } }] }, 1, isInactive],
    ['total', { metrics: [{ type: 'External', external: { metric, target: one } }] }, 1, isInactive],
    ['object', { metrics: [{ type: 'Object', object: { metric, describedObject, target: one } }] }, 1, isInactive],
    ['container', { metrics: [{ type: 'ContainerResource', containerResource }] }, 1, isInactive],
    ['many', { maxReplicas: 2 }, 3, (body) => isInactive(body) && steadyAt(2)(body)],
    ['few', { minReplicas: 2 }, 1, (body) => isInactive(body) && steadyAt(2)(body)],
  ];
  const results = [];
  for (const [name, spec, replicas] of cases) results.push(await autoscale(api, name, spec, { replicas }));
  await api.elapse(1500);
  for (const [index, result] of results.entries()) await result(cases[index][3]);
});

compare('it follows the usage of resources', async (api) => {
  await serve(api, backend, 'metrics.k8s.io', 'v1beta1', (_, pods) => ({
    kind: 'PodMetricsList',
    items: pods.map(({ metadata: { name, namespace } }) => ({
      metadata: { name, namespace },
      timestamp: tomorrow(),
      window: '15s',
      containers: [{ name: 'app', usage: { cpu: `${Math.floor(300 / pods.length)}m`, memory: '10Mi' } }],
    })),
  }));
  const atOnce = { stabilizationWindowSeconds: 0 };
  const ofContainer = { type: 'ContainerResource', containerResource: { name: 'cpu', container: 'app' } };
  ofContainer.containerResource.target = utilization(10);
  const rests = (replicas) => (body) =>
    steadyAt(replicas)(body) &&
    !reasonOf('AbleToScale', 'SucceededRescale')(body) &&
    body.status.currentMetrics.every(({ resource: { name, current } = {} }) =>
      name === 'cpu' ? current.averageValue === `${300 / replicas}m` : true,
    );
  const low = [resource('memory', average('100Mi'))];
  const onePod = { ...atOnce, policies: [{ type: 'Pods', value: 1, periodSeconds: 1800 }] };
  const cases = [
    ['up', { metrics: [resource('cpu', utilization(75)), ...low] }, {}, rests(4)],
    ['capped', { metrics: [ofContainer], maxReplicas: 3 }, {}, rests(3)],
    ['held', { metrics: low }, {}, rests(2)],
    ['down', { metrics: low, behavior: { scaleDown: atOnce } }, { replicas: 3 }, rests(1)],
    ['slowly', { metrics: low, behavior: { scaleDown: onePod } }, { replicas: 3 }, rests(2)],
    ['never', { behavior: { scaleUp: { selectPolicy: 'Disabled' } } }, {}, rests(2)],
    ['unasked', {}, { container: {} }, reasonOf('ScalingActive', 'FailedGetResourceMetric')],
  ];
  const results = [];
  for (const [name, spec, target] of cases) results.push(await autoscale(api, name, spec, target));
  await api.elapse(1500);
  for (const [index, result] of results.entries()) await result(cases[index][3]);
});

compare('it follows external metrics', async (api) => {
  await serve(api, backend, 'external.metrics.k8s.io', 'v1beta1', () => ({
    kind: 'ExternalMetricValueList',
    items: ['10', '20'].map((value) => ({ metricName: 'queue', metricLabels: {}, timestamp: tomorrow(), value })),
  }));
  const metric = { name: 'queue', selector: { matchExpressions: [{ key: 'a', operator: 'In', values: ['b', 'c'] }] } };
  const external = (target) => ({ metrics: [{ type: 'External', external: { metric, target } }] });
  const shared = await autoscale(api, 'shared', external(average('10')));
  const whole = await autoscale(api, 'whole', { ...external({ type: 'Value', value: '15' }), maxReplicas: 3 });
  await api.elapse(1500);
  await shared((body) => body.status.currentMetrics?.[0].external?.current.averageValue === '10');
  await whole((body) => steadyAt(3)(body) && reasonOf('AbleToScale', 'ReadyForNewScale')(body));
});

// What the comparisons of autoscalers share.
import { API_SERVICES, sendJson } from '../harness/extension-server.ts';
import { condition, podSpec, workload } from '../harness/workloads.ts';

const requesting = { resources: { requests: { cpu: '100m', memory: '100Mi' } } };
export const resource = (name, target) => ({ type: 'Resource', resource: { name, target } });
export const utilization = (averageUtilization) => ({ type: 'Utilization', averageUtilization });
export const average = (averageValue) => ({ type: 'AverageValue', averageValue });
export const reasonOf = (type, reason) => (body) => condition(body, type)?.reason === reason;
export const steadyAt = (replicas) => (body) =>
  body.status.currentReplicas === replicas && body.status.desiredReplicas === replicas;

/** Makes a Deployment, and then an autoscaler for it. */
export async function autoscale(api, name, spec, { replicas = 2, container = requesting } = {}) {
  const template = { metadata: { labels: { app: name } }, spec: podSpec({}, container) };
  await api.quiet.post(api.path('apps/v1', 'deployments'), workload(name, { replicas, template }));
  await api.until(api.path('apps/v1', 'deployments', name), ({ status }) => (status.readyReplicas ?? 0) === replicas);
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name };
  const path = api.path('autoscaling/v2', 'horizontalpodautoscalers');
  await api.quiet.post(path, { metadata: { name }, spec: { scaleTargetRef, maxReplicas: 6, ...spec } });
  return async (accept) => {
    const { status } = await api.later(`${path}/${name}`, accept);
    const events = `${api.path('v1', 'events')}?fieldSelector=involvedObject.kind=HorizontalPodAutoscaler,involvedObject.name=${name}`;
    const { items } = (await api.quiet.get(events)).body;
    const said = items.map(({ source, type, reason, message }) => `${source.component} ${type} ${reason}: ${message}`);
    const anyPod = (value) => JSON.parse(JSON.stringify(value).replace(/Pod [\w-]+/g, 'Pod NAME'));
    // With no replicas, upstream divides by zero.
    for (const { external } of status.currentMetrics ?? [])
      if (external?.current.averageValue === `${-(2n ** 63n)}m`) external.current.averageValue = '0';
    api.note(name, anyPod({ status, said: [...new Set(anyPod(said))].sort() }));
  };
}

/** Serves an API whose `answer(url, pods)` gives the items. */
export async function serve(api, backend, group, version, answer) {
  const external = { metadata: { name: 'backend' }, spec: { type: 'ExternalName', externalName: 'localhost' } };
  await api.quiet.post('/api/v1/namespaces/default/services', external);
  const handler = async (incoming, outgoing) => {
    const url = new URL(incoming.url, 'https://backend');
    const selected = `${api.path('v1', 'pods')}?labelSelector=${encodeURIComponent(url.searchParams.get('labelSelector') ?? '')}`;
    const pods = await api.quiet.get(selected).then(
      ({ body }) => body.items.filter(({ metadata }) => !metadata.deletionTimestamp),
      () => [],
    );
    sendJson(outgoing, { apiVersion: `${group}/${version}`, metadata: {}, ...answer(url, pods) });
  };
  await api.quiet.post(API_SERVICES, backend.serve(group, handler, { version }));
  await api.until(`/apis/${group}/${version}`, (_, status) => status === 200);
}

export const tomorrow = () => new Date(Date.now() + 86_400_000).toISOString();

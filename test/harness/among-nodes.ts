import { controlled } from './controlled.ts';
import { condition, pod } from './workloads.ts';

export const NODES = '/api/v1/nodes';

/** Runs a scenario among Nodes that no agent stands behind. */
export const amongNodes = (nodes, scenario) => async (api) => {
  for (const [name, { labels, spec, conditions = [], pods = '3' }] of Object.entries(nodes)) {
    const status = {
      capacity: { cpu: '2', memory: '4Gi', pods },
      conditions: [{ type: 'Ready', status: 'True' }, ...conditions],
    };
    await api.quiet.post(NODES, { metadata: { name, labels }, spec, status });
    await api.until(`${NODES}/${name}`, (node) => !node.spec.taints?.some(({ key }) => key.endsWith('not-ready')));
  }
  await controlled(api).still(NODES);
  const place = async (name, { labels, ...fields } = {}, container = {}) => {
    await api.quiet.post(api.path('v1', 'pods'), { ...pod(name, fields, container), metadata: { name, labels } });
    const placed = await api.until(api.path('v1', 'pods', name), (body) => condition(body, 'PodScheduled'));
    api.note(name, [placed.spec.nodeName, placed.status.conditions]);
  };
  try {
    await scenario(api, place);
  } finally {
    await api.quiet.delete(api.path('v1', 'pods'), { gracePeriodSeconds: 0 });
    await api.quiet.delete(NODES);
  }
};

export const cpu = (amount) => ({ resources: { requests: { cpu: amount } } });

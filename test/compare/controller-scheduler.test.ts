import { amongNodes, cpu, NODES } from '../harness/among-nodes.ts';
import { comparisons } from '../harness/compare.ts';
import { controlled } from '../harness/controlled.ts';

const compare = comparisons(import.meta.filename, { controllers: true });

const firstEvent = async (api, name) => {
  const [{ reportingInstance: _, series: __, ...event }] = await controlled(api).events(name, 1);
  api.note('event', event);
};

compare(
  'with no nodes, a pod waits',
  amongNodes({}, async (api, place) => {
    await place('alone');
    await firstEvent(api, 'alone');
  }),
);

compare(
  'each refusal is counted and named',
  amongNodes(
    {
      cordoned: { spec: { unschedulable: true } },
      tainted: { labels: { gpu: 'yes' }, spec: { taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }] } },
      plain: {},
    },
    async (api, place) => {
      await place('first', {}, { ...cpu('1500m'), ports: [{ containerPort: 80, hostPort: 80 }] });
      await firstEvent(api, 'first');
      await place('same-port', {}, { ports: [{ containerPort: 80, hostPort: 80 }] });
      await place('no-room', {}, cpu('1'));
      await place('too-big', {}, { resources: { limits: { cpu: '3', memory: '5Gi', 'example.com/gpu': '1' } } });
      await place('big-init', { initContainers: [{ name: 'init', image: 'app:1', ...cpu('1') }] });
      await place('choosy', { nodeSelector: { gpu: 'yes' } });
      await place('tolerant', { nodeSelector: { gpu: 'yes' }, tolerations: [{ key: 'gpu', operator: 'Exists' }] });
      const named = (...values) => {
        const nodeSelectorTerms = values.map((name) => ({
          matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }],
        }));
        return {
          affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
        };
      };
      await place('pinned', named('tainted'));
      await place('pinned-to-absent', named('absent', 'cordoned'));
      await place('second');
      await place('third');
      await place('one-too-many');
    },
  ),
);

compare(
  'a pod is placed when its gate opens or room appears',
  amongNodes({ only: {} }, async (api, place) => {
    const path = (name) => api.path('v1', 'pods', name);
    const placed = async (name) =>
      api.note(name, (await api.until(path(name), ({ spec }) => spec.nodeName)).status.conditions);
    await place('gated', { schedulingGates: [{ name: 'wait' }] }, cpu('2'));
    await api.quiet.patch(path('gated'), 'merge', { spec: { schedulingGates: null } });
    await placed('gated');
    await place('next', {}, cpu('1'));
    await api.quiet.delete(path('gated'), { gracePeriodSeconds: 0 });
    await placed('next');
  }),
);

compare(
  "a node's conditions become taints",
  amongNodes(
    { full: { spec: { unschedulable: true }, conditions: [{ type: 'DiskPressure', status: 'True' }] } },
    async (api) => {
      api.note('taints', (await api.quiet.get(`${NODES}/full`)).body.spec.taints);
    },
  ),
);

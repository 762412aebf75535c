// Flags of kube-apiserver that the envtest stand-in honours.
import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename, {
  apiserverFlags: [
    '--allow-privileged=false',
    '--service-node-port-range=8000-8001',
    '--max-requests-inflight=40',
    '--max-mutating-requests-inflight=9',
  ],
  settings: { allowPrivileged: false, nodePorts: { first: 8000, last: 8001 }, seats: 49 },
});
const plain = { name: 'a', image: 'a' };
const privileged = { name: 'b', image: 'a', securityContext: { privileged: true } };
const metadata = { name: 'a' };

compare('privileged containers', async (api) => {
  const spec = { initContainers: [privileged], containers: [plain], restartPolicy: 'Never' };
  await api.post(api.path('v1', 'pods'), { metadata, spec });
  await api.post(api.path('v1', 'podtemplates'), { metadata, template: { spec } });
  await api.post(api.path('batch/v1', 'cronjobs'), {
    metadata,
    spec: { schedule: '@daily', jobTemplate: { spec: { template: { spec } } } },
  });
  await api.post(api.path('v1', 'pods'), {
    metadata,
    spec: { containers: [plain], hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } },
  });
  await api.quiet.post(api.path('v1', 'pods'), { metadata, spec: { containers: [plain] } });
  await api.patch(`${api.path('v1', 'pods')}/a/ephemeralcontainers`, 'merge', {
    spec: { ephemeralContainers: [privileged] },
  });
  const template = { metadata: { labels: metadata }, spec: { containers: [plain] } };
  await api.quiet.post(api.path('apps/v1', 'deployments'), {
    metadata,
    spec: { selector: { matchLabels: metadata }, template },
  });
  await api.patch(`${api.path('apps/v1', 'deployments')}/a`, 'merge', {
    spec: { template: { spec: { containers: [privileged] } } },
  });
});

compare('a range of node ports', async (api) => {
  for (const [index, nodePort] of [30_000, 8001, 0, 0].entries()) {
    const service = { metadata: { name: `s${index}` }, spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] } };
    const { status, body } = await api.quiet.post(api.path('v1', 'services'), service);
    api.note(`${nodePort}`, [status, body.message ?? String(body.spec.ports[0].nodePort)]);
  }
});

compare('seats', async (api) => {
  const { body } = await api.quiet.get('/metrics', { accept: 'text/plain' });
  api.note(
    'limits',
    String(body)
      .match(/^apiserver_flowcontrol_nominal_limit_seats\{priority_level="(?:work|glob).*/gm)
      .sort(),
  );
});

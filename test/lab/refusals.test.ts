// What upstream's kubelet will not do. Its recorded answers hold for simulated pods as well as for those that really run.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe } from 'vitest';
import { comparisons, upstreamMode } from '../harness/compare.ts';
import { CRI, hasNamespaces, STAY, scriptPod, shell } from '../harness/lab.ts';
import { condition } from '../harness/workloads.ts';

function runtimes() {
  if (process.env.CORACLE_RUNTIME === 'cri') return [{ ...CRI, serviceCidrs: ['10.96.0.0/16'] }];
  return [{ runtime: 'simulated' }, ...(hasNamespaces && !upstreamMode ? [{ runtime: 'process' }] : [])];
}

const HOLD = ['example.com/hold'];
const BOUND = { nodeName: 'node-1' };
const NODE = '/api/v1/nodes/node-1';

const statusesOf = ({ status }) => [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
const failed = ({ status }) => status.phase === 'Failed';
const ready = (pod) => condition(pod, 'Ready')?.status === 'True';
const waiting = (reason) => (pod) => statusesOf(pod).some(({ state }) => state.waiting?.reason === reason);
const misconfigured = waiting('CreateContainerConfigError');
const withMetadata = (pod, fields) => ({ ...pod, metadata: { ...pod.metadata, ...fields } });

/** Leaves out what names the machine or the runtime, or says how large the machine is. */
function portable(key, value) {
  if (/^(containerID|imageID|hostIP|podIP|ip)$/.test(key)) return Boolean(value);
  if (key === 'user' || key === 'image') return undefined;
  return typeof value === 'string' ? value.replace(/(capacity|used): \d+/g, '$1: N') : value;
}

function node(api) {
  const path = (name = '') => api.path('v1', 'pods', name);
  async function look(name, accept) {
    const { status } = await api.until(path(name), accept, 60);
    await sleep(500);
    const { body } = await api.quiet.get(`${api.path('v1', 'events')}?fieldSelector=involvedObject.name=${name}`);
    // A kubelet may begin to mount the volumes of a pod that it is rejecting.
    const events = body.items
      .filter(({ message }) => !message.endsWith('not registered'))
      .filter(({ reason }) => reason !== 'Simulated')
      .map(({ type, reason, message }) => (type === 'Warning' ? `${type} ${reason}: ${message}` : `${type} ${reason}`));
    return JSON.parse(JSON.stringify({ status, events: [...new Set(events)].sort() }, portable));
  }
  return {
    path,
    show: async (name, accept) => api.note(name, await look(name, accept)),
    /** Starts the pods together, and compares each once it passes its test. */
    async run(...cases) {
      for (const [pod] of cases) await api.quiet.post(path(), pod);
      const seen = await Promise.all(cases.map(([pod, accept]) => look(pod.metadata.name, accept)));
      for (const [index, [pod]] of cases.entries()) api.note(pod.metadata.name, seen[index]);
    },
    clear: () => api.quiet.delete(path(), { gracePeriodSeconds: 0 }),
  };
}

describe.each(runtimes())('on the $runtime runtime', (settings) => {
  const compare = comparisons(import.meta.filename, { controllers: true, nodes: 1, kubelet: true, settings });

  compare('a pod is rejected', async (api) => {
    const { run, clear } = node(api);
    const sysctl = (name) => ({ securityContext: { sysctls: [{ name, value: '1' }] } });
    const asking = (limits) => ({ resources: { limits } });
    const windows = { os: { name: 'windows' } };
    const labels = { 'kubernetes.io/os': 'windows' };
    await run(
      [scriptPod('windows', STAY, windows), failed],
      [withMetadata(scriptPod('labelled', STAY), { labels }), failed],
      [withMetadata(scriptPod('both', STAY, windows), { labels }), failed],
      [scriptPod('selecting', STAY, { ...BOUND, nodeSelector: labels }), failed],
      [scriptPod('unsafe', STAY, sysctl('net.core.somaxconn')), failed],
      [scriptPod('slashed', STAY, sysctl('kernel/msgmax')), failed],
      [scriptPod('unsafe-windows', STAY, { ...BOUND, nodeSelector: labels, ...sysctl('kernel.msgmax') }), failed],
      [scriptPod('greedy', STAY, BOUND, asking({ cpu: '900' })), failed],
      [scriptPod('huge', STAY, BOUND, asking({ memory: '64Mi', 'hugepages-2Mi': '900Gi' })), failed],
      [scriptPod('linux', STAY, { os: { name: 'linux' }, ...sysctl('net/ipv4/tcp_syncookies') }), ready],
      [scriptPod('extended', STAY, BOUND, asking({ 'example.com/dongle': '1' })), ready],
    );
    await clear();
  });

  compare('a container is not made', async (api) => {
    const { run, clear } = node(api);
    const nonRoot = { securityContext: { runAsNonRoot: true } };
    const root = { securityContext: { runAsUser: 0 } };
    const both = { securityContext: { runAsNonRoot: true, runAsUser: 0 } };
    const scratch = { volumes: [{ name: 'scratch', emptyDir: {} }] };
    await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name: 'config' }, data: { a: 'b' } });
    const keyed = { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'config', key: 'absent' } } }] };
    const mounting = (subPathExpr, value) => ({
      env: [{ name: 'PLACE', value }],
      volumeMounts: [{ name: 'scratch', mountPath: '/scratch', subPathExpr }],
    });
    await run(
      [scriptPod('contradiction', STAY, both), misconfigured],
      [scriptPod('inherited', STAY, nonRoot, root), misconfigured],
      [scriptPod('init', STAY, { initContainers: [shell('init', 'true', both)] }), misconfigured],
      [scriptPod('excused', STAY, both, { securityContext: { runAsNonRoot: false } }), ready],
      [scriptPod('no-key', STAY, both, keyed), misconfigured],
      [scriptPod('no-variable', STAY, scratch, mounting('$(B)/$(A)/$(PLACE)', '')), misconfigured],
      [scriptPod('absolute', STAY, scratch, mounting('$(PLACE)', '/etc')), misconfigured],
      [scriptPod('climbing', STAY, scratch, mounting('$(PLACE)', '../a')), misconfigured],
    );
    await clear();
  });

  compare('a sandbox is not made for a name that is too long', async (api) => {
    const { path, show, clear } = node(api);
    await api.quiet.post(path(), scriptPod('long', STAY, { setHostnameAsFQDN: true, subdomain: 'a'.repeat(40) }));
    await api.until(`${api.path('v1', 'events')}?fieldSelector=type=Warning`, ({ items }) => items.length > 0);
    await show('long', waiting('ContainerCreating'));
    await clear();
  });

  compare('a pod is deleted before it starts', async (api) => {
    const { run, show, path } = node(api);
    const secretly = { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'absent', key: 'a' } } }] };
    const held = (pod) => withMetadata(pod, { finalizers: HOLD });
    const cases = [
      [held(scriptPod('no-secret', STAY, {}, secretly)), misconfigured],
      [held(scriptPod('never', STAY, { restartPolicy: 'Never' }, secretly)), misconfigured],
      [
        held(scriptPod('init', STAY, { initContainers: [shell('a', STAY, secretly), shell('b', STAY)] })),
        misconfigured,
      ],
      [
        held(scriptPod('second', STAY, { initContainers: [shell('a', 'true'), shell('b', STAY, secretly)] })),
        misconfigured,
      ],
      [
        held(scriptPod('half', '', { containers: [shell('a', STAY), shell('b', STAY, secretly)] })),
        (pod) => misconfigured(pod) && statusesOf(pod)[0].ready,
      ],
    ];
    await run(...cases);
    await api.quiet.delete(path());
    for (const [{ metadata }] of cases)
      await show(metadata.name, (pod) => pod.metadata.deletionGracePeriodSeconds === 0);
  });

  compare('a resize is made, put off or refused', async (api) => {
    const { run, show, path, clear } = node(api);
    const sized = (cpu, memory = '64Mi') => ({ resources: { requests: { cpu, memory } } });
    const resize = (name, size) =>
      api.quiet.patch(`${path(name)}/resize`, 'strategic', { spec: { containers: [{ name: 'app', ...size }] } });
    const pending = (reason, generation) => (pod) => {
      const found = condition(pod, 'PodResizePending');
      return found?.reason === reason && [found, pod.status].every((each) => each.observedGeneration === generation);
    };
    const settled = (cpu) => (pod) =>
      ready(pod) &&
      pod.status.observedGeneration === pod.metadata.generation &&
      statusesOf(pod)[0].resources.requests.cpu === cpu &&
      !pod.status.conditions.some(({ type }) => type.startsWith('PodResize'));
    const resizePolicy = [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }];
    await run(
      [scriptPod('grown', STAY, {}, sized('100m')), ready],
      [scriptPod('restarted', STAY, {}, { ...sized('100m'), resizePolicy }), ready],
    );
    await resize('grown', sized('900'));
    await show('grown', pending('Infeasible', 2));
    // What it was refused is not counted against the node.
    await run([scriptPod('later', STAY, {}, sized('10m')), ready]);
    await api.quiet.delete(path('later'));
    await resize('grown', sized('100m', '900Ti'));
    await show('grown', pending('Infeasible', 3));
    await resize('grown', sized('200m'));
    await show('grown', settled('200m'));
    await resize('restarted', sized('200m'));
    await show('restarted', (pod) => settled('200m')(pod) && statusesOf(pod)[0].restartCount === 1);

    const { cpu } = (await api.quiet.get(NODE)).body.status.allocatable;
    await resize('grown', sized(cpu));
    const deferred = condition(await api.until(path('grown'), pending('Deferred', 5)), 'PodResizePending');
    api.note('deferred', { ...deferred, message: deferred.message.replace(/\d+/g, 'N') });
    await api.quiet.delete(path('restarted'));
    await api.until(path('grown'), settled(cpu), 60);
    await clear();
  });

  compare('a pod that names a node must tolerate what would evict it', async (api) => {
    const { path } = node(api);
    const taints = [{ key: 'example.com/closed', value: 'yes', effect: 'NoExecute' }];
    await api.quiet.patch(NODE, 'merge', { spec: { taints } });
    // A kubelet hears of its Node and of its pods by different watches.
    await sleep(1000);
    await api.quiet.post(path(), withMetadata(scriptPod('intolerant', STAY, BOUND), { finalizers: HOLD }));
    const { status } = await api.until(path('intolerant'), failed);
    api.note('intolerant', [status.reason, status.message]);
    await api.quiet.patch(NODE, 'merge', { spec: { taints: null } });
  });
});

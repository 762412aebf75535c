// One suite for three nodes: upstream's kubelet, whose answers are recorded, and our agent on processes or on containerd.

import { comparisons } from '../harness/compare.ts';
import { CRI, describeHostProcesses, IMAGE, STAY, scriptPod, shell } from '../harness/lab.ts';
import { condition } from '../harness/workloads.ts';

const settings =
  process.env.CORACLE_RUNTIME === 'cri' ? { ...CRI, serviceCidrs: ['10.96.0.0/16'] } : { runtime: 'process' };
const compare = comparisons(import.meta.filename, {
  controllers: true,
  nodes: 1,
  kubelet: true,
  addOns: ['local-provisioner-controller'],
  settings,
});

const NEVER = { restartPolicy: 'Never' };
const phase =
  (wanted) =>
  ({ status }) =>
    status.phase === wanted &&
    (wanted === 'Running' || condition({ status }, 'PodReadyToStartContainers')?.status === 'False');
const ready = (pod) => condition(pod, 'Ready')?.status === 'True';
const first = ({ status }) => status.containerStatuses?.[0];
const waiting = (reason) => (pod) => first(pod)?.state.waiting?.reason === reason;
const exec = (script, fields) => ({ exec: { command: ['sh', '-c', script] }, periodSeconds: 1, ...fields });
const SCRATCH = [
  { volumes: [{ name: 'scratch', emptyDir: {} }] },
  { volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }] },
];

/** Leaves out what names the machine or the runtime. */
const portable = (key, value) => {
  if (/^(containerID|imageID|hostIP|podIP|ip)$/.test(key)) return Boolean(value);
  if (key === 'user' || key === 'image') return undefined;
  return typeof value === 'string' ? value.replace(/.*(exec: "[^"]*": .*?)(: unknown)?$/, '$1') : value;
};

function node(api) {
  const path = (name = '') => api.path('v1', 'pods', name);
  const until = (name, accept) => api.until(path(name), accept, 100);
  const reasons = async (name) => {
    const { items } = (await api.quiet.get(`${api.path('v1', 'events')}?fieldSelector=involvedObject.name=${name}`))
      .body;
    return [
      ...new Set(
        items.map(({ type, reason, involvedObject }) => `${type} ${reason} ${involvedObject.fieldPath ?? ''}`),
      ),
    ].sort();
  };
  const look = async (name, accept) => {
    const { status } = await until(name, accept);
    // A kubelet forgets the earlier run of a finished pod, sooner or later.
    if (status.phase === 'Succeeded') status.containerStatuses[0].lastState = {};
    await new Promise((resolve) => setTimeout(resolve, 500));
    return { status: JSON.parse(JSON.stringify(status, portable)), reasons: await reasons(name) };
  };
  return {
    path,
    until,
    reasons,
    log: async (name, query = '') => (await api.quiet.get(`${path(name)}/log${query}`)).body,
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

describeHostProcesses('the life of a pod', () => {
  compare('containers end, and say why', async (api) => {
    const { run, log, path, clear } = node(api);
    const fallback = { terminationMessagePolicy: 'FallbackToLogsOnError' };
    await run(
      [
        scriptPod('done', 'echo one; sleep 0.1; echo two >&2; sleep 0.1; printf three', NEVER, {
          resources: { limits: { cpu: '1', memory: '64Mi' } },
        }),
        phase('Succeeded'),
      ],
      [scriptPod('said', 'echo goodbye > /dev/termination-log; exit 2', NEVER), phase('Failed')],
      [scriptPod('logged', 'seq 100; exit 1', NEVER, fallback), phase('Failed')],
      [scriptPod('quiet', 'seq 3', NEVER, fallback), phase('Succeeded')],
      [scriptPod('missing', '', NEVER, { command: ['no-such-program'] }), phase('Failed')],
      [
        scriptPod('overdue', STAY, { activeDeadlineSeconds: 4 }),
        (pod) => phase('Failed')(pod) && first(pod)?.state.terminated,
      ],
      [scriptPod('bad-init', STAY, { ...NEVER, initContainers: [shell('init', 'exit 3')] }), phase('Failed')],
      [
        scriptPod('helped', 'sleep 1', {
          ...NEVER,
          initContainers: [shell('side', STAY, { restartPolicy: 'Always' }), shell('init', 'true')],
        }),
        phase('Succeeded'),
      ],
      [
        scriptPod('too-big', STAY, { nodeName: 'node-1', nodeSelector: { no: 'such' } }),
        ({ status }) => status.phase === 'Failed',
      ],
    );
    for (const query of [
      '',
      '?tailLines=1',
      '?limitBytes=5',
      '?sinceSeconds=3600',
      '?follow=true',
      '?previous=true',
      '?tailLines=-1',
      '?container=x',
    ])
      api.note(query, await log('done', query));
    api.note('timestamps', (await log('done', '?timestamps=true')).replace(/\d/g, '0'));
    await api.get(`${path('bad-init')}/log`);
    await api.get(`${path('done')}/exec?command=true&stdout=true`);
    await clear();
  });

  compare('containers are restarted, or cannot start', async (api) => {
    const { run, path, clear } = node(api);
    const secretly = { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'absent', key: 'a' } } }] };
    await run(
      [
        scriptPod('crash', 'echo again; exit 1'),
        (pod) => waiting('CrashLoopBackOff')(pod) && first(pod).restartCount === 1,
      ],
      [
        scriptPod(
          'second-try',
          'test -e /scratch/a || { touch /scratch/a; exit 1; }',
          { restartPolicy: 'OnFailure', ...SCRATCH[0] },
          SCRATCH[1],
        ),
        phase('Succeeded'),
      ],
      [scriptPod('no-secret', STAY, {}, secretly), waiting('CreateContainerConfigError')],
      [scriptPod('misspelt', STAY, {}, { image: 'no good' }), waiting('InvalidImageName')],
      [
        scriptPod('bad-hook', STAY, NEVER, {
          lifecycle: { postStart: { exec: { command: ['sh', '-c', 'sleep 1; exit 1'] } } },
        }),
        phase('Succeeded'),
      ],
    );
    // After a restart, a kubelet's status can for a while name a container that it has removed. Coracle has no such answer.
    const isKept = (text) => !String(text).startsWith('unable to retrieve container logs');
    api.note('previous', await api.until(`${path('crash')}/log?previous=true`, isKept, 100));
    await clear();
  });

  compare('probes and gates decide on readiness and restarts', async (api) => {
    const { run, show, path, until, reasons, clear } = node(api);
    const once = `test -e /scratch/a && touch /scratch/well; touch /scratch/a; ${STAY}`;
    const isUp = (pod) => first(pod)?.state.running;
    await run(
      [
        scriptPod('slow', `sleep 3; touch /scratch/a; ${STAY}`, SCRATCH[0], {
          ...SCRATCH[1],
          startupProbe: exec('test -e /scratch/a', { failureThreshold: 30 }),
          readinessProbe: exec('true'),
        }),
        ready,
      ],
      [
        scriptPod('revived', once, SCRATCH[0], {
          ...SCRATCH[1],
          livenessProbe: exec('test -e /scratch/well', { failureThreshold: 2, initialDelaySeconds: 1 }),
        }),
        (pod) => ready(pod) && first(pod).restartCount === 1,
      ],
      [
        scriptPod('stillborn', STAY, NEVER, {
          startupProbe: { tcpSocket: { port: 59_123 }, periodSeconds: 1, failureThreshold: 2 },
        }),
        phase('Succeeded'),
      ],
      [scriptPod('gated', STAY, { readinessGates: [{ conditionType: 'example.com/ok' }] }), (pod) => first(pod)?.ready],
    );
    const probes = {
      http: { httpGet: { port: 59_123, path: '/x' } },
      grpc: { grpc: { port: 59_123 } },
      late: exec('sleep 3'),
    };
    for (const [name, probe] of Object.entries(probes))
      await api.quiet.post(path(), scriptPod(name, STAY, {}, { readinessProbe: { ...probe, periodSeconds: 1 } }));
    for (const name of Object.keys(probes)) {
      const events = `${api.path('v1', 'events')}?fieldSelector=involvedObject.name=${name},reason=Unhealthy`;
      const { items } = await api.until(events, (body) => body.items.length > 0);
      api.note('complaint', items[0].message.replace(/\d+\.\d+\.\d+\.\d+/g, 'IP'));
      await show(name, isUp);
    }
    await api.quiet.patch(`${path('gated')}/status`, 'strategic', {
      status: { conditions: [{ type: 'example.com/ok', status: 'True' }] },
    });
    await show('gated', ready);
    await api.quiet.patch(`${path('gated')}/ephemeralcontainers`, 'strategic', {
      spec: { ephemeralContainers: [shell('debug', 'exit 4')] },
    });
    const { status } = await until('gated', (pod) => pod.status.ephemeralContainerStatuses?.[0].state.terminated);
    api.note('debug', [
      JSON.parse(JSON.stringify(status.ephemeralContainerStatuses, portable)),
      await reasons('gated'),
    ]);
    await clear();
  });

  compare('a pod stays ready while a container gets another image', async (api) => {
    const { until, path, clear } = node(api);
    await api.quiet.post(path(), scriptPod('renewed', STAY));
    const readySince = (pod) => condition(pod, 'Ready').lastTransitionTime;
    const before = await until('renewed', ready);
    await new Promise((resolve) => setTimeout(resolve, 1100));
    await api.quiet.patch(path('renewed'), 'json', [
      { op: 'replace', path: '/spec/containers/0/image', value: 'localhost/pause:1' },
    ]);
    const after = await until('renewed', (pod) => ready(pod) && first(pod).restartCount === 1);
    api.note('was never unready', readySince(after) === readySince(before));
    await clear();
  });

  compare('a pod is stopped gracefully, or killed', async (api) => {
    const { run, show, path } = node(api);
    const held = (pod) => ({ ...pod, metadata: { ...pod.metadata, finalizers: ['example.com/hold'] } });
    const preStop = { exec: { command: ['sh', '-c', 'echo warned > /dev/termination-log'] } };
    const pods = [scriptPod('polite', STAY, {}, { lifecycle: { preStop } }), scriptPod('deaf', 'exec sleep 600')];
    await run(...pods.map((pod) => [held(pod), ready]));
    await api.quiet.delete(path());
    for (const { metadata } of pods) await show(metadata.name, (pod) => pod.metadata.deletionGracePeriodSeconds === 0);
  });

  compare('a container is given its environment and its volumes', async (api) => {
    const { show, until, log, path, clear } = node(api);
    const field = (fieldPath) => ({ fieldRef: { fieldPath } });
    const env = [
      { name: 'PLAIN', value: '$(C_colour) $$(C_colour) $(UNKNOWN)' },
      { name: 'POD', valueFrom: field('metadata.name') },
      { name: 'LABEL', valueFrom: field("metadata.labels['app']") },
      { name: 'MEMORY', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
      { name: 'WORD', valueFrom: { secretKeyRef: { name: 'keys', key: 'word' } } },
      { name: 'MAYBE', valueFrom: { configMapKeyRef: { name: 'absent', key: 'a', optional: true } } },
    ];
    const volumes = [
      { name: 'config', configMap: { name: 'config' } },
      { name: 'keys', secret: { secretName: 'keys', items: [{ key: 'word', path: 'deep/word', mode: 0o400 }] } },
      { name: 'self', downwardAPI: { items: [{ path: 'labels', ...field('metadata.labels') }] } },
      { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
      { name: 'scratch', emptyDir: {} },
    ];
    const volumeMounts = [
      ...volumes.map(({ name }) => ({ name, mountPath: `/etc/app/${name}` })),
      { name: 'config', mountPath: '/opt/colour', subPath: 'colour' },
      { name: 'scratch', mountPath: '/mine', subPathExpr: 'a/$(POD)' },
    ];
    const script = [
      'env | grep -E "^(PLAIN|POD|LABEL|MEMORY|WORD|MAYBE|C_.*|HOSTNAME|WEB_SERVICE_PORT.*|WEB_PORT_80_TCP_PROTO)=" | sort',
      'echo "$0"; hostname; cd /etc/app; touch /mine/b data/c; ls config scratch/a/given data',
      'cat /opt/colour keys/deep/word self/labels; stat -Lc %a keys/deep/word config/colour; readlink config/colour',
      'touch config/x 2>/dev/null || echo read-only; ls /var/run/secrets/kubernetes.io/serviceaccount; echo end',
      'until grep -q blue config/colour; do sleep 0.1; done; cat config/colour /opt/colour',
    ].join('\n');
    const resources = { limits: { memory: '64Mi' } };
    const envFrom = [{ prefix: 'C_', configMapRef: { name: 'config' } }];
    await api.quiet.post(api.path('v1', 'services'), {
      metadata: { name: 'web' },
      spec: { ports: [{ name: 'plain-http', port: 80 }] },
    });
    await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name: 'config' }, data: { colour: 'red' } });
    await api.quiet.post(api.path('v1', 'persistentvolumeclaims'), {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    await api.quiet.post(
      path(),
      scriptPod(
        'given',
        script,
        { ...NEVER, volumes },
        { env, envFrom, volumeMounts, resources, args: ['$(WORD)'], image: IMAGE },
      ),
    );
    const { items } = await api.until(
      `${api.path('v1', 'events')}?fieldSelector=reason=FailedMount`,
      (body) => body.items.length > 0,
    );
    api.note('held back', items[0].message);
    await show('given', first);
    await api.quiet.post(api.path('v1', 'secrets'), { metadata: { name: 'keys' }, stringData: { word: 'secret' } });
    await api.until(`${path('given')}/log`, (text) => String(text).includes('end'));
    await api.quiet.patch(api.path('v1', 'configmaps', 'config'), 'merge', { data: { colour: 'blue' } });
    // A kubelet would otherwise look again only after a minute.
    await new Promise((resolve) => setTimeout(resolve, 500));
    await api.quiet.patch(path('given'), 'merge', { metadata: { annotations: { poke: 'a' } } });
    await until('given', phase('Succeeded'));
    api.note('log', (await log('given')).split('\n'));
    await clear();
  });
});

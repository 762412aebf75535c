import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { launchCoracle } from '../../tools/launch.ts';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { CRI, CRI_FLAGS, ctr, IMAGE, LAB, NODE_IP, podNamed, STAY, scriptPod } from '../harness/lab.ts';
import { clientOf, scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { apply, checkStreams, service, webPod } from '../harness/streams.ts';

const SLOW = { timeout: '60s' };
const stateOf = ({ status }) => status.containerStatuses?.[0] ?? { state: {}, lastState: {} };

describe.runIf(LAB)('on containerd', { timeout: 120_000 }, () => {
  test('logs, exec, attach, cp, port-forward, proxy and top work', async () =>
    checkStreams(await runningCluster(CRI), 'node-1'));

  test('what this containerd cannot enforce is refused, and not reported as done', async () => {
    const cluster = await runningCluster(CRI);
    const pods = cluster.client.resource('v1', 'Pod');
    for (const recursiveReadOnly of ['Enabled', 'IfPossible']) {
      const volumeMounts = [{ name: 'v', mountPath: '/v', readOnly: true, recursiveReadOnly }];
      const volumes = [{ name: 'v', emptyDir: {} }];
      await pods.create(scriptPod(recursiveReadOnly.toLowerCase(), STAY, { volumes }, { volumeMounts }));
    }
    await pods.create(scriptPod('strict', STAY, { securityContext: { supplementalGroupsPolicy: 'Strict' } }));
    const strict = await cluster.waitFor(podNamed('strict'), ({ status }) => status.phase === 'Failed', SLOW);
    expect(strict.status.reason).toBe('SupplementalGroupsPolicyNotSupported');
    const refused = await cluster.waitFor(podNamed('enabled'), (pod) => stateOf(pod).state.waiting?.message, SLOW);
    expect(stateOf(refused).state.waiting.message).toContain('not supported by the runtime');
    const running = stateOf(await cluster.waitFor(podNamed('ifpossible'), 'Ready', SLOW));
    expect(running.volumeMounts[0].recursiveReadOnly).toBe('Disabled');
    const id = running.containerID.replace('containerd://', '');
    expect(JSON.parse(ctr('containers', 'info', id)).Spec.linux.cgroupsPath).toBe(`/coracle/${id}`);
  });

  test('a container reaches Services by name, and the API server', async () => {
    const kubectl = clientOf('kubectl', await runningCluster(CRI));
    const services = [
      service('web', 'web', { type: 'NodePort' }),
      service('peers', 'web', { clusterIP: 'None' }),
      service('empty', 'none'),
    ];
    await apply(
      kubectl,
      webPod('web', { hostname: 'web', subdomain: 'peers' }),
      scriptPod('client', STAY),
      ...services,
    );
    await kubectl('wait pod --all --for condition=Ready');
    const fetched = async (pod, url) =>
      Object.values(await kubectl.attempt(`exec ${pod} -- wget -qO- ${url}`))
        .slice(1)
        .join('');
    const nodePort = await kubectl('get service web -o jsonpath={.spec.ports[0].nodePort}');
    await expect.poll(() => fetched('client', 'web:8000'), { timeout: 10_000 }).toBe('web\n');
    for (const url of ['web.default.svc.cluster.local:8000', 'peers:8080', 'web.peers:8080', `${NODE_IP}:${nodePort}`])
      expect(await fetched('client', url), url).toBe('web\n');
    expect(await fetched('web', 'web.default:8000'), 'a pod reaches itself').toBe('web\n');
    expect(await (await fetch(`http://${NODE_IP}:${nodePort}`)).text()).toBe('web\n');
    expect(await fetched('client', 'empty:8000')).toContain('Connection refused');
    expect(await fetched('client', 'absent:8000')).toContain('bad address');
    expect(await kubectl(['exec', 'client', '--', 'sh', '-c', 'nc 169.254.20.10 53 < /dev/null && echo open'])).toBe(
      'open\n',
    );

    // The real kubectl, lent to a container, has only its mounted token to go by.
    const lent = [
      { volumes: [{ name: 'bin', hostPath: { path: path.dirname(upstreamBinary('kubectl')) } }] },
      { volumeMounts: [{ name: 'bin', mountPath: '/lent' }] },
    ];
    const libraries = ['/lib', '/lib64'].map((folder) => ({
      name: folder.slice(1),
      hostPath: { path: folder },
      mountPath: folder,
    }));
    lent[0].volumes.push(...libraries.map(({ name, hostPath }) => ({ name, hostPath })));
    lent[1].volumeMounts.push(...libraries.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true })));
    await apply(
      kubectl,
      scriptPod('asker', '/lent/kubectl auth whoami', { ...lent[0], restartPolicy: 'Never' }, lent[1]),
    );
    await kubectl('wait pod/asker --for jsonpath={.status.containerStatuses[0].state.terminated}');
    expect(await kubectl('logs asker')).toContain('system:serviceaccount:default:default');
  });

  test('session affinity outlasts changes to the rules, and ends when its client is idle', async () => {
    const kubectl = clientOf('kubectl', await runningCluster(CRI));
    const member = (name) => ({ ...webPod(name), metadata: { name, labels: { app: 'web' } } });
    const sticky = (name, timeoutSeconds) =>
      service(name, 'web', { sessionAffinity: 'ClientIP', sessionAffinityConfig: { clientIP: { timeoutSeconds } } });
    await apply(kubectl, ...['a', 'b', 'c'].map(member), sticky('long', 600), sticky('short', 1));
    await kubectl('wait pods --all --for condition=Ready');
    const ask = async (name) => (await kubectl(`exec a -- wget -qO- ${name}:8000`)).trim();
    await expect.poll(() => ask('long'), { timeout: 10_000 }).toBeTruthy();
    const chosen = await ask('long');
    for (const name of ['one', 'two', 'three', 'four', 'five', 'six']) {
      await apply(kubectl, sticky(name, 600));
      await expect.poll(() => ask(name), { timeout: 10_000 }).toBeTruthy();
      expect(await ask('long')).toBe(chosen);
    }
    await kubectl('delete service one');
    await expect
      .poll(
        () =>
          execFileSync('nft', ['list', 'sets'])
            .toString()
            .match(/set clients/g)?.length,
        { timeout: 10_000 },
      )
      .toBe(21);
    await expect.poll(() => ask('short'), { timeout: 60_000, interval: 1200 }).not.toBe(await ask('short'));
  });

  test('limits and security contexts hold', async () => {
    const cluster = await runningCluster(CRI);
    const pods = cluster.client.resource('v1', 'Pod');
    const kubectl = clientOf('kubectl', cluster);
    const limited = { resources: { limits: { memory: '32Mi' } } };
    const confined = {
      runAsUser: 1000,
      runAsGroup: 2000,
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
    };
    const report =
      'id -u; id -G; touch /tmp/a 2>/dev/null || echo read-only; grep -E "CapBnd|NoNewPrivs" /proc/self/status';
    await pods.create(scriptPod('greedy', 'exec tail /dev/zero', {}, limited));
    await pods.create(
      scriptPod(
        'confined',
        report,
        { restartPolicy: 'Never', securityContext: { fsGroup: 3000 } },
        { securityContext: confined },
      ),
    );
    await pods.create(scriptPod('root', STAY, { securityContext: { runAsNonRoot: true } }));
    await pods.create(scriptPod('resized', STAY, {}, limited));
    const greedy = await cluster.waitFor(
      podNamed('greedy'),
      (pod) => stateOf(pod).state.waiting?.reason === 'CrashLoopBackOff',
      SLOW,
    );
    expect(stateOf(greedy).lastState.terminated).toMatchObject({ exitCode: 137, reason: 'OOMKilled' });
    await cluster.waitFor(podNamed('confined'), ({ status }) => status.phase === 'Succeeded');
    expect(await kubectl('logs confined')).toBe(
      '1000\n2000 3000\nread-only\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1\n',
    );
    await cluster.waitFor(podNamed('root'), (pod) =>
      stateOf(pod).state.waiting?.message?.includes('image will run as root'),
    );
    await cluster.waitFor(podNamed('resized'), 'Ready');
    const containers = [{ name: 'app', resources: { limits: { memory: '48Mi' } } }];
    await pods.patch({ name: 'resized' }, { spec: { containers } }, { type: 'strategic', subresource: 'resize' });
    await cluster.settled();
    expect(await kubectl('exec resized -- cat /sys/fs/cgroup/memory/memory.limit_in_bytes')).toBe(`${48 << 20}\n`);
  });

  test('an image is pulled with its secret, and without it backs off', async () => {
    const folder = scratchFolder();
    // The password is `open`.
    const entry = execFileSync('perl', ['-e', 'print "me:", crypt("open", q($2b$04$abcdefghijklmnopqrstuu))']);
    fs.writeFileSync(`${folder}/users`, entry);
    const auth = { htpasswd: { realm: 'lab', path: `${folder}/users` } };
    fs.writeFileSync(
      `${folder}/config`,
      JSON.stringify({
        version: '0.1',
        storage: { filesystem: { rootdirectory: folder } },
        http: { addr: '127.0.0.1:5000' },
        auth,
      }),
    );
    const registry = spawn('docker-registry', ['serve', `${folder}/config`], { stdio: 'ignore' });
    onTestFinished(() => registry.kill());
    await expect.poll(async () => (await fetch('http://127.0.0.1:5000/v2/')).status, { timeout: 10_000 }).toBe(401);
    const image = 'localhost:5000/team/private:1';
    execFileSync('skopeo', [
      'copy',
      '--dest-tls-verify=false',
      '--dest-creds=me:open',
      '--tmpdir',
      folder,
      `oci:${LAB}/oci:busybox`,
      `docker://${image}`,
    ]);

    const cluster = await runningCluster(CRI);
    await cluster.client
      .resource('v1', 'Pod')
      .create(scriptPod('private', STAY, { imagePullSecrets: [{ name: 'login' }] }, { image }));
    for (const reason of ['ErrImagePull', 'ImagePullBackOff'])
      await cluster.waitFor(podNamed('private'), (pod) => stateOf(pod).state.waiting?.reason === reason);
    await clientOf(
      'kubectl',
      cluster,
    )('create secret docker-registry login --docker-server localhost:5000 --docker-username me --docker-password open');
    expect(stateOf(await cluster.waitFor(podNamed('private'), 'Ready')).imageID).toMatch(
      /^localhost:5000\/team\/private@sha256:/,
    );
  });

  test('a restarted agent adopts its containers, and removes only its own', async () => {
    ctr('run', '-d', IMAGE, 'stranger', 'sleep', '600');
    const flags = [...CRI_FLAGS, '--data-dir', scratchFolder()];
    let cluster = await launchCoracle(flags);
    onTestFinished(() => cluster.stop());
    let kubectl = clientOf('kubectl', cluster);
    await apply(
      kubectl,
      webPod('kept'),
      scriptPod(
        'chatty',
        `for i in $(seq 12); do yes $(printf %0999d 0) | head -c 4000000; sleep 0.3; done; sleep 1; echo end; ${STAY}`,
      ),
    );
    await kubectl('wait pod --all --for condition=Ready');
    const status = () => kubectl('get pod kept -o jsonpath={.status}');
    const before = await status();
    await expect.poll(() => kubectl('logs chatty --tail 1'), { timeout: 60_000 }).toBe('end\n');
    expect(Number.parseInt(execFileSync('du', ['-sm', `${flags.at(-1)}/nodes`]), 10)).toBeLessThan(36);
    const mounted = () =>
      fs
        .readFileSync('/proc/self/mounts', 'utf8')
        .split('\n')
        .filter((line) => line.includes(flags.at(-1)));
    const inMemory = mounted();
    expect(inMemory, "each pod's token").toHaveLength(2);
    await cluster.stop('SIGKILL');
    cluster = await launchCoracle(flags);
    kubectl = clientOf('kubectl', cluster);
    expect([await kubectl('exec kept -- cat /www/index.html'), await status()]).toEqual(['kept\n', before]);
    expect(mounted()).toEqual(inMemory);
    await kubectl('delete pod --all');
    await expect.poll(mounted, { timeout: 10_000 }).toEqual([]);
    await expect.poll(() => ctr('containers', 'ls', '-q'), { timeout: 10_000 }).toBe('stranger\n');
  });
});

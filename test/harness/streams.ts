// What must work on any pod that really runs, whichever node it is on.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { Exec, KubeConfig, PortForward } from '@kubernetes/client-node';
import { expect } from 'vitest';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { scriptPod, shell } from './lab.ts';
import { clientOf, scratchFolder } from './programs.ts';

export const apply = (kubectl, ...objects) =>
  kubectl('apply -f -', {
    input: JSON.stringify({
      apiVersion: 'v1',
      kind: 'List',
      items: objects.map((each) => ({ apiVersion: 'v1', kind: 'Pod', ...each })),
    }),
  });

/** A pod that serves its name on port 8080 of every address, or of its own with `$POD_IP:`. */
export const webPod = (name, fields = {}, at = '') =>
  scriptPod(
    name,
    `trap "exit 0" TERM; hostname > /www/index.html; echo serving; busybox httpd -f -p ${at}8080 -h /www & wait`,
    { volumes: [{ name: 'www', emptyDir: {} }], ...fields },
    {
      env: [{ name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }],
      ports: [{ name: 'http', containerPort: 8080 }],
      volumeMounts: [{ name: 'www', mountPath: '/www' }],
      readinessProbe: { httpGet: { port: 'http' }, periodSeconds: 1 },
    },
  );

export const service = (name, app, spec = {}) => ({
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app }, ports: [{ port: 8000, targetPort: 'http' }], ...spec },
});

async function forwarded(kubectl, env, name) {
  const child = spawn(upstreamBinary('kubectl'), ['port-forward', name, ':8080', '--address', '127.0.0.1'], {
    env: { ...kubectl.env, ...env },
  });
  try {
    const [, port] = /:(\d+) ->/.exec(String(await once(child.stdout, 'data')));
    const get = async (file) => Buffer.from(await (await fetch(`http://127.0.0.1:${port}/${file}`)).arrayBuffer());
    return await Promise.all([get(''), get('copy')]);
  } finally {
    child.kill();
  }
}

async function withKubectl(kubectl, env, name) {
  const exec = (flags, script, input) =>
    kubectl.attempt(['exec', ...flags, name, '-c', 'app', '--', 'sh', '-c', script], { env, input });
  expect(await exec(['-i'], 'cat; echo oops >&2; exit 7', 'piped')).toEqual({
    code: 7,
    stdout: 'piped',
    stderr: 'oops\ncommand terminated with exit code 7\n',
  });
  expect((await kubectl.attempt(['exec', name, '-c', 'app', '--', 'no-such-program'], { env })).stderr).toContain(
    'executable file not found',
  );

  const folder = scratchFolder();
  const bytes = randomBytes(3 << 20);
  fs.writeFileSync(path.join(folder, 'sent'), bytes);
  await kubectl(['cp', '-c', 'app', path.join(folder, 'sent'), `${name}:/www/copy`], { env });
  await kubectl(['cp', '-c', 'app', `${name}:/www/copy`, path.join(folder, 'back')], { env });
  const [page, copy] = await forwarded(kubectl, env, name);
  expect([String(page), bytes.equals(copy), bytes.equals(fs.readFileSync(path.join(folder, 'back')))]).toEqual([
    `${name}\n`,
    true,
    true,
  ]);
}

/** The official JavaScript client speaks the plain WebSocket protocols, as Python's does. */
async function withJavaScript(kubeconfig, name) {
  const config = new KubeConfig();
  config.loadFromString(kubeconfig);
  const screen = Object.assign(new PassThrough(), { columns: 91, rows: 17 });
  const script = 'until [ "$(stty size)" = "17 91" ]; do sleep 0.1; done; echo sized; exit 3';
  const status = await new Promise((resolve) =>
    new Exec(config).exec('default', name, 'app', ['sh', '-c', script], screen, null, new PassThrough(), true, resolve),
  );
  expect([String(screen.read()), status.details.causes]).toEqual([
    expect.stringMatching(/sized\r\n$/),
    [{ reason: 'ExitCode', message: '3' }],
  ]);

  const input = new PassThrough();
  const output = new PassThrough();
  const socket = await new PortForward(config).portForward('default', name, [8080], output, null, input);
  input.write('GET / HTTP/1.0\r\n\r\n');
  await once(socket, 'close');
  expect(String(output.read())).toMatch(new RegExp(`200 OK.*${name}\n$`, 's'));
}

export async function checkStreams(cluster, nodeName) {
  const kubectl = clientOf('kubectl', cluster);
  const name = `on-${nodeName}`;
  const pod = webPod(name, { nodeName });
  pod.spec.containers.push(
    shell('parrot', 'trap "exit 0" TERM; read a; echo "heard $a"; sleep 1; echo later', { stdin: true }),
  );
  await apply(kubectl, pod, service(name, name));
  await kubectl(`wait pod/${name} --for condition=Ready --timeout 60s`);
  expect(await kubectl(`logs ${name} -c app`)).toBe('serving\n');

  const following = kubectl(`logs ${name} -c parrot --follow`);
  const attaching = spawn(upstreamBinary('kubectl'), ['attach', '-iq', name, '-c', 'parrot'], { env: kubectl.env });
  attaching.stdin.write('hello\n');
  expect(String(await once(attaching.stdout, 'data'))).toBe('heard hello\n');
  expect(await following).toBe('heard hello\nlater\n');
  attaching.kill();

  await withKubectl(kubectl, {}, name);
  await withKubectl(
    kubectl,
    { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: 'false', KUBECTL_PORT_FORWARD_WEBSOCKETS: 'false' },
    name,
  );
  await withJavaScript(cluster.kubeconfig, name);
  const raw = (target) => kubectl(`get --raw /api/v1/${target}`);
  expect(await raw(`namespaces/default/pods/${name}/proxy/index.html?a=b`)).toBe(`${name}\n`);
  await expect
    .poll(() => raw(`namespaces/default/services/${name}:8000/proxy/`), { timeout: 20_000 })
    .toBe(`${name}\n`);
  expect(await raw(`nodes/${nodeName}/proxy/healthz`)).toBe('ok');
  expect(await kubectl(`create --raw /api/v1/nodes/${nodeName}/proxy/healthz -f -`, { input: 'a body' })).toBe('ok');
  await expect
    .poll(() => kubectl(`top pod ${name} --no-headers`), { timeout: 40_000, interval: 500 })
    .toMatch(/ \d+m +\d+Mi/);
}

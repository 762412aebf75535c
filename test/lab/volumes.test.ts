// What upstream's kubelet gives a pod: volumes, the files that it manages, and a proxy to reach it by.
import { gunzipSync } from 'node:zlib';
import { describe } from 'vitest';
import { comparisons, upstreamMode } from '../harness/compare.ts';
import { CRI, hasNamespaces, STAY, scriptPod, shell } from '../harness/lab.ts';
import { condition } from '../harness/workloads.ts';

const isCri = process.env.CORACLE_RUNTIME === 'cri';
const settings = isCri ? { ...CRI, serviceCidrs: ['10.96.0.0/16'] } : { runtime: 'process' };

const ONCE = { restartPolicy: 'Never' };
const ended = (pod) =>
  ['Succeeded', 'Failed'].includes(pod.status.phase) && condition(pod, 'PodReadyToStartContainers')?.status === 'False';
const ready = (pod) => condition(pod, 'Ready')?.status === 'True';
const mounting = (volumes) => ({ volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/${name}` })) });
const podPath = (api, ...rest) => api.path('v1', 'pods', ...rest);
const eventsOf = (api, name) => `${api.path('v1', 'events')}?fieldSelector=involvedObject.name=${name}`;

/** Runs the pods to their end, and compares what each printed. */
async function outputs(api, pods) {
  for (const pod of pods) await api.quiet.post(podPath(api), pod);
  for (const { metadata } of pods) {
    const { status } = await api.until(podPath(api, metadata.name), ended, 90);
    const body = String((await api.quiet.get(podPath(api, metadata.name, 'log'))).bytes);
    const { message } = status.containerStatuses[0].state.terminated;
    api.note(metadata.name, { lines: body.replaceAll(status.podIP, 'POD_IP').split('\n'), message });
  }
}

describe.runIf(isCri || (hasNamespaces && !upstreamMode))(`on the ${settings.runtime} runtime`, () => {
  const compare = comparisons(import.meta.filename, { controllers: true, nodes: 1, kubelet: true, settings });
  const compareContainers = isCri ? compare : () => {};

  compareContainers('volumes are in memory, with their sizes, modes and owners', async (api) => {
    await api.quiet.post(api.path('v1', 'secrets'), { metadata: { name: 'a' }, stringData: { file: 'a' } });
    await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name: 'a' }, data: { file: 'a' } });
    const volumes = [
      { name: 'disk', emptyDir: {} },
      { name: 'memory', emptyDir: { medium: 'Memory' } },
      { name: 'small', emptyDir: { medium: 'Memory', sizeLimit: '8Mi' } },
      { name: 'large', emptyDir: { medium: 'Memory', sizeLimit: '200Mi' } },
      { name: 'secret', secret: { secretName: 'a', defaultMode: 0o400 } },
      { name: 'config', configMap: { name: 'a' } },
      { name: 'downward', downwardAPI: { items: [{ path: 'file', fieldRef: { fieldPath: 'metadata.name' } }] } },
      { name: 'token', projected: { sources: [{ serviceAccountToken: { path: 'file' } }] } },
    ];
    // The lab keeps a kubelet's folder in memory, so a volume's own tmpfs is told by being the root of its mount.
    const script = `for v in ${volumes.map(({ name }) => name).join(' ')}; do
      size=$(awk -v at=/$v '$5 == at && $4 == "/"' /proc/self/mountinfo | grep -q tmpfs && df -k /$v | awk 'NR > 1 { print ($2 > 500000 ? "node" : $2) }')
      echo $v $size $(stat -Lc '%a %u:%g' /$v /$v/file 2>/dev/null)
    done`;
    const limited = (memory) => ({ resources: { limits: { memory } } });
    const pod = (name, fields, container) =>
      scriptPod(name, script, { ...ONCE, volumes, ...fields }, { ...mounting(volumes), ...container });
    await outputs(api, [
      pod('plain'),
      pod(
        'limited',
        { initContainers: [shell('init', 'true', limited('96Mi'))], securityContext: { runAsUser: 1000 } },
        limited('64Mi'),
      ),
      pod('grouped', { initContainers: [shell('init', 'true')], securityContext: { fsGroup: 2000 } }, limited('64Mi')),
    ]);
  });

  compareContainers('the files that a kubelet manages', async (api) => {
    const script = 'hostname; cat /etc/hostname /etc/hosts; echo bye > /dev/termination-log';
    const hostAliases = [{ ip: '192.0.2.1', hostnames: ['a', 'b'] }];
    const data = { hosts: 'own hosts\n', 'resolv.conf': 'own resolver\n', hostname: 'own name\n' };
    await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name: 'own' }, data });
    const volumes = [
      { name: 'own', configMap: { name: 'own' } },
      { name: 'scratch', emptyDir: {} },
    ];
    const volumeMounts = Object.keys(data).map((subPath) => ({ name: 'own', mountPath: `/etc/${subPath}`, subPath }));
    const dnsConfig = { nameservers: ['169.254.20.10', '192.0.2.1', '192.0.2.2'], searches: ['cluster.local', 'a'] };
    await outputs(api, [
      scriptPod('full', script, { ...ONCE, hostAliases, hostname: 'a', subdomain: 'b', setHostnameAsFQDN: true }),
      scriptPod('host', 'hostname; head -1 /etc/hosts; tail -3 /etc/hosts', {
        ...ONCE,
        hostAliases,
        hostNetwork: true,
      }),
      scriptPod('own', `${script}; cat /etc/resolv.conf`, { ...ONCE, hostAliases, volumes }, { volumeMounts }),
      scriptPod('resolver', 'grep -v ^search /etc/resolv.conf; grep -o " cluster.local" /etc/resolv.conf', {
        ...ONCE,
        dnsConfig,
      }),
      scriptPod(
        'message',
        'echo bye > /scratch/message',
        { ...ONCE, volumes },
        { terminationMessagePath: '/scratch/message', volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }] },
      ),
    ]);
  });

  compare('a pod that outgrows an emptyDir is evicted', async (api) => {
    const volumes = [{ name: 'scratch', emptyDir: { sizeLimit: '1Mi' } }];
    const writing = (name, bytes, stay) =>
      scriptPod(name, `head -c ${bytes} /dev/urandom > /scratch/a; ${stay}`, { volumes }, mounting(volumes));
    const odd = [{ name: 'odd', emptyDir: { medium: 'Tape' } }];
    await api.quiet.post(podPath(api), scriptPod('odd', STAY, { volumes: odd }, mounting(odd)));
    await api.quiet.post(podPath(api), writing('within', 500_000, STAY));
    await api.quiet.post(podPath(api), writing('polite', 2_000_000, STAY));
    await api.quiet.post(podPath(api), writing('deaf', 2_000_000, 'exec sleep 600'));
    for (const name of ['polite', 'deaf']) {
      const { phase, reason, message, conditions } = (await api.until(podPath(api, name), ended, 120)).status;
      api.note(name, { phase, reason, message, conditions: conditions.map(({ type, status }) => [type, status]) });
      const killed = ({ items }) => items.some((event) => event.reason === 'Killing');
      const { items } = await api.until(eventsOf(api, name), killed);
      const events = items.filter((event) => ['Evicted', 'Killing'].includes(event.reason));
      api.note('events', events.map((event) => `${event.type} ${event.reason}: ${event.message}`).sort());
    }
    api.note('within', (await api.until(podPath(api, 'within'), ready)).status.phase);
    const failedMount = ({ items }) => items.find((event) => event.reason === 'FailedMount');
    api.note('odd', failedMount(await api.until(eventsOf(api, 'odd'), failedMount)).message);
    await api.quiet.delete(podPath(api), { gracePeriodSeconds: 0 });
  });

  compare('a proxy rewrites links and redirects, and passes on any method', async (api) => {
    const page = [
      '<!DOCTYPE html><a href="/a/../b/?c=/d#e">é</a><a href="relative"><a href="//example.com/a"><a href="?a">',
      '<a href="http://BACK/own"><a href="https://FRONT/front"><a href="PREFIX/done"><a href="mailto:a@example.com">',
      '<img alt="/a" src="/a.png"/><form action="/"><div href="/a"><video poster="/a" src="/b"><a href="http://BACK">',
      '<!-- <a href="/a"> --><script src="/a.js">"<a href="/a">"</script><textarea><a href="/a"></textarea>',
    ].join('\n');
    const answer = `#!/bin/sh
      filled() { sed "s,BACK,$POD_IP:8080,; s,FRONT,$HTTP_HOST,; s,PREFIX,\${HTTP_X_FORWARDED_URI%/cgi-bin*},"; }
      start() { printf 'HTTP/1.0 %s\\r\\nContent-Type: %s\\r\\nAccess-Control-Allow-Origin: *\\r\\n%b\\r\\n' "$@"; }
      case $PATH_INFO in
        /page) start '200 OK' 'text/html; charset=utf-8' ''; echo "$PAGE" | filled;;
        /zipped) start '200 OK' text/html 'Content-Encoding: gzip\\r\\n'; echo "$PAGE" | filled | gzip;;
        /text) start '200 OK' text/plain ''; echo "$PAGE";;
        /to) start '302 Found' text/plain "Location: $(echo "$QUERY_STRING" | filled)\\r\\n";;
        *) body=$(cat); start '200 OK' text/plain ''; echo "$REQUEST_METHOD $REQUEST_URI $HTTP_X_FORWARDED_URI $body";;
      esac`;
    const env = [
      { name: 'PAGE', value: page },
      { name: 'ANSWER', value: answer },
      { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
    ];
    const volumes = [{ name: 'www', emptyDir: {} }];
    const script = `mkdir /www/cgi-bin; printf %s "$ANSWER" > /www/cgi-bin/a; chmod +x /www/cgi-bin/a
      trap "exit 0" TERM; busybox httpd -f -p $POD_IP:8080 -h /www & wait`;
    const readinessProbe = { tcpSocket: { port: 8080 }, periodSeconds: 1 };
    await api.quiet.post(
      podPath(api),
      scriptPod('web', script, { volumes }, { env, readinessProbe, ...mounting(volumes) }),
    );
    const { podIP } = (await api.until(podPath(api, 'web'), ready, 60)).status;
    async function show(method, path, sent) {
      const { status, headers, bytes } = await api.quiet.send(method, path, sent, {
        'accept-encoding': 'gzip',
        ...(sent && { 'content-length': sent.length }),
      });
      const text = String(headers['content-encoding'] ? gunzipSync(bytes) : bytes);
      const body = text.replaceAll(podIP, 'POD_IP').replace(/(127\.0\.0\.1|localhost):\d+/g, 'FRONT');
      const { location, allow, 'access-control-allow-origin': origin } = headers;
      api.note(`${method} ${path}`, { status, location, allow, origin, body: body.split('\n') });
    }
    const proxy = podPath(api, 'web:8080', 'proxy');
    const redirects = ['/a/?b', 'a', 'http://BACK/a', '//example.com/a', `${proxy}/a`].map((to) => `/to?${to}`);
    for (const path of ['/page', '/zipped', '/text', ...redirects]) await show('GET', `${proxy}/cgi-bin/a${path}`);
    await show('GET', `${proxy}?a=b`);
    await show('PUT', `${proxy}/cgi-bin/a/b?c`, 'sent');
    for (const method of ['POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS', 'HEAD'])
      for (const path of ['healthz', 'pods']) await show(method, `/api/v1/nodes/node-1/proxy/${path}`);
    await show('PUT', '/api/v1/nodes/node-1/proxy/stats/summary');
    await show('GET', '/api/v1/nodes/node-1/proxy');
    await api.quiet.delete(podPath(api), { gracePeriodSeconds: 0 });
  });
});

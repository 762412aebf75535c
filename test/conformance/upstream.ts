// The control: upstream's servers, with its kubelet and kube-proxy on both machines.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dump, load } from 'js-yaml';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { startUpstream } from '../../tools/upstream/start.ts';
import { HERE, INSIDE, THERE } from '../harness/second-machine.ts';
import { background, untilSchedulable } from './programs.ts';
import { serveServiceNames } from './service-names.ts';

const PODS = '10.244.0.0/16';
const SERVICES = '10.96.0.0/16';

/** An aggregated server needs a certificate by which to know the API server. This one is its own authority. */
function aggregationFlags(lab) {
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=front-proxy -keyout proxy.key -out proxy.crt';
  execFileSync('openssl', request.split(' '), { cwd: lab, stdio: 'ignore' });
  return [
    `--proxy-client-cert-file=${lab}/proxy.crt`,
    `--proxy-client-key-file=${lab}/proxy.key`,
    `--requestheader-client-ca-file=${lab}/proxy.crt`,
    '--requestheader-username-headers=X-Remote-User',
    '--requestheader-group-headers=X-Remote-Group',
    '--requestheader-extra-headers-prefix=X-Remote-Extra-',
  ];
}

async function startNode({ name, address, folder, enter }, { lab, kubeconfig, logs }) {
  const config = {
    ...load(fs.readFileSync(`${lab}/kubelet.yaml`, 'utf8')),
    address,
    containerRuntimeEndpoint: `unix://${folder}/containerd.sock`,
    clusterDNS: [HERE],
    clusterDomain: 'cluster.local',
    // The machines share their files and cgroups, and a kubelet removes those of pods that are not its own.
    podLogsDir: `${folder}/pod-logs`,
    cgroupsPerQOS: false,
  };
  fs.writeFileSync(`${folder}/node.yaml`, dump(config));
  const run = (program, flags) => {
    const command = [upstreamBinary(program), `--kubeconfig=${kubeconfig}`, `--hostname-override=${name}`, ...flags];
    background(`${logs}/${program}-${name}.log`, [...enter, ...command]);
  };
  run('kubelet', [
    `--config=${folder}/node.yaml`,
    `--root-dir=${folder}/kubelet`,
    `--cert-dir=${folder}/pki`,
    `--node-ip=${address}`,
  ]);
  await untilSchedulable(kubeconfig, name);
  run('kube-proxy', [
    '--proxy-mode=nftables',
    `--cluster-cidr=${PODS}`,
    '--conntrack-max-per-core=0',
    '--oom-score-adj=0',
  ]);
}

/** Returns the path of a kubeconfig. */
export async function startControl(lab, second, logs) {
  const routes = `ip route add ${SERVICES} dev wire; ip route add ${PODS} via ${THERE}
    ip -n second route add default via ${HERE}`;
  execFileSync('sh', ['-ec', routes]);
  const upstream = await startUpstream({
    controllers: true,
    advertise: HERE,
    apiserverFlags: [
      `--service-cluster-ip-range=${SERVICES}`,
      // Webhooks are then called at their pods, without waiting for kube-proxy.
      '--enable-aggregator-routing',
      // With conda-forge's etcd, the cache may fail a watch that names no resourceVersion.
      '--watch-cache=false',
      ...aggregationFlags(lab),
    ],
    // On a busy machine they would lose their leases, and exit.
    managerFlags: ['--allocate-node-cidrs', `--cluster-cidr=${PODS}`, '--leader-elect=false'],
    schedulerFlags: ['--leader-elect=false'],
  });
  process.on('exit', () => {
    for (const file of fs.readdirSync(upstream.directory).filter((name) => name.endsWith('.log')))
      fs.copyFileSync(`${upstream.directory}/${file}`, `${logs}/${file}`);
  });
  serveServiceNames(upstream.kubeconfig, HERE);
  const kubeconfig = `${lab}/kubeconfig`;
  fs.writeFileSync(kubeconfig, upstream.kubeconfig.replace('localhost', HERE));
  // In this order, so that the second cannot get the first pod range, which the lab's own network has.
  const nodes = [
    { name: 'node-1', address: HERE, folder: lab, enter: [] },
    { name: 'node-2', address: THERE, folder: second.folder, enter: ['nsenter', ...INSIDE] },
  ];
  for (const node of nodes) await startNode(node, { lab, kubeconfig, logs });
  return kubeconfig;
}

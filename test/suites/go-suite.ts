import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';

/** Nothing is downloaded, so the module's dependencies must be vendored or in Go's cache. */
const OFFLINE = { GOTOOLCHAIN: 'local', GOPROXY: 'off', CGO_ENABLED: '0' };

/** A network of the suite's own. Upstream's API server needs a default route, which here leads nowhere. */
const ISOLATED = `set -e
ip link set lo up
ip link add near type veth peer name far
ip addr add 192.0.2.2/24 dev near
ip link set near up
ip link set far up
ip route add default via 192.0.2.1
exec "$@"`;

export function buildSuite(folder, file) {
  const go = (...args) =>
    execFileSync('go', args, { cwd: folder, env: { ...process.env, ...OFFLINE }, encoding: 'utf8' }).trim();
  go('test', '-vet=off', '-c', '-o', file, '.');
  const name = go('list', '-find', '.').split('/').slice(1).join('/');
  return {
    name,
    folder,
    file,
    isGinkgo: go('list', '-f', '{{.TestImports}} {{.XTestImports}}', '.').includes('/ginkgo/v2'),
  };
}

function ginkgoSpecs(reportFile) {
  if (!fs.existsSync(reportFile)) return [];
  return JSON.parse(fs.readFileSync(reportFile, 'utf8'))
    .flatMap(({ SpecReports }) => SpecReports ?? [])
    .filter(
      ({ State, LeafNodeType }) =>
        !['skipped', 'pending'].includes(State) && (LeafNodeType === 'It' || State !== 'passed'),
    )
    .map(({ ContainerHierarchyTexts, LeafNodeText, LeafNodeType, State }) => ({
      name: [...(ContainerHierarchyTexts ?? []), LeafNodeText || LeafNodeType].join(' '),
      passed: State === 'passed',
    }));
}

const goTests = (output) =>
  [...output.matchAll(/^\s*--- (PASS|FAIL): (\S+)/gm)].map(([, state, name]) => ({ name, passed: state === 'PASS' }));

/** Resolves to how many specs ran, the names of those that failed, the seconds that it took, and what it printed. */
export async function runSuite({ folder, file, isGinkgo }, assets, stem, focus) {
  const reportFile = `${stem}.json`;
  const log = `${stem}.log`;
  fs.rmSync(reportFile, { force: true });
  const flags = isGinkgo
    ? [`-ginkgo.json-report=${reportFile}`, `-ginkgo.focus=${focus ?? ''}`]
    : ['-test.v', `-test.run=${focus ?? ''}`];
  // With a pid namespace, no server outlives a suite that crashes.
  const namespaces = ['--map-root-user', '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  const out = fs.openSync(log, 'a');
  const began = performance.now();
  const child = spawn('unshare', [...namespaces, 'sh', '-c', ISOLATED, 'sh', file, ...flags], {
    cwd: folder,
    env: {
      ...process.env,
      KUBEBUILDER_ASSETS: assets,
      TEST_ASSET_ETCD: path.join(assets, 'etcd'),
      TEST_ASSET_KUBE_APISERVER: path.join(assets, 'kube-apiserver'),
    },
    stdio: ['ignore', out, out],
  });
  fs.closeSync(out);
  const [code] = await once(child, 'exit');
  const seconds = (performance.now() - began) / 1000;
  const output = stripVTControlCharacters(fs.readFileSync(log, 'utf8'));
  fs.rmSync(log);
  const specs = isGinkgo ? ginkgoSpecs(reportFile) : goTests(output);
  const failed = specs.filter(({ passed }) => !passed).map(({ name }) => name);
  if (!failed.length && (code !== 0 || !specs.length)) failed.push('(the suite itself)');
  return { specs: specs.length, failed, seconds, output };
}

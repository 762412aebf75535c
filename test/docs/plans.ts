// How each code block of the docs is run, by its page and the start of its first line.
//
//   before, after  what the page takes for granted, and what shows the effect, in the block's own language
//   file, command  for what is no shell: where it is saved, and what runs it
//   prints         what the output must hold

import path from 'node:path';

const EXAMPLE = path.resolve('examples/check');
const UP = 'coracle up --detach --kubeconfig kubeconfig -f deploy && export KUBECONFIG=$PWD/kubeconfig';
const CLUSTER = `import { startCluster } from 'coracle';
await using cluster = await startCluster({ manifests: ['deploy'] });`;

/** It has Debian's packages, and asks no index for more. pip reads this 0 as "no isolation". */
const VENV = `/usr/bin/python3 -m venv --system-site-packages --without-pip venv; . venv/bin/activate
  pip() { PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 python -m pip "$@"; }`;
const PYTEST = 'PYTHONPATH=node_modules/coracle/python /usr/bin/python3 -m pytest -p pytest_coracle.plugin';

const script = (plan) => ({ file: 'example.ts', command: 'tsx example.ts', ...plan });
const config = (command, prints) => ({ file: 'coracle.yaml', command, prints });

/** The example operator, in the places where the docs have a user's. */
const OPERATOR = `cp ${EXAMPLE}/crd.yaml config/crd/bases/databases.yaml; cp ${EXAMPLE}/larger.yaml .
  sed '/settings/,$d' ${EXAMPLE}/small.yaml > small.yaml; mkdir -p bin
  printf '#!/bin/sh\\nexec node ${EXAMPLE}/operator.mjs crashes' > bin/manager; chmod +x bin/manager`;
/** A finding makes the command fail. */
const CHECKING = `${OPERATOR}; coracle() { command coracle "$@" || [ $? = 1 ]; }; npx() { "$@"; }`;

export const PLANS = {
  'README.md: npx coracle check': { before: CHECKING, prints: [/The operator exits/] },
  'docs/check.md: coracle check': { before: CHECKING, prints: [/The operator exits/] },
  'docs/check.md: check:': config(
    `${CHECKING}; coracle check --config coracle.yaml -f config/crd/bases -- bin/manager`,
    [/The operator exits/],
  ),
  'docs/check.md: import': script({
    command: `${OPERATOR}; tsx example.ts`,
    after: 'console.log(findings[0].type);',
    prints: [/^exit$/m],
  }),
  'README.md: npx coracle exec': { prints: [/STATUS: deployed/, /Cluster ready/, /go: has its assets/] },
  'README.md: import': script({ prints: [/kubeconfig/, /NodeList/] }),
  'docs/access.md: coracle kubeconfig': { before: UP, prints: [/deployments\.apps .*create/] },
  'docs/access.md: const text': script({ before: CLUSTER, after: 'console.log(text);', prints: [/jane/] }),
  'docs/command.md: coracle exec': { prints: [/node-3 +Ready/] },
  'docs/command.md: coracle simulate': { before: UP, prints: [/CronJob default\/nightly has failed/] },
  'docs/command.md: coracle up': { after: 'coracle ls --json', prints: [/dev +running/, /"clusters": ?\[\]/] },
  'docs/command.md: # yaml-language-server': config('coracle exec --config coracle.yaml -- kubectl get nodes,crds', [
    /node-3/,
    /widgets\.example\.com/,
  ]),
  'docs/releases.md: coracle exec': { prints: [/Server Version: v1\.33\.4/] },
  'docs/releases.md: import': script({ after: 'console.log(cluster.url);', prints: [/https:/] }),
  'docs/controllers.md: coracle up': { prints: [/Cluster ready/] },
  'docs/controllers.md: await cluster.client': script({
    before: `${CLUSTER}
      const spec = { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] };
      const nightly = { metadata: { name: 'nightly' }, spec: { schedule: '0 3 * * *', jobTemplate: { spec: { template: { spec } } } } };`,
    after: "console.log((await cluster.client.resource('batch/v1', 'Job').list()).items[0].status);",
    prints: [/succeeded: 1/],
  }),
  'docs/diagnosis.md: coracle diagnose': {
    before: `${UP}; mkdir logs ~/.kube; cp kubeconfig ~/.kube/config
      kubectl get pods -o yaml > pods.yaml; kubectl get events -o yaml > logs/events.yaml; tar czf bundle.tar.gz logs`,
    after: 'head -c 20 diagnosis.html',
    prints: [/"findings"/, /<!doctype html>/i],
  },
  'docs/history.md: coracle history deploy': { before: UP, prints: [/created Pod default\/web-/] },
  'docs/history.md: coracle history --rbac': {
    before: `${UP}; kubectl create rolebinding operator --clusterrole view --serviceaccount default:operator
      kubectl get pods --as system:serviceaccount:default:operator`,
    after: 'kubectl apply -f role.yaml; kubectl describe role operator',
    prints: [/operator created/, /pods .*\[list\]/],
  },
  'docs/library.md: import': script({ after: 'console.log(pods.items[0].metadata.name);', prints: [/^web-/] }),
  'docs/library.md: coracle exec -k': { prints: [/widgets\.example\.com.*widgets\.example\.com/s] },
  'docs/library.md: const deployments': script({
    before: CLUSTER,
    after: "console.log((await deployments.get({ name: 'web' })).status);",
    prints: [/readyReplicas: 2/],
  }),
  'docs/operators.md: KUBEBUILDER_ASSETS': { prints: [/go: has its assets/] },
  'docs/operators.md: export CORACLE_CONTROLLERS': {
    after: 'coracle exec --api-only --controllers "$CORACLE_CONTROLLERS" -- echo "the names are known"',
    prints: [/the names are known/],
  },
  'docs/operators.md: USE_EXISTING_CLUSTER': { prints: [/go: has a cluster/] },
  'docs/operators.md: coracle up -f chart.yaml': { prints: [/Cluster ready/] },
  'docs/operators.md: coracle up -f apiservice.yaml': { prints: [/Cluster ready/] },
  'docs/operators.md: import { CoreV1Api': { file: 'example.test.ts', command: 'vitest run', prints: [/1 passed/] },
  'docs/operators.md: import { test }': script({
    command: 'tsx --test --test-reporter=tap example.ts',
    prints: [/# pass 1/],
  }),
  'docs/operators.md: pip install': { before: VENV, after: 'python -m pytest --fixtures', prints: [/^cluster /m] },
  'docs/operators.md: from kubernetes': { file: 'test_example.py', command: PYTEST, prints: [/1 passed/] },
  'docs/operators.md: # conftest.py': {
    file: 'conftest.py',
    command: `echo 'def test_shop(cluster, shop):
      cluster.wait_for("v1", "Node", "node-3", "Ready")
      cluster.wait_for("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", "Established")
      cluster.wait_for("v1", "Namespace", "shop", bool)' > test_shop.py; ${PYTEST}`,
    prints: [/1 passed/],
  },
  'docs/pods.md: simulate:': config(
    `coracle exec --config coracle.yaml -- sh -c 'kubectl run a --image a --labels app=worker --restart Never &&
      kubectl wait pod/a --for jsonpath={.status.phase}=Failed && kubectl get pods'`,
    [/OOMKilled/],
  ),
  'docs/pods.md: runtime: process': config(
    `mkdir bin && printf '#!/bin/sh\\necho managing\\n' > bin/manager && chmod +x bin/manager
    coracle exec --config coracle.yaml -- sh -c 'kubectl run a --image example.com/my-operator --restart Never &&
      kubectl wait pod/a --for jsonpath={.status.phase}=Succeeded && kubectl logs a'`,
    [/^managing/m],
  ),
  'docs/pods.md: # What a chart': config(
    `coracle exec --config coracle.yaml -- sh -c 'kubectl create job a --image example.com/kube-webhook-certgen &&
      kubectl wait job/a --for condition=Complete && kubectl get secret/admission configmap/setup'`,
    [/admission +Opaque +3/, /setup +1/],
  ),
  'docs/pods.md: nodes:': config(
    'coracle exec --config coracle.yaml -- kubectl get nodes -L topology.kubernetes.io/zone',
    [/gpu-2 +Ready +gpu/, /node-3 +Ready .* c$/m],
  ),
  'docs/pods.md: # Two nodes': config('coracle exec --config coracle.yaml -- kubectl get resourceslices', [
    /node-2 +gpu\.example\.com +node-2/,
  ]),
  'docs/pods.md: kind: DeviceClass': {
    file: 'class.yaml',
    command: 'coracle exec -- kubectl apply -f class.yaml',
    prints: [/gpu\.example\.com created/],
  },
  'docs/pods.md: apiVersion: v1': {
    file: 'node.yaml',
    command: `coracle exec -- sh -c 'kubectl apply -f node.yaml && kubectl wait node/extra --for condition=Ready &&
      kubectl describe node extra'`,
    prints: [/nvidia\.com\/gpu: +1/],
  },
  'docs/operators.md: manifests:': config(
    `mkdir -p bin dist && printf '#!/bin/sh\\necho managing\\n' > bin/manager && chmod +x bin/manager
    echo '{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {restartPolicy: Never, containers: [{name: a, image: controller}]}}' > dist/install.yaml
    coracle exec --config coracle.yaml -- sh -c 'kubectl wait pod/a --for jsonpath={.status.phase}=Succeeded && kubectl logs a'`,
    [/^managing/m],
  ),
  'docs/pods.md: images:': config(
    `mkdir bin && printf '#!/bin/sh\\necho managing\\n' > bin/manager && chmod +x bin/manager
    coracle exec --config coracle.yaml -- sh -c 'kubectl run a --image example.com/my-operator --restart Never &&
      kubectl run b --image postgres && kubectl wait pod/b --for condition=Ready &&
      kubectl wait pod/a --for jsonpath={.status.phase}=Succeeded && kubectl logs a'`,
    [/^managing/m],
  ),
  'docs/resilience.md: coracle fault': { before: UP, prints: [/stall/, /409/] },
  'docs/resilience.md: const { id }': script({
    before: CLUSTER,
    after: 'console.log(typeof id, cluster.faults.list());',
    prints: [/string \[\]/],
  }),
  'docs/snapshots.md: import': script({
    command: 'tsx example.ts && coracle exec --from base.snapshot -- echo "it starts"',
    prints: [/it starts/],
  }),
  'docs/snapshots.md: coracle snapshot': { before: UP, prints: [/deployment\.apps\/web/] },
  'docs/snapshots.md: coracle exec --from pods.yaml': {
    before: 'coracle exec -f deploy -- kubectl get pods -o yaml > pods.yaml',
    prints: [/Name: +web-/],
  },
};

/** The blocks that cannot be run here, each with the reason. */
export const NOT_RUN = {
  'README.md: npm start':
    'It builds this repository and runs these very tests. test/cli/up.test.ts runs what it starts.',
  'README.md: Error: Timed out': 'It is output. test/history has the failure that prints it.',
  'docs/check.md: 1. The end state': 'It is output. test/check has the check that prints it.',
  'docs/architecture.md: HTTP': 'It is a diagram.',
  'docs/history.md: Error: Timed out': 'It is output. test/history has the failure that prints it.',
  'docs/pods.md: sudo coracle up': "It needs root and the machine's containerd. test/lab runs that runtime.",
  'docs/pods.md: coracle up --bind': 'It needs several machines, and addresses that are not on loopback.',
  'docs/resilience.md: coracle up --store etcd': 'It needs three hosts that run etcd. test/etcd runs that store.',
  'docs/storage.md: { "ceiling"': 'It shows a line of the journal, which is no input.',
  'docs/testing.md: const compare': "It is a part of one of Coracle's own tests, as in test/compare.",
};

import { releaseOf } from '../../src/api/releases/index.ts';
import { DEFAULT_VERSION } from '../../src/api/version.ts';
import { systemClock } from '../../src/base/clock.ts';
import { createEnvironment } from '../../src/client/environment.ts';
import { readAccess } from '../../src/client/http/access.ts';
import { remoteApi } from '../../src/client/http/index.ts';
import { startNodes } from '../../src/cluster/workers.ts';
import { startControllers } from '../../src/controllers/index.ts';
import { ownNodes } from '../../src/rules/node-pools.ts';
import { simulatedRuntime } from '../../src/runtime/simulated/index.ts';
import { startKubelet } from '../../tools/upstream/kubelet.ts';
import { startUpstream } from '../../tools/upstream/start.ts';

/** Our controllers that stand in for what a real cluster adds to kube-controller-manager. */
export const ADD_ONS = ['local-provisioner-controller', 'service-lb-controller'];

/**
 * Runs simulated nodes and some of our controllers against any server, over HTTP. Returns a way to stop them, whose
 * `settled()` resolves when they have nothing to do.
 */
export async function joinOverHttp(kubeconfig, { nodes = 0, controllers = [], kubernetesVersion = DEFAULT_VERSION }) {
  const stopper = new AbortController();
  const { signal } = stopper;
  const log = { info() {}, warning() {}, error: (error, message) => console.warn(`joined: ${message}: ${error}`) };
  const { clientFor } = remoteApi(readAccess(kubeconfig), signal);
  const environment = createEnvironment({
    clientFor: ({ agent }) => clientFor(agent),
    clock: systemClock,
    release: await releaseOf(kubernetesVersion),
    log,
    signal,
  });
  await startControllers(environment, new Set(controllers));
  await startNodes(environment, ownNodes(nodes), { runtime: simulatedRuntime(environment.clock) });
  return Object.assign(() => stopper.abort(), { settled: () => environment.activity.idle() });
}

/** Upstream, with the `addOns` joined to it, and either `nodes` of ours or its own `kubelet`. */
export async function startJoinedUpstream({
  kubelet,
  nodes = 0,
  addOns = [],
  optional = [],
  managerFlags = [],
  ...options
}) {
  const controllers = `--controllers=${['*', ...optional]}`;
  const upstream = await startUpstream({ ...options, managerFlags: [controllers, ...managerFlags] });
  const stopKubelet = kubelet ? await startKubelet(upstream.kubeconfigPath, 'node-1') : undefined;
  const leave = await joinOverHttp(upstream.kubeconfig, {
    nodes: kubelet ? 0 : nodes,
    controllers: addOns,
    kubernetesVersion: options.kubernetesVersion,
  });
  return {
    ...upstream,
    joinedSettled: leave.settled,
    async stop() {
      leave();
      await stopKubelet?.();
      return upstream.stop();
    },
  };
}

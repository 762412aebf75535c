import { systemClock } from '../../src/base/clock.ts';
import { createEnvironment } from '../../src/client/environment.ts';
import { readAccess } from '../../src/client/http/access.ts';
import { remoteApi } from '../../src/client/http/index.ts';
import { startNodes } from '../../src/cluster/workers.ts';
import { startControllers } from '../../src/controllers/index.ts';
import { simulatedRuntime } from '../../src/runtime/simulated/index.ts';
import { startUpstream } from '../../tools/upstream/start.ts';

/** Our controllers that stand in for what a real cluster adds to kube-controller-manager. */
export const ADD_ONS = ['local-provisioner-controller', 'service-lb-controller'];

/** Runs simulated nodes and some of our controllers against any server, over HTTP. Returns a way to stop them. */
export async function joinOverHttp(kubeconfig, { nodes = 0, controllers = [] }) {
  const stopper = new AbortController();
  const { signal } = stopper;
  const log = { info() {}, warning() {}, error: (error, message) => console.warn(`joined: ${message}: ${error}`) };
  const { clientFor } = remoteApi(readAccess(kubeconfig), signal);
  const environment = createEnvironment({ clientFor, clock: systemClock, log, signal });
  await startControllers(environment, new Set(controllers));
  await startNodes(environment, nodes, simulatedRuntime(environment.clock));
  return () => stopper.abort();
}

/** Upstream, with `nodes` of ours and the `addOns` joined to it. */
export async function startJoinedUpstream({ nodes = 0, addOns = [], optional = [], managerFlags = [], ...options }) {
  const controllers = `--controllers=${['*', ...optional]}`;
  const upstream = await startUpstream({ ...options, managerFlags: [controllers, ...managerFlags] });
  if (nodes === 0 && addOns.length === 0) return upstream;
  const leave = await joinOverHttp(upstream.kubeconfig, { nodes, controllers: addOns });
  return {
    ...upstream,
    stop() {
      leave();
      return upstream.stop();
    },
  };
}

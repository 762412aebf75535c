import { expect, onTestFinished } from 'vitest';
import { SteppedClock } from '../../src/base/stepped-clock.ts';
import { createEnvironment } from '../../src/client/environment.ts';
import { assembleCluster, partsOf } from '../../src/cluster/assemble.ts';
import { componentClients } from '../../src/cluster/component-clients.ts';
import { deviceSelector } from '../../src/cluster/device-selection.ts';
import { startControllers } from '../../src/controllers/index.ts';
import { startNode } from '../../src/node/index.ts';
import { simulatedRuntime } from '../../src/runtime/simulated/index.ts';
import { startScheduler } from '../../src/scheduler/index.ts';

/**
 * The real API server, with controllers, a scheduler and nodes that a test can restart, on a clock that it steps.
 * `wrapRuntime` alters each node's runtime and `wrapClient` the client that the parts use. Anything that they log as an
 * error fails the test, unless the test takes it out of `errors`.
 */
export async function steppedCluster({ nodes = 1, wrapRuntime = (same) => same, wrapClient = (same) => same } = {}) {
  const clock = new SteppedClock(Math.floor(Date.now() / 1000) * 1000);
  const assembled = await assembleCluster({ apiOnly: true, nodes: 0, freeze: true, clock });
  const { client, stop } = assembled;
  const clientFor = componentClients(partsOf(assembled).plane.server);
  const errors = [];
  const log = { info() {}, error: (error, message) => errors.push(`${message}: ${error.stack}`) };
  const runtimes = new Map();
  let stopper: AbortController | undefined;

  const runtime = {
    async open(node) {
      const opened = await simulatedRuntime(cluster.environment.clock).open(node);
      runtimes.set(node.name, { opened, node });
      return wrapRuntime(opened);
    },
  };
  const cluster = {
    client,
    clock,
    errors,
    pods: client.resource('v1', 'Pod'),
    nodes: client.resource('v1', 'Node'),
    sets: client.resource('apps/v1', 'ReplicaSet'),
    deployments: client.resource('apps/v1', 'Deployment'),
    settled: () => cluster.environment.activity.idle(),
    advance: (ms) => clock.advance(ms, cluster.settled),
    /** Lists once the cluster has settled. */
    async all(api) {
      await cluster.settled();
      return (await api.list({ namespace: 'default' })).items;
    },
    async events(name) {
      const events = await cluster.all(client.resource('v1', 'Event'));
      return events.filter(({ involvedObject }) => involvedObject.name === name);
    },
    /** Ends a container behind its node agent's back. */
    async kill({ metadata, spec }, container) {
      const { opened, node } = runtimes.get(spec.nodeName);
      await opened.stopContainer(metadata.uid, container, 1);
      node.onChange(metadata);
      await cluster.settled();
    },
    halt: () => stopper?.abort(),
    /** Starts everything but the API server afresh, with nothing remembered. */
    async restart() {
      cluster.halt();
      await cluster.environment?.activity.idle();
      stopper = new AbortController();
      const environment = createEnvironment({
        clientFor: (...who) => wrapClient(clientFor(...who)),
        clock,
        log,
        signal: stopper.signal,
      });
      cluster.environment = environment;
      await Promise.all([startControllers(environment), startScheduler(environment, deviceSelector(environment))]);
      const indexes = Array.from({ length: nodes }, (_, index) => index);
      await Promise.all(indexes.map((index) => startNode(environment, { name: `node-${index}`, index, runtime })));
    },
  };
  onTestFinished(async () => {
    cluster.halt();
    await stop();
    expect(errors).toEqual([]);
  });
  await cluster.restart();
  await cluster.settled();
  return cluster;
}

/** A `wrapClient` that replaces some methods for one kind. `methods` is given the real ones. */
export const intercepting = (kind, methods) => (client) => ({
  ...client,
  resource(apiVersion, name) {
    const real = client.resource(apiVersion, name);
    if (name !== kind) return real;
    const replaced = methods(real);
    return new Proxy(real, { get: (_, method) => replaced[method] ?? real[method].bind(real) });
  },
});

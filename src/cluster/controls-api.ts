// The paths below /coracle/v1 by which any program steers a cluster, as a test does with the library.
import type { Duration } from '../api/fault.ts';
import { badRequest, StatusError } from '../api/status.ts';
import { answerJson, jsonIn } from '../apiserver/administration.ts';
import type { Reply } from '../apiserver/reply.ts';
import type { AdminHandler, ApiServer } from '../apiserver/server.ts';
import { isObject } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import type { SimulationRule } from '../runtime/simulated/outcome.ts';
import type { Cluster, KubeconfigUser } from './cluster.ts';
import { millisecondsIn } from './test-controls.ts';

type Controls = Pick<Cluster, 'clock' | 'settled' | 'simulate' | 'explain' | 'kubeconfigFor'>;

/** A body that has the first of these fields, and none but these. */
async function fieldsIn<Body>(reply: Reply, ...names: (keyof Body & string)[]): Promise<Body> {
  const what = `an object with ${names.join(', ')}`;
  const body = await jsonIn(reply, what);
  const isKnown = (name: string): boolean => (names as string[]).includes(name);
  if (!isObject(body) || body[names[0] ?? ''] === undefined || !Object.keys(body).every(isKnown))
    throw badRequest(`the body must be ${what}`);
  return body as Body;
}

/** What the library throws at its caller is the client's fault here. */
function checked<T>(act: () => T): T {
  try {
    return act();
  } catch (error) {
    throw error instanceof StatusError ? error : badRequest(messageOf(error));
  }
}

export function serveControls(
  { administration }: ApiServer,
  cluster: Controls,
  rulesNow: () => readonly SimulationRule[],
): void {
  const showClock: AdminHandler = (reply) => answerJson(reply, { now: new Date(cluster.clock.now()).toISOString() });
  const showRules: AdminHandler = (reply) => answerJson(reply, { rules: rulesNow() });
  const setRules =
    (kept: () => readonly SimulationRule[]): AdminHandler =>
    async (reply, name) => {
      const { rules } = await fieldsIn<{ rules: SimulationRule[] }>(reply, 'rules');
      checked(() => cluster.simulate(Array.isArray(rules) ? [...kept(), ...rules] : rules));
      return showRules(reply, name);
    };
  const handlers: Record<string, AdminHandler> = {
    'GET clock': showClock,
    async 'POST clock'(reply, name) {
      const { advance } = await fieldsIn<{ advance: Duration }>(reply, 'advance');
      await cluster.clock.advance(checked(() => millisecondsIn(advance)));
      return showClock(reply, name);
    },
    async 'POST settle'(reply) {
      await cluster.settled();
      answerJson(reply, {});
    },
    'GET simulate': showRules,
    'PUT simulate': setRules(() => []),
    'POST simulate': setRules(rulesNow),
    'GET explanation': async (reply) => answerJson(reply, { explanation: await cluster.explain() }),
    async 'POST kubeconfig'(reply) {
      const who = await fieldsIn<KubeconfigUser>(reply, 'user', 'groups', 'namespace');
      answerJson(reply, { kubeconfig: checked(() => cluster.kubeconfigFor(who)) });
    },
  };
  for (const [route, handler] of Object.entries(handlers)) administration.set(route, handler);
}

// What simulation does beyond a node: it creates objects for pods, and keeps notes for the user.
import type { Container, Pod } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import { backOffDelay } from '../../base/back-off.ts';
import { type ControllerContext, type Enqueue, type Reconciler, runController } from '../../client/controller.ts';
import type { Environment } from '../../client/environment.ts';
import { SIMULATOR } from '../../client/identity.ts';
import { containersOf } from '../../rules/containers.ts';
import { matchesImage } from '../../rules/image-name.ts';
import { isPodTerminal } from '../../rules/pod-status.ts';
import { coversContainer, type Rule } from '../../runtime/simulated/outcome.ts';
import type { SimulationNotes } from './notes.ts';
import { announceRunOnce } from './run-once.ts';

const RETRY = { firstMs: 500, longestMs: 60_000 };

export interface SimulatorOptions {
  rules(): readonly Rule[];
  /** The patterns of the images that run whatever a rule says. */
  exempt: readonly string[];
  notes: SimulationNotes;
}

export interface Simulator {
  /** To be called when the rules have changed. */
  reconsider(): void;
}

interface Creating {
  /** By rule: whether its objects are there. */
  rules: Map<Rule, boolean>;
  failures: number;
}

const creates = ({ create, tlsSecrets }: Rule): boolean => create.length + tlsSecrets.length > 0;

function setUp(context: ControllerContext, { rules, exempt, notes }: SimulatorOptions): Reconciler & Simulator {
  const pods = context.collection('v1', 'Pod').cache;
  /** By the pod's key. */
  const creating = new Map<string, Creating>();
  let enqueue: Enqueue = () => {};

  const isExempt = ({ image = '' }: Container): boolean => exempt.some((pattern) => matchesImage(pattern, image));
  const matches = (rule: Rule, pod: Pod): boolean =>
    rule.selects(pod) &&
    containersOf(pod).some((each) => coversContainer(rule, each) && (creates(rule) || !isExempt(each)));

  function consider(pod: Pod): void {
    for (const rule of rules()) {
      if ((notes.hasMatched(rule) && !creates(rule)) || !matches(rule, pod)) continue;
      notes.matched(rule);
      if (!creates(rule) || !pod.spec.nodeName || isPodTerminal(pod)) continue;
      const key = keyOf(pod.metadata);
      const work = creating.get(key) ?? { rules: new Map(), failures: 0 };
      if (work.rules.has(rule)) continue;
      work.rules.set(rule, false);
      creating.set(key, work);
      enqueue(key);
    }
  }

  async function changes(add: Enqueue): Promise<void> {
    enqueue = add;
    notes.expect(rules());
    pods.subscribe((change) => {
      announceRunOnce(context, notes, change);
      if (change.current) consider(change.current);
      else creating.delete(keyOf(change.object.metadata));
    });
  }

  return {
    triggers: [changes],
    reconsider() {
      notes.expect(rules());
      for (const pod of pods.list()) consider(pod);
    },
    async reconcile(key) {
      const pod = pods.get(key);
      const work = creating.get(key);
      if (!pod || !work) return;
      const { createFor } = await import('./create.ts');
      for (const [rule, isDone] of work.rules) {
        if (!rules().includes(rule)) work.rules.delete(rule);
        else if (!isDone) work.rules.set(rule, await createFor(context, notes, pod, rule));
      }
      if ([...work.rules.values()].includes(false)) return { requeueAfter: backOffDelay(RETRY, ++work.failures) };
      return undefined;
    },
  };
}

export const startSimulator = (environment: Environment, options: SimulatorOptions): Promise<Simulator> =>
  runController(environment, SIMULATOR, { name: SIMULATOR.agent, setUp: (context) => setUp(context, options) });

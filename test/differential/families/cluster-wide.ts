// The built-in kinds that share names, addresses or defaults across the cluster, and reviews. They are played one at a time.
import { setTimeout as sleep } from 'node:timers/promises';
import { builtInSubjects, drawSubjects } from '../generate/sample-subjects.ts';
import { randomSteps, sequenceLength, writeStep } from '../generate/steps.ts';
import { playOnCollection } from '../play/collection.ts';
import { ID } from '../stage.ts';

const groups = (await builtInSubjects()).filter(
  ([{ resource }]) => !resource.namespaced || resource.kind === 'Service',
);

/** The API server's own controllers write to these after a client does, upstream's in several steps. */
const RECONCILED = ['CustomResourceDefinition', 'APIService', 'FlowSchema'];
const QUIET_MS = 60;

async function settled(api, path) {
  for (let last; ; await sleep(QUIET_MS)) {
    const { body } = await api.quiet.get(path);
    if (JSON.stringify(body) === last) return body;
    last = JSON.stringify(body);
  }
}

export const family = {
  share: 22,
  concurrency: 1,
  generate(random) {
    const subjects = drawSubjects(random, groups);
    const [{ path, resource, kind, labels, names }] = subjects;
    if (resource.computed) {
      const review = () => writeStep(random, { ...random.pick(...subjects), labels: undefined }, 'create');
      return { path, watched: false, steps: Array.from({ length: sequenceLength(random) }, review) };
    }
    const reconciled = RECONCILED.includes(kind) ? names : undefined;
    return {
      path,
      scope: labels && `run=${ID}`,
      watched: !reconciled,
      reconciled,
      steps: randomSteps(random, subjects),
    };
  },
  play: (sequence, api) =>
    playOnCollection(sequence, api, async (step, answer, remember) => {
      if (['get', 'list'].includes(step.do) || answer?.status >= 400 || !sequence.reconciled) return;
      const touched = step.name ?? answer?.body.metadata?.name;
      for (const name of touched ? [touched] : sequence.reconciled) {
        const object = await settled(api, `${sequence.path}/${encodeURIComponent(name)}`);
        api.note(`${name} at rest`, object);
        remember(object);
      }
    }),
};

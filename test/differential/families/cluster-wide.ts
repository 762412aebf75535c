// The built-in kinds that share names, addresses or defaults across the cluster, and reviews. They are played one at a time.
import { builtInSubjects, drawSubjects } from '../generate/sample-subjects.ts';
import { randomSteps, sequenceLength, writeStep } from '../generate/steps.ts';
import { atRest, isReconciled } from '../play/at-rest.ts';
import { playOnCollection } from '../play/collection.ts';
import { paced } from '../play/seconds.ts';
import { ID } from '../stage.ts';

const groups = (await builtInSubjects()).filter(
  ([{ resource }]) => !resource.namespaced || resource.computed || resource.kind === 'Service',
);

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
    const reconciled = isReconciled(kind) ? names : undefined;
    return {
      path,
      scope: labels && `run=${ID}`,
      watched: !reconciled,
      reconciled,
      steps: randomSteps(random, subjects),
    };
  },
  ...paced((sequence, api, tick) => {
    const noteAtRest = async (step, answer, remember) => {
      if (['get', 'list'].includes(step.do) || (step.name && !(answer?.status < 400))) return;
      for (const name of sequence.reconciled) {
        const object = await atRest(api, `${sequence.path}/${encodeURIComponent(name)}`);
        api.note(`${name} at rest`, object);
        remember(object);
      }
    };
    return playOnCollection(sequence, api, sequence.reconciled && noteAtRest, tick);
  }),
};

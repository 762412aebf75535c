// Every built-in kind whose objects cannot meet those of another namespace.
import { builtInSubjects, drawSubjects } from '../generate/sample-subjects.ts';
import { randomSteps } from '../generate/steps.ts';
import { playOnCollection } from '../play/collection.ts';
import { paced } from '../play/seconds.ts';

const groups = (await builtInSubjects()).filter(
  ([{ resource }]) => resource.namespaced && !resource.computed && resource.kind !== 'Service',
);

export const family = {
  share: 28,
  concurrency: 4,
  generate(random) {
    const subjects = drawSubjects(random, groups);
    return { path: subjects[0].path, steps: randomSteps(random, subjects) };
  },
  ...paced(async (sequence, api, tick) => {
    // It was made while another sequence had the clock, and its age would show that.
    if (sequence.path.endsWith('/serviceaccounts')) await api.quiet.delete(`${sequence.path}/default`);
    return playOnCollection(sequence, api, undefined, tick);
  }),
};

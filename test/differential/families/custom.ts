// The objects of a CRD with a random schema.
import { playing } from '../custom/play.ts';
import { firstVersion, subjectOf } from '../custom/versions.ts';
import { randomSteps } from '../generate/steps.ts';

export const family = {
  ...playing,
  share: 12,
  generate(random) {
    const version = firstVersion(random);
    const steps = randomSteps(random, [subjectOf(version)]).slice(0, 29);
    return { steps: [{ do: 'define', body: { versions: [version] } }, ...steps] };
  },
};

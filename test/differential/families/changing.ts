// A CRD that changes under its objects, with and without a conversion webhook that sometimes fails.
import { playing } from '../custom/play.ts';
import { anotherVersion, changedVersions, firstVersion, subjectOf } from '../custom/versions.ts';
import { openingStep, randomStep, sequenceLength } from '../generate/steps.ts';

export const family = {
  ...playing,
  share: 10,
  generate(random) {
    const { pick, chance } = random;
    const webhook = chance(0.5);
    let versions = [firstVersion(random)];
    if (chance(0.7)) versions = anotherVersion(random, versions);
    const define = () => ({ do: 'define', body: { versions }, webhook, watch: pick(...versions).name });
    const subject = () => subjectOf(pick(...versions.filter(({ served }) => served)));
    const steps = [define(), openingStep(random, subject()), openingStep(random, subject())];
    const length = sequenceLength(random);
    while (steps.length < length) {
      if (chance(0.15)) {
        const before = versions;
        versions = changedVersions(random, before);
        if (versions.length < before.length && chance(0.9)) steps.push({ do: 'forget' });
        steps.push(define());
      } else if (webhook && chance(0.06)) {
        const fault = pick('refuse', 'refuse', 'crash', 'drop', 'rename');
        steps.push({ do: 'webhook', fault }, randomStep(random, subject()), randomStep(random, subject()), {
          do: 'webhook',
        });
      } else steps.push(randomStep(random, subject()));
    }
    return { steps: steps.slice(0, 30) };
  },
};

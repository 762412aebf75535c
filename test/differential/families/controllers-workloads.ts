// Workloads of every kind and their pods, with Services and budgets over them.
import { cronJobSteps, jobSteps } from '../controllers/batch.ts';
import { budgetSteps, serviceSteps } from '../controllers/bystanders.ts';
import { playWithControllers } from '../controllers/play.ts';
import { REPLICATED_KINDS, replicatedSteps } from '../controllers/replicated.ts';
import { sequenceFrom } from '../controllers/sequence.ts';
import { install, servers } from '../controllers/servers.ts';

function workloadSteps(random, kind, name) {
  if (kind === 'CronJob') return cronJobSteps(random);
  return kind === 'Job' ? jobSteps(random, name) : replicatedSteps(random, kind, name);
}

export const family = {
  share: 3,
  concurrency: 32,
  servers,
  install,
  generate(random) {
    const kind = random.pick(...REPLICATED_KINDS, 'Deployment', 'Deployment', 'StatefulSet', 'Job', 'Job', 'CronJob');
    const apps = [kind === 'CronJob' ? 'cron' : 'main'];
    const main = workloadSteps(random, kind, apps[0]);
    const sources = [main, main, main, main];
    if (random.chance(0.15)) {
      apps.push('other');
      sources.push(replicatedSteps(random, random.pick(...REPLICATED_KINDS), 'other'));
    }
    if (random.chance(0.3)) sources.push(serviceSteps(random, apps));
    if (random.chance(0.3)) sources.push(budgetSteps(random, apps));
    return sequenceFrom(random, sources, 0.08);
  },
  play: playWithControllers,
};

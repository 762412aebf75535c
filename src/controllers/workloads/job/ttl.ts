import { type Controller, on } from '../../../client/controller.ts';
import { finishOf } from './finish.ts';

export const finishedJobCleaner: Controller = {
  name: 'ttl-after-finished-controller',
  setUp({ collection, clock }) {
    const jobs = collection('batch/v1', 'Job');
    return {
      triggers: [on(jobs)],
      async reconcile(key) {
        const job = jobs.cache.get(key);
        const seconds = job?.spec.ttlSecondsAfterFinished;
        const finished = job && finishOf(job)?.lastTransitionTime;
        if (!finished || seconds === undefined || job.metadata.deletionTimestamp) return;
        const left = Date.parse(finished) + seconds * 1000 - clock.now();
        if (left > 0) return { requeueAfter: left };
        // Someone may have just lengthened the time.
        const preconditions = { resourceVersion: job.metadata.resourceVersion };
        await jobs.delete(job, { propagationPolicy: 'Foreground', preconditions });
      },
    };
  },
};

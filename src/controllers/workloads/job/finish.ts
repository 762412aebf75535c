import type { Job, JobCondition } from '../../../api/generated/batch-v1.ts';

/** Its `Complete` or `Failed` condition, once it has one. */
export const finishOf = ({ status }: Job): JobCondition | undefined =>
  status.conditions?.find(({ type, status }) => status === 'True' && (type === 'Complete' || type === 'Failed'));

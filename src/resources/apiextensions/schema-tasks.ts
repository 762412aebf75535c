import { validationTask } from '../../registry/tasks/task.ts';
import { validateStructural } from './structural.ts';

/** It compiles every pattern. */
export const structure = validationTask('structure', async () => validateStructural);

export const ruleSources = validationTask(
  'rule sources',
  async () => (await import('../../cel/schema-rules.ts')).checkRules,
);

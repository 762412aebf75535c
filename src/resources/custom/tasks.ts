import type { Schema } from '../../api/crd-schema.ts';
import { validationTask } from '../../registry/tasks/task.ts';
import { validateValue } from './value-validation.ts';

interface Subject {
  schema: Schema;
  value: unknown;
  old?: unknown;
}

/** Holds a value to the OpenAPI keywords of its schema. */
export const values = validationTask<Subject>(
  'values',
  async () =>
    ({ schema, value, old }, at) =>
      validateValue(schema, value, old, at),
);

/** Holds a value to the CEL rules of its schema. */
export const rules = validationTask('rules', async () => (await import('../../cel/schema-rules.ts')).applyRules);

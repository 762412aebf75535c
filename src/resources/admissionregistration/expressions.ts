import type { MatchCondition } from '../../api/generated/admissionregistration-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { qualifiedName } from '../../api/validation/formats.ts';
import type { Expression } from '../../cel/admission.ts';
import { type TaskContext, validationTask } from '../../registry/tasks/task.ts';

const MAX_CONDITIONS = 64;

export function validateExpression({ source, program, internal }: Expression, at: Check): void {
  if (typeof program !== 'string') return;
  if (internal) at.report('InternalError', 'Internal error', program);
  else at.invalid(source, program);
}

export const conditionSources = validationTask<[MatchCondition[], params: boolean]>('condition sources', async () => {
  const { Scope } = await import('../../cel/admission.ts');
  return ([conditions, params], list, _, release) => {
    const scope = new Scope({ params, release });
    const names = new Set<string>();
    if (conditions.length > MAX_CONDITIONS) list.tooMany(conditions.length, MAX_CONDITIONS);
    list.each(conditions, ({ name, expression }, at) => {
      const source = expression.trim();
      if (at.field('expression').present(source))
        validateExpression(scope.compile(source, 'condition'), at.field('expression'));
      if (at.field('name').present(name, qualifiedName)) at.field('name').unique(name, names);
    });
  };
});

/** `params` says whether the conditions may read parameters. */
export async function validateMatchConditions(
  conditions: MatchCondition[] | undefined,
  params: boolean,
  list: Check,
  context: TaskContext,
): Promise<void> {
  if (conditions?.length) await conditionSources.validate([conditions, params], list, context);
}

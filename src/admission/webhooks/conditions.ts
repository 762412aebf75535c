import type { MatchCondition } from '../../api/generated/admissionregistration-v1.ts';
import { lazy, perObject } from '../../base/lazy.ts';
import type { Authorize, Facts } from '../../cel/admission.ts';
import type { Task } from '../../registry/tasks/task.ts';

/** Whether the match conditions of a webhook or a mutating policy hold, or why that cannot be told. */
export const matchConditions: Task<[MatchCondition[], Facts], boolean | string, Authorize> = {
  name: 'match conditions',
  load: lazy(async () => {
    const { Scope, conditionsHold } = await import('../../cel/admission.ts');
    const scope = new Scope({ params: true });
    const compiled = perObject((conditions: MatchCondition[]) =>
      conditions.map(({ expression }) => scope.compile(expression, 'condition')),
    );
    return ([conditions, facts]: [MatchCondition[], Facts], authorize: Authorize) =>
      conditionsHold(scope, compiled(conditions), { ...facts, authorize });
  }),
};

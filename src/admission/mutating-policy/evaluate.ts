import type { MutatingAdmissionPolicySpec as Spec } from '../../api/generated/admissionregistration-v1beta1.ts';
import type { JsonObject } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { type Authorize, Evaluation, type Expression, type Facts, OUT_OF_BUDGET, Scope } from '../../cel/admission.ts';
import { CostExceeded } from '../../cel/meter.ts';
import { PatchWriter, Unsupported, type Unusable } from '../../cel/patch-values.ts';
import { Failure, fail, isList, Struct, typeNameOf, type Value } from '../../cel/values.ts';
import type { Task } from '../../registry/tasks/task.ts';

export interface Operation {
  op: string;
  path: string;
  from?: string;
  value?: unknown;
}

/** What one mutation asks for. */
export type Patch =
  | { configuration: JsonObject; unusable?: Unusable }
  | { operations: Operation[] }
  | { error: string; isFatal?: boolean };

const compiled = perObject(({ paramKind, variables = [], mutations = [] }: Spec) => {
  const scope = new Scope({ params: Boolean(paramKind) });
  scope.declareVariables();
  for (const { name, expression } of variables) scope.define(name, expression);
  const expressions = mutations.map(({ jsonPatch, applyConfiguration }) =>
    jsonPatch
      ? scope.compile(jsonPatch.expression ?? '', 'jsonPatch')
      : scope.compile(applyConfiguration?.expression ?? '', 'applyConfiguration'),
  );
  return { scope, expressions };
});

function configurationOf(value: Value): Patch {
  if (!(value instanceof Struct))
    fail(`unsupported return type from ApplyConfiguration expression: ${typeNameOf(value)}`);
  const writer = new PatchWriter();
  return { configuration: writer.object(value), unusable: writer.unusable[0] };
}

function operationsOf(list: Value): Patch {
  if (!isList(list)) fail('type mismatch: JSONPatchType.expression should evaluate to array');
  const writer = new PatchWriter();
  const operations = list.map((item) => {
    if (!(item instanceof Struct) || item.type !== 'JSONPatch')
      fail('type mismatch: JSONPatchType.expression should evaluate to array of JSONPatch');
    const [op, path, from] = ['op', 'path', 'from'].map((field) => writer.value(item.get(field)) as string);
    return { op: op ?? '', path: path ?? '', from: from || undefined, value: writer.value(item.get('value')) };
  });
  return { operations };
}

/** Each mutation has a budget of its own, and reads its variables afresh. */
export const mutationEvaluation: Task<[Spec, index: number, Facts], Patch, Authorize> = {
  name: 'mutation',
  load:
    async () =>
    ([spec, index, facts], authorize) => {
      const { scope, expressions } = compiled(spec);
      const evaluation = new Evaluation(scope, { ...facts, authorize });
      const { value = null, error } = evaluation.evaluate(expressions[index] as Expression);
      if (evaluation.exhausted) return { error: OUT_OF_BUDGET };
      if (error !== undefined) return { error };
      try {
        return spec.mutations?.[index]?.jsonPatch ? operationsOf(value) : configurationOf(value);
      } catch (failure) {
        if (!(failure instanceof Failure || failure instanceof CostExceeded || failure instanceof Unsupported))
          throw failure;
        return { error: failure.message, isFatal: failure instanceof Unsupported };
      }
    },
};

import type { ExpressionWarning, ValidatingAdmissionPolicy } from '../../../api/generated/admissionregistration-v1.ts';
import { apiVersionOf } from '../../../api/object.ts';
import type { ApiSchema } from '../../../api/schema.ts';
import { TimeSlice } from '../../../base/time-slice.ts';
import { Scope } from '../../../cel/admission.ts';
import { declaredType } from '../../../cel/schema/declared-types.ts';
import type { Type } from '../../../cel/types.ts';
import type { Client } from '../../../client/client.ts';
import { type KnownKind, knownKinds, matchedKinds } from './kinds.ts';

/** Upstream ends a type's name with a number, so that an object and parameters of one kind are of different types. */
function typeOf(known: KnownKind | undefined, number: number): Type | undefined {
  const schema = known?.schema();
  return schema && declaredType(schema, true, `${known?.kind}${number}`);
}

/** What is wrong with a policy's validations once `object` and `params` have the types of the kinds that it names. */
export async function expressionWarnings(
  client: Client,
  schema: ApiSchema,
  { spec }: ValidatingAdmissionPolicy,
): Promise<ExpressionWarning[]> {
  const { matchConstraints, paramKind, validations = [], variables = [] } = spec;
  const known = await knownKinds(client, schema);
  const isParams = ({ group, version, kind }: KnownKind): boolean =>
    kind === paramKind?.kind && apiVersionOf(group, version) === paramKind.apiVersion;
  const params = typeOf(known.find(isParams), 2);
  const expressions = validations.flatMap((validation, index) =>
    (['expression', 'messageExpression'] as const).map((field) => ({
      fieldRef: `spec.validations[${index}].${field}`,
      source: validation[field],
      problems: [] as string[],
    })),
  );

  const slice = new TimeSlice();
  for (const kind of matchedKinds(matchConstraints?.resourceRules ?? [], known)) {
    const object = typeOf(kind, 1);
    if (!object) continue;
    const scope = new Scope({ types: { object, params } });
    for (const { name, expression } of variables) {
      if (slice.isSpent) await slice.renew();
      scope.define(name, expression);
    }
    for (const { source, problems } of expressions) {
      if (slice.isSpent) await slice.renew();
      const problem = source && scope.typeProblem(source);
      if (problem) problems.push(`${kind.group}/${kind.version}, Kind=${kind.kind}: ${problem}\n`);
    }
  }
  return expressions.flatMap(({ fieldRef, problems }) =>
    problems.length ? { fieldRef, warning: problems.join('\n') } : [],
  );
}

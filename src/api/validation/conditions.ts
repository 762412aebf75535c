import type { Condition } from '../generated/meta-v1.ts';
import { byteLength } from '../go-format.ts';
import type { Check, Format } from './check.ts';
import { patternMessage, qualifiedName } from './formats.ts';

const REASON_RULE = patternMessage(
  "a condition reason must start with alphabetic character, optionally followed by a string of alphanumeric characters or '_,:', and must end with an alphanumeric character or '_'",
  '[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?',
  'my_name',
  'MY_NAME',
  'MyName',
  'ReasonA,ReasonB',
  'ReasonA:ReasonB',
);

const reasonFormat: Format = (value) => (/^[A-Za-z][\w,:]*$/.test(value) && !/[,:]$/.test(value) ? [] : [REASON_RULE]);

/** The standard conditions of `meta.k8s.io`, which newer kinds use. */
export function validateConditions(conditions: readonly Condition[] | null | undefined, list: Check): void {
  const types = new Set<string>();
  list.each(conditions, ({ type, status, observedGeneration = 0, lastTransitionTime, reason, message }, at) => {
    at.field('type').unique(type, types);
    at.field('type').format(type, qualifiedName);
    at.field('status').oneOf(status, ['False', 'True', 'Unknown']);
    if (observedGeneration < 0) {
      at.field('observedGeneration').invalid(observedGeneration, 'must be greater than or equal to zero');
    }
    if (!lastTransitionTime) at.field('lastTransitionTime').required();
    at.field('reason').present(reason, reasonFormat);
    if (byteLength(reason) > 1024) at.field('reason').tooLong(1024);
    if (byteLength(message) > 32_768) at.field('message').tooLong(32_768);
  });
}

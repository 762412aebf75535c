import type { NodeSelector, NodeSelectorRequirement, NodeSelectorTerm } from '../../api/generated/core-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, labelValue, qualifiedName } from '../../api/validation/formats.ts';

function validateExpression(
  { key, operator, values = [] }: NodeSelectorRequirement,
  at: Check,
  lenient: boolean,
): void {
  const list = at.field('values');
  if (operator === 'In' || operator === 'NotIn') {
    if (!values.length) list.required("must be specified when `operator` is 'In' or 'NotIn'");
  } else if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (values.length) list.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  } else if (operator === 'Gt' || operator === 'Lt') {
    if (values.length !== 1) list.required("must be specified single value when `operator` is 'Lt' or 'Gt'");
  } else at.field('operator').invalid(operator, 'not a valid selector operator');
  at.field('key').format(key, qualifiedName);
  if (!lenient) list.each(values, (value, item) => item.format(value, labelValue));
}

function validateFieldTest({ key, operator, values = [] }: NodeSelectorRequirement, at: Check): void {
  if (operator !== 'In' && operator !== 'NotIn')
    at.field('operator').invalid(operator, 'not a valid selector operator');
  else if (values.length !== 1) {
    at.field('values').required("must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
  }
  if (key !== 'metadata.name') at.field('key').invalid(key, 'not a valid field selector key');
  else at.field('values').each(values, (value, item) => item.format(value, dnsSubdomain));
}

/** `lenientValues` lets through values that no label could have. */
export function validateNodeSelectorTerm(term: NodeSelectorTerm, at: Check, lenientValues: boolean): void {
  at.field('matchExpressions').each(term.matchExpressions, (test, item) =>
    validateExpression(test, item, lenientValues),
  );
  at.field('matchFields').each(term.matchFields, validateFieldTest);
}

export function validateNodeSelector(
  { nodeSelectorTerms }: NodeSelector,
  at: Check,
  lenientValues = !at.release.has.nodeSelectorValues,
): void {
  const terms = at.field('nodeSelectorTerms');
  if (!nodeSelectorTerms?.length) terms.required('must have at least one node selector term');
  terms.each(nodeSelectorTerms, (term, item) => validateNodeSelectorTerm(term, item, lenientValues));
}

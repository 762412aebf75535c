import type { ValidationRule } from '../../api/generated/apiextensions-v1.ts';
import type { ReleaseData } from '../../api/release.ts';
import { compile, type Program } from '../program.ts';
import { optionalOf, type Type } from '../types.ts';

/** Each part is a program, or the reason why it is not. */
export interface CompiledRule {
  rule: ValidationRule;
  test: Program | string;
  message?: Program | string;
  transition: boolean;
}

/** Upstream adds a random number to this name. */
export const SELF_TYPE = 'selfType0';

export function compileRule(rule: ValidationRule, self: Type, release?: ReleaseData): CompiledRule {
  const declarations = new Map([
    ['self', self],
    ['oldSelf', rule.optionalOldSelf ? optionalOf(self) : self],
  ]);
  const refused = (test: string, transition = false): CompiledRule => ({ rule, test, transition });
  const test = compile(rule.rule, declarations, { release });
  if (typeof test === 'string') return refused(`compilation failed: ${test}`);
  if (test.type.name !== 'bool') return refused('cel expression must evaluate to a bool');
  const transition = test.uses('oldSelf');
  if (test.flaw) return refused(`program instantiation failed: ${test.flaw}`, transition);
  if (!rule.messageExpression) return { rule, test, transition };

  let message = compile(rule.messageExpression, declarations, { release });
  if (typeof message === 'string') message = `messageExpression compilation failed: ${message}`;
  else if (message.type.name !== 'string') message = 'messageExpression must evaluate to a string';
  else if (message.flaw) message = `messageExpression instantiation failed: ${message.flaw}`;
  return { rule, test, message, transition };
}

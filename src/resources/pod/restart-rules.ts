import type { Container } from '../../api/generated/core-v1.ts';
import type { Check } from '../../api/validation/check.ts';

const MAX_RULES = 20;
const MAX_EXIT_CODES = 255;

/** A container's own restart policy and rules. Without their gate, the only policy is that of a sidecar. */
export function validateRestartRules(container: Container, at: Check, isInit: boolean): void {
  const { restartPolicy, restartPolicyRules: rules } = container;
  const isSidecar = isInit && restartPolicy === 'Always';
  if (isSidecar ? !rules : restartPolicy === undefined && (isInit || !rules)) return;
  const policy = at.field('restartPolicy');
  if (!at.allows('ContainerRestartRules')) {
    if (isInit) policy.oneOf(restartPolicy, ['Always']);
    else policy.forbidden('may not be set for non-init containers');
    return;
  }
  if (restartPolicy === undefined) policy.required('must specify restartPolicy when restart rules are used');
  else policy.oneOf(restartPolicy, ['Always', 'Never', 'OnFailure']);
  const list = at.field('restartPolicyRules');
  if (isSidecar) list.forbidden('restartPolicyRules are not allowed for init containers with restart policy Always');
  if (rules && rules.length > MAX_RULES) list.tooLong(MAX_RULES);
  list.each(rules, ({ action, exitCodes }, rule) => {
    rule.field('action').oneOf(action, ['Restart']);
    if (!exitCodes) return rule.field('exitCodes').required('must be specified');
    rule.field('exitCodes.operator').oneOf(exitCodes.operator, ['In', 'NotIn']);
    if ((exitCodes.values?.length ?? 0) > MAX_EXIT_CODES) rule.field('exitCodes.values').tooLong(MAX_EXIT_CODES);
  });
}

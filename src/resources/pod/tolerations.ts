import type { Toleration } from '../../api/generated/core-v1.ts';

import type { Check } from '../../api/validation/check.ts';
import { labelValue, qualifiedName } from '../../api/validation/formats.ts';

export function validateToleration(toleration: Toleration, at: Check): void {
  const { key, operator = '', value = '', effect = '', tolerationSeconds } = toleration;
  const operatorAt = at.field('operator');
  if (key) at.field('key').format(key, qualifiedName);
  else if (operator !== 'Exists') {
    operatorAt.invalid(
      operator,
      'operator must be Exists when `key` is empty, which means "match all values and all keys"',
    );
  }
  if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
    at.field('effect').invalid(effect, "effect must be 'NoExecute' when `tolerationSeconds` is set");
  }
  if (operator === 'Exists') {
    if (value) operatorAt.invalid(value, "value must be empty when `operator` is 'Exists'");
  } else if (operator && operator !== 'Equal') operatorAt.notSupported(operator, ['Equal', 'Exists']);
  else if (labelValue(value).length) operatorAt.invalid(value, labelValue(value).join(';'));
  if (effect) at.field('effect').oneOf(effect, ['NoSchedule', 'PreferNoSchedule', 'NoExecute']);
}

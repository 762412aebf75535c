import { narrowInteger } from '../base/json.ts';

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(?:0[xX][\da-fA-F]{1,16}|0[oO]?[0-7]{1,22}|0[bB][01]{1,64}|0|[1-9]\d{0,19})$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

/** What kubectl makes of an unquoted scalar: YAML 1.1's booleans, Go's numbers, and no dates or base 60. */
export function resolvePlain(text: string): unknown {
  if (!/^[-+.\d]/.test(text)) {
    if (text.length > 5) return text;
    return NULL.test(text) ? null : TRUE.test(text) ? true : FALSE.test(text) ? false : text;
  }
  if (NOT_FINITE.test(text)) return Number(text.replace(/\.inf/i, 'Infinity'));
  const digits = text.replaceAll('_', '');
  if (INTEGER.test(digits)) {
    const magnitude = BigInt(digits.replace(/^[-+]/, '').replace(/^0(?=\d)/, '0o'));
    const value = digits.startsWith('-') ? -magnitude : magnitude;
    return BigInt.asIntN(64, value) === value ? narrowInteger(value) : Number(value);
  }
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}

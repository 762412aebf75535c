import { own } from '../base/json.ts';
import type { LabelSelector } from './generated/meta-v1.ts';

export type Labels = Readonly<Record<string, string>> | null | undefined;

/** One term of a selector. `Gt` and `Lt` occur only in selector strings and node selectors. */
export interface Requirement {
  key: string;
  /** `=`, `In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`. */
  operator: string;
  values?: readonly string[];
}

const INTEGER = /^[-+]?\d{1,19}$/;

export function meetsRequirement({ key, operator, values = [] }: Requirement, labels: Labels): boolean {
  const value = own(labels, key);
  switch (operator) {
    case '=':
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
    case 'Lt': {
      const [bound = ''] = values;
      if (value === undefined || !INTEGER.test(value) || !INTEGER.test(bound)) return false;
      return operator === 'Gt' ? BigInt(value) > BigInt(bound) : BigInt(value) < BigInt(bound);
    }
    default:
      return false;
  }
}

export function hasLabels(wanted: Labels, labels: Labels): boolean {
  for (const key in wanted) if (own(labels, key) !== wanted[key]) return false;
  return true;
}

/** An absent selector matches nothing, and an empty one everything. */
export function matchesSelector(selector: LabelSelector | null | undefined, labels: Labels): boolean {
  if (!selector || !hasLabels(selector.matchLabels, labels)) return false;
  return selector.matchExpressions?.every((requirement) => meetsRequirement(requirement, labels)) ?? true;
}

function formatRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === '=') return `${key}=${values[0]}`;
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  return `${key} ${operator.toLowerCase()} (${values.toSorted().join(',')})`;
}

/** The selector as a `labelSelector` parameter, with its terms in the order of their keys. */
export function formatSelector(selector: LabelSelector | null | undefined): string {
  const equalities = Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => ({
    key,
    operator: '=',
    values: [value],
  }));
  return [...equalities, ...(selector?.matchExpressions ?? [])]
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
    .map(formatRequirement)
    .join(',');
}

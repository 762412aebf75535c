import type { Service } from '../../api/generated/core-v1.ts';
import { invalid } from '../../api/status.ts';
import { Check } from '../../api/validation/check.ts';

/** Throws whatever `check` reports about the spec. Allocation comes before validation, and refuses on its own. */
export function requireValid({ metadata }: Service, check: (spec: Check) => void, at = new Check()): void {
  check(at.field('spec'));
  if (at.causes.length) throw invalid({ group: '', kind: 'Service' }, metadata.name ?? '', at.causes);
}

// The library's entry. Whatever is exported here is a promise to users.
import type { CheckOptions } from '../check/options.ts';
import type { CheckResult } from '../check/result.ts';

export { CheckError, type CheckFinding } from '../check/result.ts';
export * from '../cluster/index.ts';
export type { CheckOptions, CheckResult };

/**
 * Looks for an operator's bugs, by running it through some steps many times while things go wrong. It rejects if the
 * operator cannot be checked.
 *
 * ```ts
 * const { findings } = await check({ manifests: ['config/crd/bases'], steps: ['small.yaml'], command: ['bin/manager'] });
 * ```
 */
export async function check(options: CheckOptions): Promise<CheckResult> {
  return (await import('../check/index.ts')).runCheck(options);
}

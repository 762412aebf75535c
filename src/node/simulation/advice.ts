import type { NodeRuntime } from '../../runtime/runtime.ts';

/** The reason of the Events that no kubelet would give. */
export const SIMULATED = 'Simulated';

/** For a pod that waits for a Secret, which another pod would have written had it really run. */
export function missingSecretAdvice({ live, simulates }: NodeRuntime, problem: string): string | undefined {
  if ((live && !simulates) || !/\bsecret "[^"]*" not found$/.test(problem)) return undefined;
  return 'if a simulated pod is to write that Secret, give it a simulate rule with tlsSecrets or create';
}

import type { Container, PodSpec } from '../api/generated/core-v1.ts';

/** Whether a container that has exited is to run again: by its first rule that matches, its own policy, or its pod's. */
export function restartsAfter(exitCode: number, container: Container | undefined, spec: PodSpec): boolean {
  const isRuled = container?.restartPolicyRules?.some(
    ({ exitCodes }) => exitCodes && (exitCodes.values ?? []).includes(exitCode) === (exitCodes.operator === 'In'),
  );
  const policy = container?.restartPolicy ?? spec.restartPolicy;
  return isRuled || policy === 'Always' || (policy === 'OnFailure' && exitCode !== 0);
}

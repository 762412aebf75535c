// What a kubelet finds wrong with a pod or a container from its spec alone, and so for any runtime.
import type { Container, Pod, VolumeMount } from '../api/generated/core-v1.ts';
import { describePod, kernelHostnameOf } from '../rules/containers.ts';
import { type ExpansionBudget, expand, substitute, type Variables } from './inputs/expansion.ts';

const MAX_HOSTNAME = 64;

export function checkHostname(pod: Pod): void {
  const name = kernelHostnameOf(pod);
  if (name.length <= MAX_HOSTNAME) return;
  const lengths = `${MAX_HOSTNAME} characters is the max, ${name.length} characters requested`;
  throw new Error(
    `failed to construct FQDN from pod hostname and cluster domain, FQDN ${name} is too long (${lengths})`,
  );
}

export function checkUser(pod: Pod, container: Container): void {
  const runAsNonRoot = container.securityContext?.runAsNonRoot ?? pod.spec.securityContext?.runAsNonRoot;
  const runAsUser = container.securityContext?.runAsUser ?? pod.spec.securityContext?.runAsUser;
  if (!runAsNonRoot || runAsUser !== 0) return;
  const subject = `pod: "${describePod(pod)}", container: ${container.name}`;
  throw new Error(`container's runAsUser breaks non-root policy (${subject})`);
}

/** Throws if `subPathExpr` has a variable without a value, or would lead out of the volume. */
export function subPathOf(
  { subPath, subPathExpr }: VolumeMount,
  variables: Variables,
  budget: ExpansionBudget,
): string | undefined {
  if (!subPathExpr) return subPath;
  const names = new Set<string>();
  substitute(subPathExpr, (name) => void names.add(name));
  const missing = [...names].filter((name) => !variables.get(name)).sort();
  if (missing.length > 0) throw new Error(`missing value for ${missing.join(', ')}`);
  const path = expand(subPathExpr, variables, budget);
  if (path.startsWith('/')) throw new Error(`error SubPath \`${path}\` must not be an absolute path`);
  if (path.split('/').includes('..')) throw new Error(`unable to provision SubPath \`${path}\`: must not contain '..'`);
  return path;
}

import type { PodSpec, SecurityContext, Sysctl } from '../../api/generated/core-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { validateAppArmor, validateSeccomp, validateWindowsOptions } from './security-profiles.ts';

const SYSCTL_PATTERN = '^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$';
const IPC_SYSCTL = /^(?:kernel\.(?:sem|shm(?:all|max|mni|_rmid_forced)?|msg(?:max|mnb|mni)?)$|fs\.mqueue\.)/;

export const validateId = (id: number | bigint | undefined, at: Check): void => at.between(id, 0, 2 ** 31 - 1);

export function validateSecurityContext(context: SecurityContext, at: Check, hostUsers: boolean): void {
  const { procMount, allowPrivilegeEscalation, privileged, capabilities } = context;
  validateId(context.runAsUser, at.field('runAsUser'));
  validateId(context.runAsGroup, at.field('runAsGroup'));
  if (procMount !== undefined) at.field('procMount').oneOf(procMount, ['Default', 'Unmasked']);
  if (procMount === 'Unmasked' && hostUsers) {
    at.field('procMount').invalid(procMount, '`hostUsers` must be false to use `Unmasked`');
  }
  validateSeccomp(context.seccompProfile, at);
  if (allowPrivilegeEscalation === false) {
    const refuse = (what: string): void =>
      at.invalid(
        goValue('core.v1.SecurityContext', context),
        `cannot set \`allowPrivilegeEscalation\` to false and ${what}`,
      );
    if (privileged) refuse('`privileged` to true');
    for (const added of capabilities?.add ?? [])
      if (added === 'CAP_SYS_ADMIN') refuse('`capabilities.Add` CAP_SYS_ADMIN');
  }
  validateWindowsOptions(context.windowsOptions, at);
  validateAppArmor(context.appArmorProfile, at);
}

const isSysctlName = (name: string): boolean =>
  name.length <= 253 && name.split(/[./]/).every((part) => /^[a-z0-9][-_a-z0-9]*$/.test(part) && !/[-_]$/.test(part));

function validateSysctls(sysctls: Sysctl[] | undefined, list: Check, { hostNetwork, hostIPC }: PodSpec): void {
  const names = new Set<string>();
  list.each(sysctls, ({ name }, item) => {
    const at = item.field('name');
    if (!name) at.required();
    else if (isSysctlName(name)) at.unique(name, names);
    else at.invalid(name, `must have at most 253 characters and match regex ${SYSCTL_PATTERN}`);
    // Where the first separator is a slash, slashes and dots have swapped roles.
    const dotted = /^[^.]*\//.test(name) ? name.replace(/[./]/g, (mark) => (mark === '.' ? '/' : '.')) : name;
    if (hostNetwork && dotted.startsWith('net.')) at.invalid(name, "may not be specified when 'hostNetwork' is true");
    if (hostIPC && IPC_SYSCTL.test(dotted)) at.invalid(name, "may not be specified when 'hostIPC' is true");
  });
}

export function validatePodSecurityContext(spec: PodSpec, at: Check): void {
  const context = spec.securityContext ?? {};
  const { fsGroupChangePolicy, supplementalGroupsPolicy, seLinuxChangePolicy } = context;
  for (const field of ['fsGroup', 'runAsUser', 'runAsGroup'] as const) validateId(context[field], at.field(field));
  at.field('supplementalGroups').each(context.supplementalGroups, validateId);
  if (spec.shareProcessNamespace && spec.hostPID) {
    at.field('shareProcessNamespace').invalid(true, 'ShareProcessNamespace and HostPID cannot both be enabled');
  }
  if (context.sysctls) validateSysctls(context.sysctls, at.field('sysctls'), spec);
  if (fsGroupChangePolicy !== undefined)
    at.field('fsGroupChangePolicy').oneOf(fsGroupChangePolicy, ['Always', 'OnRootMismatch']);
  validateSeccomp(context.seccompProfile, at);
  validateWindowsOptions(context.windowsOptions, at);
  validateAppArmor(context.appArmorProfile, at);
  if (supplementalGroupsPolicy !== undefined) {
    at.field('supplementalGroupsPolicy').oneOf(supplementalGroupsPolicy, ['Merge', 'Strict']);
  }
  if (seLinuxChangePolicy === undefined || seLinuxChangePolicy === 'Recursive') return;
  const policies = at.allows('SELinuxMount') ? ['MountOption', 'Recursive'] : ['Recursive'];
  at.field('seLinuxChangePolicy').oneOf(seLinuxChangePolicy, policies);
}

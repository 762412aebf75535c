// The seccomp, AppArmor and Windows settings that pods and containers share.
import type { AppArmorProfile, SeccompProfile, WindowsSecurityContextOptions } from '../../api/generated/core-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateDescendingPath } from '../volumes/paths.ts';

const PROFILE_TYPES = ['Localhost', 'RuntimeDefault', 'Unconfined'];

export function validateSeccomp(profile: SeccompProfile | undefined, parent: Check): void {
  if (!profile) return;
  const { type, localhostProfile } = profile;
  const typeAt = parent.field('seccompProfile.type');
  const at = parent.field('seccompProfile.localhostProfile');
  if (typeAt.present(type, undefined, 'type is required when seccompProfile is set')) typeAt.oneOf(type, PROFILE_TYPES);
  if (type !== 'Localhost') {
    if (localhostProfile === undefined) return;
    at.invalid(goValue('core.v1.SeccompProfile', profile), 'can only be set when seccomp type is Localhost');
  } else if (localhostProfile === undefined) at.required('must be set when seccomp type is Localhost');
  else validateDescendingPath(localhostProfile, at);
}

export function validateAppArmor(profile: AppArmorProfile | undefined, parent: Check): void {
  if (!profile) return;
  const { type, localhostProfile: name } = profile;
  const typeAt = parent.field('appArmorProfile.type');
  const at = parent.field('appArmorProfile.localhostProfile');
  if (type === 'Localhost') {
    if (name && name !== name.trim()) at.invalid(name, 'must not be padded with whitespace');
    else at.present(name, undefined, 'must be set when AppArmor type is Localhost');
    if (byteLength(name ?? '') > 4095) at.tooLong(4095);
  } else if (PROFILE_TYPES.includes(type)) {
    if (name !== undefined) at.invalid(name, 'can only be set when AppArmor type is Localhost');
  } else if (typeAt.present(type, undefined, 'type is required when appArmorProfile is set')) {
    typeAt.notSupported(type, PROFILE_TYPES);
  }
}

const isNetBiosName = (domain: string): boolean => /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/u.test(domain);
const isDnsName = (domain: string): boolean =>
  domain.split('.').every((label) => /^[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?$/.test(label));

function* userNameProblems(name: string): Iterable<string> {
  const parts = name.split('\\');
  if (!name) return yield 'runAsUserName cannot be an empty string';
  if (/\p{Cc}/u.test(name.replace(/[\x80-\x9f]/g, ''))) return yield 'runAsUserName cannot contain control characters';
  if (parts.length > 2) return yield 'runAsUserName cannot contain more than one backslash';
  const [user = '', domain] = parts.reverse();
  if (byteLength(domain ?? '') >= 256) yield "runAsUserName's Domain length must be under 256 characters";
  if (domain !== undefined && !isNetBiosName(domain) && !isDnsName(domain)) {
    yield "runAsUserName's Domain doesn't match the NetBios nor the DNS format";
  }
  if (!user) yield "runAsUserName's User cannot be empty";
  if (byteLength(user) > 104) yield "runAsUserName's User length must not be longer than 104 characters";
  if (/^[. ]+$/.test(user)) yield "runAsUserName's User cannot contain only periods or spaces";
  if (/["/\\:;|=,+*?<>@[\]]/.test(user)) {
    yield 'runAsUserName\'s User cannot contain the following characters: "/\\:;|=,+*?<>@[]';
  }
}

export function validateWindowsOptions(options: WindowsSecurityContextOptions | undefined, parent: Check): void {
  if (!options) return;
  const at = parent.field('windowsOptions');
  const { gmsaCredentialSpecName: specName, gmsaCredentialSpec: spec, runAsUserName } = options;
  if (specName !== undefined) at.field('gmsaCredentialSpecName').format(specName, dnsSubdomain);
  if (spec === '') at.field('gmsaCredentialSpec').invalid(spec, 'gmsaCredentialSpec cannot be an empty string');
  if (byteLength(spec ?? '') > 65_536) {
    at.field('gmsaCredentialSpec').invalid(spec, 'gmsaCredentialSpec size must be under 64 KiB');
  }
  if (runAsUserName !== undefined)
    at.field('runAsUserName').format(runAsUserName, (name) => [...userNameProblems(name)]);
}

import type { MutatingAdmissionPolicyBinding } from '../../api/generated/admissionregistration-v1alpha1.ts';
import type { Release } from '../../api/release.ts';
import { minorOf } from '../../api/version.ts';
import { claimsInV1beta1, slicesInV1beta1, templatesInV1beta1 } from '../devices/v1beta1.ts';
import type { OtherVersion } from './other-version.ts';

interface Versions {
  group: string;
  stored: string;
  others: OtherVersion[];
}

const ADMISSION = 'admissionregistration.k8s.io';

/** A beta version is deprecated three releases after it came, and goes after three more. */
const deprecated = ({ version }: Release, since: number, successor?: string): OtherVersion => ({
  version: 'v1beta1',
  adjust({ apiVersion, group, kind }) {
    const advice = successor ? `; use ${group}/${successor} ${kind}` : '';
    const warning = `${apiVersion} ${kind} is deprecated in v1.${since}+, unavailable in v1.${since + 3}+${advice}`;
    return { deprecation: minorOf(version) >= since ? warning : undefined };
  },
});

const stable = (group: string, ...others: OtherVersion[]): Versions => ({ group, stored: 'v1', others });
const devices = (v1beta1: OtherVersion): Versions => stable('resource.k8s.io', { version: 'v1beta2' }, v1beta1);
const mutating = (adjust?: OtherVersion['adjust']): Versions => ({
  group: ADMISSION,
  stored: 'v1beta1',
  others: [{ version: 'v1alpha1', adjust }],
});

const denyingByDefault: OtherVersion['adjust'] = ({ defaults }) => ({
  defaults(draft) {
    defaults?.(draft);
    const { paramRef } = (draft as MutatingAdmissionPolicyBinding).spec;
    if (paramRef) paramRef.parameterNotFoundAction ??= 'Deny';
  },
});

/** The kinds that have a beta or alpha version besides the one that they are stored in. */
export const versionsIn = (release: Release): Record<string, Versions> => ({
  DeviceClass: devices({ version: 'v1beta1' }),
  ResourceClaim: devices(claimsInV1beta1(release)),
  ResourceClaimTemplate: devices(templatesInV1beta1(release)),
  ResourceSlice: devices(slicesInV1beta1(release)),
  IPAddress: stable('networking.k8s.io', deprecated(release, 34)),
  ServiceCIDR: stable('networking.k8s.io', deprecated(release, 34)),
  VolumeAttributesClass: stable('storage.k8s.io', deprecated(release, 34, 'v1')),
  ValidatingAdmissionPolicy: stable(ADMISSION, deprecated(release, 31)),
  ValidatingAdmissionPolicyBinding: stable(ADMISSION, deprecated(release, 31)),
  MutatingAdmissionPolicy: mutating(),
  MutatingAdmissionPolicyBinding: mutating(denyingByDefault),
  SelfSubjectReview: stable('authentication.k8s.io', deprecated(release, 30)),
});

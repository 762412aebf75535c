// The beta and alpha APIs. Only a cluster that serves one loads this.
import type { Release } from '../../api/release.ts';
import { minorOf } from '../../api/version.ts';
import { own } from '../../base/json.ts';
import type { Resource } from '../../registry/resource.ts';
import { claimTranslation, sliceTranslation, templateTranslation } from '../devices/v1beta1.ts';
import { type OtherVersion, type Translation, withVersions } from './other-version.ts';

/** A beta version is deprecated three releases after it came, and goes after three more. */
const deprecated = ({ version }: Release, since: number, successor?: string): OtherVersion => ({
  version: 'v1beta1',
  adjust({ apiVersion, group, kind }) {
    const advice = successor ? `; use ${group}/${successor} ${kind}` : '';
    const warning = `${apiVersion} ${kind} is deprecated in v1.${since}+, unavailable in v1.${since + 3}+${advice}`;
    return { deprecation: minorOf(version) >= since ? warning : undefined };
  },
});

const deviceVersions = (translation?: Translation): OtherVersion[] => [
  { version: 'v1beta2' },
  { version: 'v1beta1', translation },
];

/** By kind, its versions other than the stored one. */
const versionsIn = (release: Release): Record<string, OtherVersion[]> => ({
  DeviceClass: deviceVersions(),
  ResourceClaim: deviceVersions(claimTranslation),
  ResourceClaimTemplate: deviceVersions(templateTranslation),
  ResourceSlice: deviceVersions(sliceTranslation),
  IPAddress: [deprecated(release, 34)],
  ServiceCIDR: [deprecated(release, 34)],
  VolumeAttributesClass: [deprecated(release, 34, 'v1')],
  ValidatingAdmissionPolicy: [deprecated(release, 31)],
  ValidatingAdmissionPolicyBinding: [deprecated(release, 31)],
  SelfSubjectReview: [deprecated(release, 30)],
});

export function withPrerelease(stable: readonly Resource[], { release }: { release: Release }): Resource[] {
  const versions = versionsIn(release);
  return stable.flatMap((each) => withVersions(release, each, own(versions, each.kind) ?? []));
}

// The beta and alpha APIs. Only a cluster that serves one loads this.
import { type Release, reachesKind } from '../../api/release.ts';
import { minorOf } from '../../api/version.ts';
import { own } from '../../base/json.ts';
import type { Catalog } from '../../registry/catalog.ts';
import { type BuiltIn, inRelease, type Resource } from '../../registry/resource.ts';
import { mutatingPolicies, mutatingPolicyBindings } from '../admissionregistration/mutating-policy.ts';
import { trustBundles } from '../certificates/trust-bundle.ts';
import { leaseCandidates } from '../coordination/lease-candidate.ts';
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
  MutatingAdmissionPolicy: [{ version: 'v1alpha1' }],
  MutatingAdmissionPolicyBinding: [{ version: 'v1alpha1' }],
  SelfSubjectReview: [deprecated(release, 30)],
});

/** Without their gate upstream does not allocate by these, so they are kept apart from the records that we do it by. */
function setApart(release: Release, [stored, ...others]: Resource[]): Resource[] {
  if (!stored || stored.served || reachesKind(release, stored.apiVersion, stored.kind))
    return [stored ?? [], others].flat();
  return [stored, ...others.map((each) => ({ ...each, collection: `unused${each.collection}` }))];
}

export function withPrerelease(
  stable: readonly Resource[],
  { release, catalog }: { release: Release; catalog: Catalog },
): Resource[] {
  const versions = versionsIn(release);
  const added: BuiltIn[] = [leaseCandidates, trustBundles, mutatingPolicies(catalog), mutatingPolicyBindings(catalog)];
  return [...stable, ...added.map((each) => inRelease(release, each))].flatMap((each) =>
    setApart(release, withVersions(release, each, own(versions, each.kind) ?? [])),
  );
}

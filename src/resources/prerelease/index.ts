// The beta and alpha APIs. Only a cluster that serves one loads this.
import { type Release, reachesKind } from '../../api/release.ts';
import { own } from '../../base/json.ts';
import type { Catalog } from '../../registry/catalog.ts';
import { type BuiltIn, inRelease, type Resource } from '../../registry/resource.ts';
import { mutatingPolicies, mutatingPolicyBindings } from '../admissionregistration/mutating-policy.ts';
import { trustBundles } from '../certificates/trust-bundle.ts';
import { leaseCandidates } from '../coordination/lease-candidate.ts';
import { withVersions } from './other-version.ts';
import { versionsIn } from './versions.ts';

export function withPrerelease(
  stable: readonly Resource[],
  { release, catalog }: { release: Release; catalog: Catalog },
): Resource[] {
  const versions = versionsIn(release);
  const added: BuiltIn[] = [leaseCandidates, trustBundles, mutatingPolicies(catalog), mutatingPolicyBindings(catalog)];
  return [...stable, ...added.map((each) => inRelease(release, each))].flatMap((resource) => {
    const [stored, ...others] = withVersions(release, resource, own(versions, resource.kind)?.others ?? []);
    if (stored.served) return [stored, ...others];
    if (reachesKind(release, stored.apiVersion, stored.kind)) return [{ ...stored, standsIn: true }, ...others];
    // Upstream's allocator does not go by these, so they are kept apart from the records that ours goes by.
    return [resource, ...others.map((each) => ({ ...each, collection: `unused${each.collection}` }))];
  });
}

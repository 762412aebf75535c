// In etcd, which upstream may share, a kind is kept in a version that the release has. We hold it in the newest.
import { type KubeObject, splitApiVersion } from '../../api/object.ts';
import type { Release } from '../../api/release.ts';
import { factsOf } from '../../api/releases/index.ts';
import { type KubernetesVersion, shortVersion } from '../../api/version.ts';
import { own } from '../../base/json.ts';
import type { RecordVersions } from '../../storage/etcd/records.ts';
import { converterOf } from './other-version.ts';
import { versionsIn } from './versions.ts';

export async function recordVersions(release: Release): Promise<RecordVersions> {
  const { apis, storedAs } = await factsOf(shortVersion(release.version) as KubernetesVersion);
  const versions = versionsIn(release);
  const converting =
    (choose: (apiVersion: string, held: string, kind: string) => string) =>
    (object: KubeObject): KubeObject => {
      const { apiVersion = '', kind = '' } = object;
      const known = own(versions, kind);
      if (known?.group !== splitApiVersion(apiVersion).group) return object;
      const wanted = choose(apiVersion, `${known.group}/${known.stored}`, kind);
      return wanted === apiVersion ? object : converterOf(release, known.others)(object, wanted);
    };
  return {
    fromRecord: converting((_, held) => held),
    toRecord: converting((apiVersion, _, kind) => {
      const homes = Object.keys(apis).filter((each) => Object.values(apis[each] ?? {}).includes(kind));
      const [home = apiVersion] = homes.includes(apiVersion) ? [] : homes;
      return home === apiVersion ? home : (storedAs[`${home} ${kind}`] ?? home);
    }),
  };
}

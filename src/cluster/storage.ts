import fs from 'node:fs';
import { DEFAULT_RELEASE } from '../api/releases/index.ts';
import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import { arbitraryEpoch, epochAfter } from '../base/random.ts';
import { SkippingClock } from '../base/skipping-clock.ts';
import { createAuthority } from '../pki/certificates.ts';
import { restampLeases } from '../resources/coordination/renewal.ts';
import { applyDefaults } from '../resources/index.ts';
import { openDataDirectory } from '../storage/disk/data-directory.ts';
import { LocalStore } from '../storage/local-store.ts';
import { newCredentials, parseIdentity } from './identity.ts';
import { overwrite } from './restore.ts';
import type { Settings, Storage } from './settings.ts';
import { conformRow } from './stored-objects.ts';

export type Defer = (cleanUp: () => unknown) => void;

async function openEtcd(settings: Settings, log: Log, defer: Defer): Promise<Storage> {
  const { etcdServers: servers = [], etcdCafile, etcdCertfile, etcdKeyfile, release, freeze } = settings;
  const [ca, cert, key] = [etcdCafile, etcdCertfile, etcdKeyfile].map((file) => file && fs.readFileSync(file, 'utf8'));
  const versions = await (await import('../resources/prerelease/records.ts')).recordVersions(
    release ?? DEFAULT_RELEASE,
  );
  const store = await (await import('../storage/etcd/etcd-store.ts')).EtcdStore.open(
    { servers, ca, cert, key },
    { log, release, freeze, versions, complete: (draft) => applyDefaults(draft, release ?? DEFAULT_RELEASE) },
  );
  defer(() => store.close());
  const offer = { format: 1, ...newCredentials(), frontProxy: createAuthority() };
  const { format, ...identity }: typeof offer = JSON.parse(
    await store.settle('/coracle/identity', JSON.stringify(offer)),
  );
  if (format !== offer.format)
    throw new Error(`etcd has format version ${format}, and this release of Coracle reads version ${offer.format}`);
  // Only the server that founded the cluster can know that no other has drawn what it will.
  return { store, identity, epoch: identity.tokenKey === offer.tokenKey ? 0 : arbitraryEpoch() };
}

export async function openStorage(
  settings: Settings,
  dataDir: string | undefined,
  clock: Clock,
  log: Log,
  defer: Defer,
): Promise<Storage> {
  if (settings.storage) {
    defer(settings.storage.store.close);
    return settings.storage;
  }
  if (settings.store === 'etcd') return openEtcd(settings, log, defer);
  const directory =
    dataDir === undefined
      ? undefined
      : await openDataDirectory(
          dataDir,
          parseIdentity,
          log,
          (row) => conformRow(settings.release ?? DEFAULT_RELEASE, row),
          !settings.noFsync,
        );
  defer(() => directory?.unlock());
  if (clock instanceof SkippingClock) clock.resume(directory?.identity?.clockLead ?? 0);
  const { image, dump } = settings.origin ?? {};
  const store = new LocalStore({
    clock,
    log,
    journal: directory?.journal,
    seed: image?.contents,
    freeze: settings.freeze,
  });
  defer(() => store.close());
  if ((image || dump) && directory?.identity)
    throw new Error(
      `the data directory ${dataDir} holds a cluster already: choose a new one, or restore into the running cluster`,
    );
  const earlier = directory?.identity ?? image;
  // A dump does not say which epochs its uids came from, and nor does a directory whose first start was cut short.
  const epoch =
    dump?.length || (!earlier && store.revision > 1)
      ? arbitraryEpoch()
      : earlier
        ? epochAfter(settings.seed, earlier.epoch)
        : 0;
  if (directory?.identity && epoch) await directory.saveIdentity({ ...directory.identity, epoch });
  if (image && directory) await overwrite(store, image, clock.now());
  await restampLeases(store, clock.now());
  return {
    store,
    local: store,
    epoch,
    identity: directory?.identity ?? settings.credentials,
    saveIdentity: directory?.saveIdentity,
  };
}

import fs from 'node:fs';
import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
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
  const { etcdServers: servers = [], etcdCafile, etcdCertfile, etcdKeyfile, freeze } = settings;
  const [ca, cert, key] = [etcdCafile, etcdCertfile, etcdKeyfile].map((file) => file && fs.readFileSync(file, 'utf8'));
  const store = await (await import('../storage/etcd/etcd-store.ts')).EtcdStore.open(
    { servers, ca, cert, key },
    { log, freeze, complete: applyDefaults },
  );
  defer(() => store.close());
  const offer = { format: 1, ...newCredentials(), frontProxy: createAuthority() };
  const { format, ...identity }: typeof offer = JSON.parse(
    await store.settle('/coracle/identity', JSON.stringify(offer)),
  );
  if (format !== offer.format)
    throw new Error(`etcd has format version ${format}, and this release of Coracle reads version ${offer.format}`);
  return { store, identity };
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
      : await openDataDirectory(dataDir, parseIdentity, log, conformRow, !settings.noFsync);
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
  if (image && directory) await overwrite(store, image, clock.now());
  await restampLeases(store, clock.now());
  return {
    store,
    local: store,
    identity: directory?.identity ?? settings.credentials,
    saveIdentity: directory?.saveIdentity,
  };
}

import fs from 'node:fs';
import path from 'node:path';
import { PARTIAL, writeAtomically } from '../../base/atomic-file.ts';
import { deepEqual, stringify } from '../../base/json.ts';
import { type Log, messageOf } from '../../base/log.ts';
import { IS_WINDOWS } from '../../base/platform.ts';
import type { Journal, Write } from '../journal.ts';
import { DiskJournal } from './disk-journal.ts';
import { isLockFile, lockDirectory } from './lock.ts';
import { type Replayed, recover } from './recovery.ts';

const FORMAT_VERSION = 1;
// In the order of their creation, so a later one without an earlier one means that a file has been lost.
const FORMAT = 'format.json';
const JOURNAL = 'journal';
const IDENTITY = 'identity.json';
const SET_ASIDE = 'set-aside.jsonl';
/** All that a cluster makes in its directory. Removed from the last, what is left is always a cluster's directory. */
export const OWN_NAMES = [FORMAT, JOURNAL, IDENTITY, SET_ASIDE, 'kubeconfig', 'nodes'];
const READ_BYTES = 2 ** 20;

export interface DataDirectory<Identity> {
  journal: Journal;
  /** What the cluster last saved about itself, unless it is new. */
  identity: Identity | undefined;
  saveIdentity(identity: Identity): Promise<void>;
  /** Releases the lock. Close the journal first. */
  unlock(): void;
}

/** What a file system or a file manager puts in a folder that is empty to its user. */
const SYSTEM_NAMES = ['lost+found', '.DS_Store'];

const isAbandoned = (name: string): boolean =>
  name.endsWith(PARTIAL) && [FORMAT, JOURNAL, IDENTITY].some((ours) => name.startsWith(`${ours}.`));

/** A new cluster takes only a folder in which it could not replace or remove anything, and that it may make private. */
function checkUnused(directory: string): void {
  const names = fs
    .readdirSync(directory)
    .filter((name) => !SYSTEM_NAMES.includes(name) && !isLockFile(name) && !isAbandoned(name));
  if (names.includes(FORMAT) || !names.length) return;
  if (names.includes(JOURNAL) && names.includes(IDENTITY)) throw new Error(`it is damaged: ${FORMAT} is missing`);
  const clash = names.find((name) => OWN_NAMES.includes(name.toLowerCase()));
  if (clash) throw new Error(`it holds ${clash}, which is not a cluster's; choose an empty or new folder`);
  // Taking everyone else's access away from a folder such as /tmp would do harm.
  if (!IS_WINDOWS && fs.statSync(directory).mode & 0o077)
    throw new Error('it holds other files; choose an empty or new folder');
}

/** Reads and checks everything before anything is written. */
async function inspect<Identity>(
  directory: string,
  parseIdentity: (json: unknown) => Identity,
): Promise<{ recovered: Replayed; identity?: Identity }> {
  const has = (name: string): boolean => fs.existsSync(path.join(directory, name));
  const readJson = <T>(name: string, parse: (json: never) => T): T => {
    try {
      return parse(JSON.parse(fs.readFileSync(path.join(directory, name), 'utf8')) as never);
    } catch (cause) {
      throw new Error(`it is damaged: ${name} is unreadable`, { cause });
    }
  };
  if (has(FORMAT)) {
    const format = readJson(FORMAT, (json: { format: number }) => BigInt(json.format));
    if (format !== BigInt(FORMAT_VERSION)) {
      throw new Error(`it has format version ${format}, and this release of Coracle reads version ${FORMAT_VERSION}`);
    }
  }
  if (has(IDENTITY) && !has(JOURNAL)) throw new Error(`it is damaged: its ${JOURNAL} is missing`);
  const identity = has(IDENTITY) ? readJson(IDENTITY, parseIdentity) : undefined;
  try {
    const recovered = has(JOURNAL)
      ? await recover(fs.createReadStream(path.join(directory, JOURNAL), { highWaterMark: READ_BYTES }))
      : { revision: 1, objects: [], intactBytes: 0 };
    return { recovered, identity };
  } catch (cause) {
    throw new Error(`it is damaged: ${messageOf(cause)}`, { cause });
  }
}

/** What a cluster last saved about itself. It takes no lock, so the cluster may be running. */
export function readIdentity<Identity>(directory: string, parseIdentity: (json: unknown) => Identity): Identity {
  try {
    return parseIdentity(JSON.parse(fs.readFileSync(path.join(directory, IDENTITY), 'utf8')));
  } catch (cause) {
    const absent = (cause as NodeJS.ErrnoException).code === 'ENOENT';
    const why = absent ? 'no cluster has been started in it' : `${IDENTITY} is unreadable`;
    throw new Error(`cannot use the data directory ${path.resolve(directory)}: ${why}`, { cause });
  }
}

/** An object that cannot be served must not keep the rest from being served, and is kept where its owner can mend it. */
async function usableRows(rows: Write[], conform: (row: Write) => Write, aside: string, log: Log): Promise<Write[]> {
  const usable: Write[] = [];
  for (const row of rows) {
    try {
      usable.push(conform(row));
    } catch (error) {
      await fs.promises.appendFile(aside, `${stringify(row.object)}\n`, { mode: 0o600, flush: true });
      log.error(error, 'An unusable object has been set aside', {
        resource: row.collection,
        key: row.key,
        file: aside,
      });
    }
  }
  return usable;
}

/** Creates or opens a cluster's directory, and locks it. `parseIdentity` and `conform` throw at what is unusable. */
export async function openDataDirectory<Identity>(
  location: string,
  parseIdentity: (json: unknown) => Identity,
  log: Log,
  conform: (row: Write) => Write = (row) => row,
  durable = true,
): Promise<DataDirectory<Identity>> {
  const directory = path.resolve(location);
  const file = (name: string): string => path.join(directory, name);
  let unlock: (() => void) | undefined;
  try {
    fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
    checkUnused(directory);
    unlock = await lockDirectory(directory);
    if (!unlock) throw new Error('it is locked by another running cluster');
    const { recovered, identity } = await inspect(directory, parseIdentity);

    fs.chmodSync(directory, 0o700);
    for (const name of fs.readdirSync(directory).filter(isAbandoned)) fs.rmSync(file(name));
    if (!fs.existsSync(file(FORMAT)))
      await writeAtomically(file(FORMAT), `{ "format": ${FORMAT_VERSION} }\n`, { durable });
    recovered.objects = await usableRows(recovered.objects, conform, file(SET_ASIDE), log);
    const journal = await DiskJournal.open(file(JOURNAL), recovered, log, durable);
    // A start that changes nothing needs no room on the disk.
    let saved = identity;
    const saveIdentity = async (next: Identity): Promise<void> => {
      if (!deepEqual(next, saved)) await writeAtomically(file(IDENTITY), JSON.stringify(next), { durable });
      saved = next;
    };
    return { journal, identity, saveIdentity, unlock };
  } catch (cause) {
    unlock?.();
    throw new Error(`cannot use the data directory ${directory}: ${messageOf(cause)}`, { cause });
  }
}

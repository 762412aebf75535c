import fs from 'node:fs';
import path from 'node:path';
import { PARTIAL, writeAtomically } from '../../base/atomic-file.ts';
import { type Log, messageOf } from '../../base/log.ts';
import type { Journal, Recovered } from '../journal.ts';
import { DiskJournal } from './disk-journal.ts';
import { isLockFile, lockDirectory } from './lock.ts';
import { recover } from './recovery.ts';

const FORMAT_VERSION = 1;
// In the order of their creation, so a later one without an earlier one means that a file has been lost.
const [FORMAT, JOURNAL, IDENTITY] = ['format.json', 'journal', 'identity.json'];

export interface DataDirectory<Identity> {
  journal: Journal;
  /** What the cluster last saved about itself, unless it is new. */
  identity: Identity | undefined;
  saveIdentity(identity: Identity): Promise<void>;
  /** Releases the lock. Close the journal first. */
  unlock(): void;
}

function prepare(directory: string): void {
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  const names = fs.readdirSync(directory).filter((name) => name !== 'lost+found' && !isLockFile(name));
  const isPrivate = process.platform === 'win32' || (fs.statSync(directory).mode & 0o077) === 0;
  if (isPrivate) return;
  // Taking everyone else's access away from a folder such as /tmp would do harm.
  if (names.length && !names.includes(FORMAT) && !names.includes(JOURNAL))
    throw new Error('it holds other files; choose an empty or new folder');
  fs.chmodSync(directory, 0o700);
}

/** Reads and checks everything before anything is written. */
function inspect<Identity>(
  directory: string,
  parseIdentity: (json: unknown) => Identity,
): { recovered: Recovered; identity?: Identity } {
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
  if (has(JOURNAL) && !has(FORMAT)) throw new Error(`it is damaged: ${FORMAT} is missing`);
  if (has(IDENTITY) && !has(JOURNAL)) throw new Error(`it is damaged: its ${JOURNAL} is missing`);
  const identity = has(IDENTITY) ? readJson(IDENTITY, parseIdentity) : undefined;
  try {
    const recovered = has(JOURNAL)
      ? recover(fs.readFileSync(path.join(directory, JOURNAL)))
      : { revision: 1, objects: [] };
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

/** Creates or opens a cluster's directory, and locks it. `parseIdentity` throws if what was saved is unusable. */
export async function openDataDirectory<Identity>(
  location: string,
  parseIdentity: (json: unknown) => Identity,
  log: Log,
): Promise<DataDirectory<Identity>> {
  const directory = path.resolve(location);
  const file = (name: string): string => path.join(directory, name);
  let unlock: (() => void) | undefined;
  try {
    prepare(directory);
    unlock = await lockDirectory(directory);
    if (!unlock) throw new Error('it is locked by another running cluster');
    const { recovered, identity } = inspect(directory, parseIdentity);

    const abandoned = (name: string): boolean =>
      name.endsWith(PARTIAL) && [FORMAT, JOURNAL, IDENTITY].some((ours) => name.startsWith(`${ours}.`));
    for (const name of fs.readdirSync(directory).filter(abandoned)) fs.rmSync(file(name));
    if (!fs.existsSync(file(FORMAT)))
      await writeAtomically(file(FORMAT), `{ "format": ${FORMAT_VERSION} }\n`, { durable: true });
    const journal = await DiskJournal.open(file(JOURNAL), recovered, log);
    const saveIdentity = (next: Identity): Promise<void> =>
      writeAtomically(file(IDENTITY), JSON.stringify(next), { durable: true });
    return { journal, identity, saveIdentity, unlock };
  } catch (cause) {
    unlock?.();
    throw new Error(`cannot use the data directory ${directory}: ${messageOf(cause)}`, { cause });
  }
}

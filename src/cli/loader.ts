// The command's entry. Compiling the bundle would be a third of start-up, so V8's bytecode for it is kept in a file
// beside it, by the build or by the first cluster on each version of Node. Without that file it only starts later.
import { mkdirSync, readdirSync, readFileSync, renameSync, rm, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedDataVersionTag } from 'node:v8';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

/** V8 compares only the length of the source, so the build supplies a hash of it. */
declare const CORACLE_BUNDLE_HASH: string;

/** It ends each file. V8 checks none, and would crash on damaged bytecode. */
const CHECKSUM_BYTES = 4;

const filename = join(__dirname, 'command.cjs');
// The tag differs with V8's flags, such as those in NODE_OPTIONS.
const runtime = [process.version, process.platform, process.arch, cachedDataVersionTag()].join('-');
const folder = join(__dirname, 'bytecode', `${CORACLE_BUNDLE_HASH}-${runtime}`);
/** A file has only the functions that had run, so each command that starts a cluster keeps its own. */
const command = process.argv[2] ?? '';

/** Another command's will do for most of it. */
function cached(): { bytes: Buffer; isOwn: boolean } | undefined {
  try {
    const names = readdirSync(folder).filter((name) => !name.includes('.'));
    const isOwn = names.includes(command);
    const file = readFileSync(join(folder, isOwn ? command : (names[0] ?? command)));
    const bytes = file.subarray(0, -CHECKSUM_BYTES);
    return crc32(bytes) === file.readUInt32BE(bytes.length) ? { bytes, isOwn } : undefined;
  } catch {
    return undefined;
  }
}

function compile(): { script: Script; hasOwn: boolean } {
  const { bytes, isOwn = false } = cached() ?? {};
  // The bundle is ASCII, and is one function.
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData: bytes });
  return { script, hasOwn: isOwn && !script.cachedDataRejected };
}

const { script, hasOwn } = compile();
let isKept = hasOwn;

function keepBytecode(): void {
  if (isKept || !/^[a-z-]+$/.test(command)) return;
  isKept = true;
  const partial = join(folder, `${command}.${process.pid}`);
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(partial, '');
    const bytes = script.createCachedData();
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32BE(crc32(bytes));
    writeFileSync(partial, Buffer.concat([bytes, checksum]));
    renameSync(partial, join(folder, command));
  } catch {
    // The package may be installed where its user cannot write, or the disk may be full.
    rm(partial, () => {});
  }
}

script.runInThisContext()(require, keepBytecode);

// The command's entry. Compiling the bundle would be a third of start-up, so V8's bytecode for it is kept in a file
// beside it, by the build or by the first cluster on each version of Node. Without that file it only starts later.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** V8 compares only the length of the source, so the build supplies a hash of it. */
declare const CORACLE_BUNDLE_HASH: string;

const filename = join(__dirname, 'command.cjs');
const folder = join(
  __dirname,
  'bytecode',
  `${CORACLE_BUNDLE_HASH}-${process.version}-${process.platform}-${process.arch}`,
);
/** A file has only the functions that had run, so each command that starts a cluster keeps its own. */
const command = process.argv[2] ?? '';

/** Another command's will do for most of it. */
function cached(): { bytes: Buffer; isOwn: boolean } | undefined {
  try {
    const names = readdirSync(folder).filter((name) => !name.includes('.'));
    const name = names.includes(command) ? command : names[0];
    return name ? { bytes: readFileSync(join(folder, name)), isOwn: name === command } : undefined;
  } catch {
    return undefined;
  }
}

function compile(): { script: Script; hasOwn: boolean } {
  const { bytes, isOwn = false } = cached() ?? {};
  // The bundle is ASCII, and is one function.
  return { script: new Script(readFileSync(filename, 'latin1'), { filename, cachedData: bytes }), hasOwn: isOwn };
}

const { script, hasOwn } = compile();
let isKept = hasOwn;

/** One that V8 refused was made under other flags, which are likely to come back. */
function keepBytecode(): void {
  if (isKept || script.cachedDataRejected || !/^[a-z-]+$/.test(command)) return;
  isKept = true;
  const partial = join(folder, `${command}.${process.pid}`);
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(partial, '');
    writeFileSync(partial, script.createCachedData(), { flush: true });
    renameSync(partial, join(folder, command));
  } catch {
    // The package may be installed where its user cannot write.
  }
}

script.runInThisContext()(require, keepBytecode);

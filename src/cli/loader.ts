// The command's entry. Compiling the bundle would be a third of start-up, so V8's bytecode for it is kept in a file
// beside it, by the build or by the first cluster on each version of Node. Without that file it only starts later.
import fs from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';

/** V8 compares only the length of the source, so the build supplies a hash of it. */
declare const CORACLE_BUNDLE_HASH: string;

const filename = path.join(__dirname, 'command.cjs');
const cacheFile = path.join(
  __dirname,
  'bytecode',
  `${CORACLE_BUNDLE_HASH}-${process.version}-${process.platform}-${process.arch}`,
);

function cached(): Buffer | undefined {
  try {
    return fs.readFileSync(cacheFile);
  } catch {
    return undefined;
  }
}

// The bundle is ASCII, and is one function.
const script = new Script(fs.readFileSync(filename, 'latin1'), { filename, cachedData: cached() });

/** One that V8 refused was made under other flags, which are likely to come back. */
function keepBytecode(): void {
  if (script.cachedDataRejected !== undefined) return;
  const partial = `${cacheFile}.${process.pid}`;
  try {
    fs.mkdirSync(path.dirname(cacheFile), { recursive: true });
    fs.writeFileSync(partial, '');
    fs.writeFileSync(partial, script.createCachedData(), { flush: true });
    fs.renameSync(partial, cacheFile);
  } catch {
    // The package may be installed where its user cannot write.
  }
}

script.runInThisContext()(require, keepBytecode);

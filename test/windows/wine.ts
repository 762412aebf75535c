// Runs commands.mjs on Windows' own Node, under Wine. Arguments go to Node, as `--test-name-pattern=envtest` does.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { shellWord } from '../../src/cli/output.ts';

const home = process.env.CORACLE_WINE ?? path.join(os.homedir(), '.cache', 'coracle-wine');
const node = path.join(home, 'node');
const prefix = path.join(home, 'prefix');
const env = { ...process.env, WINEPREFIX: prefix, WINEDEBUG: '-all', WINEPATH: `Z:${node.replaceAll('/', '\\')}` };
const run = (file: string, ...args: string[]): unknown => execFileSync(file, args, { env, stdio: 'inherit' });

if (spawnSync('wine', ['--version'], { env }).error) throw new Error('install Wine first: apt-get install wine wine64');
if (!fs.existsSync(node))
  run('micromamba', 'create', '-qy', '-p', node, '-c', 'conda-forge', '--platform', 'win-64', 'nodejs=22');
if (!fs.existsSync(prefix)) run('wine', 'winecfg', '-v', 'win10');

const words = ['wine', path.join(node, 'node.exe'), ...process.argv.slice(2), 'test/windows/commands.mjs'];
// Under Wine, Node can use its standard streams only if they are a terminal.
const command = `stty cols 200; ${words.map(shellWord).join(' ')}`;
process.exitCode = spawnSync('script', ['-qec', command, '/dev/null'], { env, stdio: 'inherit' }).status ?? 1;

// The table of feature gates that ends docs/compatibility.md. Run as a program, it rewrites that.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Gate } from '../../src/api/releases/facts.ts';
import { type Support, supportOf } from '../../src/api/releases/gate-support.ts';
import { factsOf } from '../../src/api/releases/index.ts';
import { type KubernetesVersion, VERSIONS } from '../../src/api/version.ts';

export const PAGE = new URL('../../docs/compatibility.md', import.meta.url);
export const TABLE = /^\| Gate .*/ms;

const WORDS: Record<Support, string> = {
  honoured: 'Works',
  elsewhere: 'Accepted',
  unseen: 'Accepted',
  fixed: 'Refused',
};

const position = ([, isOn, isLocked]: Gate): string => (isLocked ? 'locked' : isOn ? 'on' : 'off');

export async function gateTable(): Promise<string> {
  const names = (Object.keys(VERSIONS) as KubernetesVersion[]).reverse();
  const releases = await Promise.all(names.map(async (name) => (await factsOf(name)).gates));
  const switchable = releases.flatMap((gates) => Object.keys(gates).filter((name) => !gates[name]?.[2]));
  const rows = [...new Set(switchable)]
    .sort()
    .map((name) => [name, ...releases.map(({ [name]: gate }) => (gate ? position(gate) : '')), WORDS[supportOf(name)]]);
  const head = ['Gate', ...names, 'Switching it'];
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column]?.length ?? 0)));
  return [head, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |\n`)
    .join('');
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  fs.writeFileSync(PAGE, fs.readFileSync(PAGE, 'utf8').replace(TABLE, await gateTable()));

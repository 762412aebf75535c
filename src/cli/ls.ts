import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { columns, say } from './output.ts';
import { type Description, runningClusters } from './running.ts';
import { dataDirOf, isName, stateFolder } from './state.ts';

/** Those that are running, and those with a name that have data. */
export async function allClusters(): Promise<Description[]> {
  const running = (await runningClusters()).map(({ socket, ...description }) => description);
  const stopped = (await fs.promises.readdir(stateFolder()).catch(() => []))
    .filter(isName)
    .map((name): Description => ({ name, status: 'stopped', store: 'disk', dataDir: dataDirOf(name) }))
    .filter(({ dataDir = '' }) => fs.existsSync(path.join(dataDir, 'format.json')))
    .filter(({ dataDir }) => !running.some((each) => each.dataDir === dataDir));
  return [...running, ...stopped].sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function ls({ json }: { json?: boolean }): Promise<void> {
  const clusters = await allClusters();
  const rows = clusters.map(({ name, status, url, dataDir, store }) => [name, status, url ?? '', dataDir ?? store]);
  if (json) say(JSON.stringify({ clusters }));
  else say(...(rows.length > 0 ? columns([['NAME', 'STATUS', 'URL', 'DATA'], ...rows]) : ['There are no clusters.']));
}

export function defineLs(program: Command): void {
  program.command('ls').description('list the clusters').option('--json', 'print JSON').action(ls);
}

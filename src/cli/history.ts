import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import type { Transport } from '../client/http/transport.ts';
import type { HistoryPage, HistoryQuery } from '../history/entry.ts';
import type { PermissionsUsed } from '../history/permissions.ts';
import { type TargetFlags, wholeNumber, withTargetFlags } from './flags.ts';
import { complain, say, sayJson } from './output.ts';

const PATH = '/coracle/v1';
const FOLLOW_MS = 200;

interface Flags extends TargetFlags, Pick<HistoryQuery, 'namespace' | 'user' | 'since' | 'after' | 'before' | 'limit'> {
  follow?: boolean;
  json?: boolean;
  html?: string;
  rbac?: string;
}

async function showPermissions(transport: Transport, user: string, { json }: Flags): Promise<void> {
  const used = await transport.call<PermissionsUsed>({ method: 'GET', path: `${PATH}/permissions`, query: { user } });
  if (json) sayJson(used);
  else say(...(await import('../history/report/text.ts')).permissionLines(used));
}

async function showHistory(transport: Transport, object: string | undefined, flags: Flags): Promise<void> {
  const { namespace, user, since, before, follow, json, html } = flags;
  const { entryLines } = await import('../history/report/text.ts');
  const read = (after?: number, limit?: number): Promise<HistoryPage> =>
    transport.call({
      method: 'GET',
      path: `${PATH}/history`,
      query: { object, namespace, user, since, after, before, limit },
    });
  let page = await read(flags.after, flags.limit);
  if (html) {
    const { historyPage, beginsHistory } = await import('../history/report/page.ts');
    const { writePage } = await import('./pages.ts');
    await writePage(html, historyPage(page, [object, user].filter(Boolean).join(' by ')), 'a history', beginsHistory);
  }
  if (json && !follow) return sayJson({ entries: page.entries, forgotten: page.forgotten });
  if (html) return;
  if (page.forgotten) complain(`${page.forgotten} older entries have been forgotten`);
  if (!page.entries.length && !follow) complain('the history has nothing that matches');
  let previous: HistoryPage['entries'][number] | undefined;
  for (;;) {
    for (const entry of page.entries) {
      if (json) sayJson(entry, 0);
      else say(...entryLines(entry, previous));
      previous = entry;
    }
    if (!follow || process.stdout.destroyed) return;
    await sleep(FOLLOW_MS);
    const { last } = page;
    page = await read(last);
    if (page.forgotten > last) complain(`${page.forgotten - last} entries were forgotten before they could be shown`);
  }
}

async function history(object: string | undefined, flags: Flags): Promise<void> {
  const { rbac } = flags;
  if (rbac !== undefined && object) throw new Error('--rbac is about a user, and takes no object');
  const { ask } = await import('./kube-access.ts');
  await ask(flags, (transport) =>
    rbac === undefined ? showHistory(transport, object, flags) : showPermissions(transport, rbac, flags),
  );
}

export function defineHistory(program: Command): void {
  withTargetFlags(
    program
      .command('history')
      .description('show who changed what and why, and what was refused')
      .argument('[object]', 'KIND/NAME or KIND, with what it owns'),
  )
    .option('-n, --namespace <namespace>', 'only in this namespace (default: all)')
    .option('--user <user>', 'only what this user, ServiceAccount or field manager did')
    .option('--since <when>', 'only from this long ago, such as 5m, or from this RFC 3339 time')
    .option('--after <id>', 'only entries after this one', wholeNumber)
    .option('--before <id>', 'only entries before this one', wholeNumber)
    .option('--limit <count>', 'only the latest so many', wholeNumber)
    .addOption(new Option('--follow', 'go on printing what happens').conflicts(['html', 'before']))
    .option('--json', 'print JSON; with --follow, one entry on each line')
    .option('--html <file>', 'write a page with a timeline')
    .addOption(
      new Option('--rbac <user>', 'print the smallest roles for what this user has done').conflicts([
        'namespace',
        'user',
        'since',
        'after',
        'before',
        'limit',
        'follow',
        'html',
      ]),
    )
    .action(history);
}

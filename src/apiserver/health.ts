import { quote } from '../api/go-format.ts';
import { perObject } from '../base/lazy.ts';
import type { Reply } from './reply.ts';
import type { ApiServer } from './server.ts';

const STORE_WITHIN_MS = 2000;

function answers({ registry }: ApiServer): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, STORE_WITHIN_MS, false).unref();
    void Promise.allSettled([registry.store.get('', '')]).then(([{ status }]) => {
      clearTimeout(timer);
      resolve(status === 'fulfilled');
    });
  });
}

/** Upstream's names, since probes ask for and exclude checks by name. `etcd` stands for the store, whichever it is. */
async function checksOf(server: ApiServer, endpoint: string): Promise<Map<string, boolean>> {
  const running = !server.signal.aborted;
  const stored = running && (await answers(server));
  const checks = new Map([
    ['ping', true],
    ['log', true],
    ['etcd', stored],
    ['poststarthook/bootstrap-controller', server.isReady()],
  ]);
  if (endpoint !== 'readyz') return checks;
  return checks.set('etcd-readiness', stored).set('informer-sync', server.isReady()).set('shutdown', running);
}

/** For one server, by the labels of each series. */
const resultsOf = perObject((_: ApiServer) => ({
  latest: new Map<string, number>(),
  totals: new Map<string, number>(),
}));

function record(server: ApiServer, endpoint: string, name: string, passes: boolean): void {
  const { latest, totals } = resultsOf(server);
  const counted = `{name="${name}",status="${passes ? 'success' : 'error'}",type="${endpoint}"}`;
  latest.set(`{name="${name}",type="${endpoint}"}`, Number(passes));
  totals.set(counted, (totals.get(counted) ?? 0) + 1);
}

/** The text of `/metrics/slis`: how the checks went when they were asked for. */
export function healthMetrics(server: ApiServer): string {
  const { latest, totals } = resultsOf(server);
  const family = (name: string, type: string, series: Map<string, number>): string[] => [
    `# TYPE ${name} ${type}\n`,
    ...[...series].map(([labels, value]) => `${name}${labels} ${value}\n`).sort(),
  ];
  return [
    ...family('kubernetes_healthcheck', 'gauge', latest),
    ...family('kubernetes_healthchecks_total', 'counter', totals),
  ].join('');
}

/** Answers `/healthz`, `/livez` or `/readyz`, or the one check named by `only`. */
export async function serveHealth(
  server: ApiServer,
  reply: Reply,
  endpoint: string,
  only: string | undefined,
): Promise<void> {
  const checks = await checksOf(server, endpoint);
  if (only) {
    if (!checks.has(only)) reply.text(404, '404 page not found\n');
    else if (checks.get(only)) reply.text(200, 'ok');
    else reply.text(500, `internal server error: ${only} is not ready\n`);
    return;
  }
  const excluded = reply.query.all('exclude') ?? [];
  for (const [name, passes] of checks) if (!excluded.includes(name)) record(server, endpoint, name, passes);
  const lines = [...checks].map(([name, passes]) => {
    if (excluded.includes(name)) return `[+]${name} excluded: ok\n`;
    return passes ? `[+]${name} ok\n` : `[-]${name} failed: reason withheld\n`;
  });
  const unknown = excluded.filter((name) => !checks.has(name)).map(quote);
  if (unknown.length) lines.push(`warn: some health checks cannot be excluded: no matches for ${unknown.join(',')}\n`);

  if (lines.some((line) => line.startsWith('[-]'))) reply.text(500, `${lines.join('')}${endpoint} check failed\n`);
  else
    reply.text(200, reply.query.text('verbose') === undefined ? 'ok' : `${lines.join('')}${endpoint} check passed\n`);
}

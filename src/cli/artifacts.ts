// What `exec --artifacts` keeps of a cluster.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Pod } from '../api/generated/core-v1.ts';
import { mapInSlices } from '../base/in-slices.ts';
import { stringify } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { readAccess } from '../client/http/access.ts';
import { Transport } from '../client/http/transport.ts';
import { partsOf } from '../cluster/assemble.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { formatYaml } from '../codec/yaml.ts';
import type { Diagnosis } from '../diagnose/index.ts';
import { wholeDumpMark } from '../diagnose/objects/coverage.ts';
import { htmlReport } from '../diagnose/report/page.ts';
import type { Redactor } from '../diagnose/secrets/redactor.ts';
import { allObjects } from '../history/explain.ts';
import { withoutSecrets } from '../history/hiding.ts';
import { readHistory, redactorOf } from '../history/history.ts';
import { historyPage } from '../history/report/page.ts';

const MARKER = '.coracle-artifacts';
const FILES = ['history.html', 'history.json', 'diagnosis.html', 'dump.yaml', 'cluster.log', 'pods'];
const MAX_LOGS = 500;
const TAIL_LINES = 20_000;
const LOGS_WITHIN_MS = 20_000;

/** Done before the command runs, so that a bad folder costs no time. Only an earlier run's files are ever replaced. */
export async function prepareArtifacts(folder: string): Promise<void> {
  try {
    await fs.mkdir(folder, { recursive: true });
    const names = await fs.readdir(folder);
    const taken = FILES.filter((name) => names.includes(name));
    if (taken.length && !names.includes(MARKER)) throw new Error(`its ${taken[0]} is not Coracle's, and would be lost`);
    for (const name of taken) await fs.rm(path.join(folder, name), { recursive: true });
    await fs.writeFile(path.join(folder, MARKER), '');
  } catch (error) {
    throw new Error(`cannot keep artifacts in ${folder}: ${messageOf(error)}`);
  }
}

const redactLines = (text: string, redactor: Redactor): string =>
  text
    .split('\n')
    .map((line) => redactor.redact(line))
    .join('\n');

async function savePodLogs(cluster: Cluster, pods: Pod[], folder: string, redactor: Redactor): Promise<void> {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, AbortSignal.timeout(LOGS_WITHIN_MS)]);
  const transport = new Transport(readAccess(cluster.kubeconfig), signal);
  const logs = pods.flatMap(({ metadata: { namespace = '', name = '' }, status }) =>
    [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])].flatMap((container) =>
      [...(container.state.waiting ? [] : [false]), ...(container.lastState.terminated ? [true] : [])].map(
        (previous) => ({ namespace, name, container: container.name, previous }),
      ),
    ),
  );
  try {
    for (const { namespace, name, container, previous } of logs.slice(0, MAX_LOGS)) {
      const query = { container, previous, tailLines: TAIL_LINES, timestamps: true };
      const text = await transport
        .text({ method: 'GET', path: `/api/v1/namespaces/${namespace}/pods/${name}/log`, query })
        .catch((error) => `The log could not be read: ${messageOf(error)}\n`);
      const file = path.join(
        folder,
        ...[namespace, name, `${container}${previous ? '.previous' : ''}.log`].map(encodeURIComponent),
      );
      if (!text) continue;
      await fs.mkdir(path.dirname(file), { recursive: true });
      await fs.writeFile(file, redactLines(text, redactor));
    }
  } finally {
    over.abort();
  }
}

export async function saveArtifacts(
  cluster: Cluster,
  folder: string,
  diagnosis: Diagnosis,
  log: string,
): Promise<void> {
  const { history, settings } = partsOf(cluster);
  const save = (name: string, content: string | string[]): Promise<void> =>
    fs.writeFile(path.join(folder, name), content);
  const redactor = await redactorOf(history);
  const page = await readHistory(history);
  const objects = await allObjects(history);
  await save('history.html', historyPage(page));
  await save('history.json', stringify({ entries: page.entries, forgotten: page.forgotten }));
  await save('diagnosis.html', htmlReport(diagnosis));
  const documents = await mapInSlices(objects, (each) => `---\n${formatYaml(withoutSecrets(each, redactor))}`);
  await save('dump.yaml', [wholeDumpMark(objects.length, history.clock.now()), ...documents]);
  await save('cluster.log', redactLines(log, redactor));
  // A command that failed under a staged fault has left it on.
  await cluster.faults.clear();
  const pods = objects.filter(({ kind, apiVersion }) => kind === 'Pod' && apiVersion === 'v1') as Pod[];
  if (!settings.origin?.dump) await savePodLogs(cluster, pods, path.join(folder, 'pods'), redactor);
}

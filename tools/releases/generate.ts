// Rewrites src/api/generated/releases/: for each release its gates and APIs, and how its schema differs from the newest.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import type { APIGroupList, APIResourceList } from '../../src/api/generated/meta-v1.ts';
import { splitApiVersion } from '../../src/api/object.ts';
import type { Gate, ReleaseFacts } from '../../src/api/releases/facts.ts';
import { FULL_SCHEMA } from '../../src/api/schema.ts';
import type { SchemaTable } from '../../src/api/schema-table.ts';
import { type KubernetesVersion, VERSIONS } from '../../src/api/version.ts';
import { oneRowPerLine, readTable } from '../schema/read-table.ts';
import { typedPart } from '../schema/typed-messages.ts';
import { upstreamBinary } from '../upstream/binaries.ts';
import { connect } from '../upstream/connection.ts';
import { startUpstream, type UpstreamOptions } from '../upstream/start.ts';

type Get = (path: string, accept?: string) => Promise<string>;

async function asking<T>(options: UpstreamOptions, ask: (get: Get) => Promise<T>): Promise<T> {
  const upstream = await startUpstream(options);
  const connection = connect(upstream.kubeconfig);
  try {
    return await ask(async (path, accept = 'application/json') =>
      (await connection.send('GET', path, undefined, { accept })).body.toString(),
    );
  } finally {
    connection.close();
    await upstream.stop();
  }
}

/** Upstream names every locked gate as it refuses to have them all switched. */
async function gatesOf(kubernetesVersion: KubernetesVersion): Promise<ReleaseFacts['gates']> {
  const metrics = await asking({ kubernetesVersion }, (get) => get('/metrics', 'text/plain'));
  const samples = [...metrics.matchAll(/^kubernetes_feature_enabled\{name="(\w+)",stage="(\w*)"\} ([01])$/gm)];
  const flag = `--feature-gates=${samples.map(([, name, , on]) => `${name}=${on === '0'}`)}`;
  const { stderr } = spawnSync(upstreamBinary('kube-apiserver', kubernetesVersion), [flag], { encoding: 'utf8' });
  const locked = new Set([...stderr.matchAll(/cannot set feature gate (\w+)/g)].map(([, name]) => name));
  if (locked.size < 2) throw new Error(`upstream did not list its locked gates: ${stderr}`);
  return Object.fromEntries(
    samples.map(([, name, stage, on]) => [name, [stage || 'GA', on === '1', locked.has(name)] as Gate]),
  );
}

const hashOf = (apiVersion: string, kind: string): string => {
  const { group, version } = splitApiVersion(apiVersion);
  return createHash('sha256').update(`${group}/${version}/${kind}`).digest().toString('base64', 0, 8);
};

function apisOf(kubernetesVersion: KubernetesVersion): Promise<Pick<ReleaseFacts, 'apis' | 'storedAs'>> {
  const apiserverFlags = ['--runtime-config=api/all=true', '--feature-gates=AllAlpha=true,AllBeta=true'];
  const known = Object.values(FULL_SCHEMA.table.packages).map(({ apiVersion }) => apiVersion);
  return asking({ kubernetesVersion, apiserverFlags }, async (get) => {
    const { groups }: APIGroupList = JSON.parse(await get('/apis'));
    const named = (groups ?? []).flatMap(({ versions }) => versions ?? []).map(({ groupVersion }) => groupVersion);
    const apis: Record<string, Record<string, string>> = {};
    const storedAs: Record<string, string> = {};
    for (const apiVersion of ['v1', ...named.sort()]) {
      const list: APIResourceList = JSON.parse(await get(apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`));
      const resources = (list.resources ?? []).filter(({ name }) => !name.includes('/'));
      apis[apiVersion] = Object.fromEntries(resources.map(({ name, kind }) => [name, kind]));
      for (const { kind, storageVersionHash } of resources) {
        const stored = known.find((each) => hashOf(each, kind) === storageVersionHash);
        if (stored && stored !== apiVersion) storedAs[`${apiVersion} ${kind}`] = stored;
      }
    }
    return { apis, storedAs };
  });
}

const versionsIn = ({ packages }: SchemaTable): string[] =>
  Object.entries(packages).flatMap(([name, { apiVersion }]) => (name.startsWith('metrics.') ? [] : apiVersion));

async function schemaChanges(release: KubernetesVersion): Promise<Pick<ReleaseFacts, 'scheme' | 'messages'>> {
  const table = await readTable(release);
  const own = versionsIn(table);
  const newest = versionsIn(FULL_SCHEMA.table);
  const differing = [...own, ...newest].filter((each) => own.includes(each) !== newest.includes(each)).sort();
  const typed = typedPart(table).messages;
  const rows = Object.entries(table.messages).filter(([id]) => id in typed || id.replace(/List$/, '') in typed);
  return {
    scheme: Object.fromEntries(differing.map((each) => [each, own.includes(each)])),
    messages: Object.fromEntries(
      rows.filter(([id, row]) => JSON.stringify(row) !== JSON.stringify(FULL_SCHEMA.table.messages[id])),
    ),
  };
}

const folder = new URL('../../src/api/generated/releases/', import.meta.url);
fs.mkdirSync(folder, { recursive: true });
for (const release of Object.keys(VERSIONS) as KubernetesVersion[]) {
  const facts: ReleaseFacts = {
    gates: await gatesOf(release),
    ...(await apisOf(release)),
    ...(await schemaChanges(release)),
  };
  const sections = Object.entries(facts).map(([name, rows]) => `"${name}":{\n${oneRowPerLine(rows)}\n}`);
  fs.writeFileSync(new URL(`${release}.json`, folder), `{${sections.join(',')}}\n`);
}

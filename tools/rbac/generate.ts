// Rewrites the table of default roles and bindings from a running upstream, and what differs in each older release.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterRole, PolicyRule, RoleBinding } from '../../src/api/generated/rbac-v1.ts';
import { type KubeObject, keyOf } from '../../src/api/object.ts';
import { DEFAULT_VERSION, type KubernetesVersion, VERSIONS } from '../../src/api/version.ts';
import type { DefaultsChange, DefaultsTable } from '../../src/auth/rbac/default-table.ts';
import { deepEqual } from '../../src/base/json.ts';
import { oneRowPerLine } from '../schema/read-table.ts';
import { type Connection, connect } from '../upstream/connection.ts';
import { startUpstream } from '../upstream/start.ts';

const OUTPUT = new URL('../../src/auth/rbac/generated/', import.meta.url);

async function list<T extends KubeObject>(connection: Connection, ...plurals: string[]): Promise<T[]> {
  const answers = plurals.map((plural) => connection.send('GET', `/apis/rbac.authorization.k8s.io/v1/${plural}`));
  return (await Promise.all(answers)).flatMap(({ body }) => JSON.parse(body.toString()).items);
}

/** Aggregation takes a round for each of view, edit and admin. */
async function aggregatedRoles(connection: Connection): Promise<ClusterRole[]> {
  for (let earlier: ClusterRole[] = []; ; await sleep(1000)) {
    const roles = await list<ClusterRole>(connection, 'clusterroles', 'roles');
    if (roles.every(({ rules }) => rules) && deepEqual(roles, earlier)) return roles;
    earlier = roles;
  }
}

function ruleText({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule): string {
  const lists = [verbs, nonResourceURLs, apiGroups, resources, resourceNames].filter((each) => each != null);
  if (lists.flat().some((word) => /[ ,]/.test(word))) throw new Error(`the table cannot hold ${JSON.stringify(lists)}`);
  return lists.map((words) => words.join(',')).join(' ');
}

const roleEntry = ({ metadata, rules, aggregationRule }: ClusterRole): DefaultsTable['roles'][string] => ({
  aggregated: aggregationRule && true,
  aggregatesTo: Object.keys(metadata.labels ?? {}).flatMap((label) => label.split('/aggregate-to-').slice(1))[0],
  rules: (rules ?? []).map(ruleText),
});

const bindingEntry = ({ metadata, roleRef, subjects = [] }: RoleBinding): DefaultsTable['bindings'][string] => ({
  role: roleRef.name === metadata.name ? undefined : roleRef.name,
  subjects: subjects.map(({ kind, name, namespace = '' }) => `${kind} ${name} ${namespace}`.trim()),
});

async function defaultsOf(kubernetesVersion: KubernetesVersion): Promise<DefaultsTable> {
  const upstream = await startUpstream({ controllers: true, kubernetesVersion });
  const connection = connect(upstream.kubeconfig);
  const byKey = <T extends KubeObject, Entry>(objects: T[], entryOf: (object: T) => Entry): Record<string, Entry> =>
    Object.fromEntries(objects.map((object) => [keyOf(object.metadata), entryOf(object)]));
  try {
    return {
      roles: byKey(await aggregatedRoles(connection), roleEntry),
      bindings: byKey(await list<RoleBinding>(connection, 'clusterrolebindings', 'rolebindings'), bindingEntry),
    };
  } finally {
    connection.close();
    await upstream.stop();
  }
}

const changes = <T>(from: Record<string, T>, to: Record<string, T>): Record<string, T | null> =>
  Object.fromEntries(
    Object.keys({ ...from, ...to }).flatMap((key) => (deepEqual(from[key], to[key]) ? [] : [[key, to[key] ?? null]])),
  );

const textOf = ({ roles, bindings }: DefaultsChange): string =>
  `{"roles":{\n${oneRowPerLine(roles)}\n},"bindings":{\n${oneRowPerLine(bindings)}\n}}`;

const newest = await defaultsOf(DEFAULT_VERSION);
const older: string[] = [];
for (const release of (Object.keys(VERSIONS) as KubernetesVersion[]).slice(1)) {
  const { roles, bindings } = await defaultsOf(release);
  older.push(
    `"${release}":${textOf({ roles: changes(newest.roles, roles), bindings: changes(newest.bindings, bindings) })}`,
  );
}
fs.writeFileSync(new URL('defaults.json', OUTPUT), `${textOf(newest)}\n`);
fs.writeFileSync(new URL('changes.json', OUTPUT), `{${older.join(',\n')}}\n`);

// Rewrites the table of default roles and bindings from a running upstream.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterRole, PolicyRule, RoleBinding } from '../../src/api/generated/rbac-v1.ts';
import { type KubeObject, keyOf } from '../../src/api/object.ts';
import type { DefaultsTable } from '../../src/auth/rbac/defaults.ts';
import { deepEqual } from '../../src/base/json.ts';
import { type Connection, connect } from '../upstream/connection.ts';
import { startUpstream } from '../upstream/start.ts';

const OUTPUT = new URL('../../src/auth/rbac/generated/defaults.json', import.meta.url);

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

const section = <T extends KubeObject>(objects: T[], entryOf: (object: T) => object): string =>
  objects.map((object) => `${JSON.stringify(keyOf(object.metadata))}:${JSON.stringify(entryOf(object))}`).join(',\n');

const upstream = await startUpstream({ controllers: true });
const connection = connect(upstream.kubeconfig);
try {
  const roles = section(await aggregatedRoles(connection), roleEntry);
  const bindings = section(await list<RoleBinding>(connection, 'clusterrolebindings', 'rolebindings'), bindingEntry);
  fs.writeFileSync(OUTPUT, `{"roles":{\n${roles}\n},"bindings":{\n${bindings}\n}}\n`);
} finally {
  connection.close();
  await upstream.stop();
}

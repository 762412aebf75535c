// The library, less `check`. Whatever is exported here is a promise to users.
import { printable } from '../base/log.ts';
import { assembleCluster } from './assemble.ts';
import { checkOptions } from './check-options.ts';
import type { Cluster } from './cluster.ts';
import { buildKustomizations } from './kustomizations.ts';
import { readManifests } from './manifest-files.ts';
import type { ClusterOptions } from './options.ts';

export type { Fault, FaultSpec } from '../api/fault.ts';
export { StatusError } from '../api/status.ts';
export type { Client, ObjectOf, ResourceClient } from '../client/client.ts';
export type { HistoryEntry, HistoryQuery } from '../history/entry.ts';
export type { PermissionsUsed } from '../history/permissions.ts';
export type { NodePool } from '../rules/node-pools.ts';
export type { PoolDevices } from '../rules/pool-devices.ts';
export type { SimulationRule } from '../runtime/simulated/outcome.ts';
export type { KubeconfigUser, Snapshot } from './cluster.ts';
export type { Cluster, ClusterOptions };

const noted = new Set<string>();

/** Each test of a suite may have a cluster with the same options, so the process hears each note once. */
function onSimulationNote(text: string): void {
  if (!noted.has(text)) process.emitWarning(printable(text), 'CoracleWarning');
  noted.add(text);
}

/**
 * Starts a Kubernetes cluster in this process, and resolves when it is ready.
 *
 * ```ts
 * await using cluster = await startCluster({ nodes: 3, manifests: ['deploy/'] });
 * const pods = await cluster.client.resource('v1', 'Pod').list();
 * ```
 */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  checkOptions(options);
  const { manifests = [], kustomizations = [], ...settings } = options;
  const objects = [...(await readManifests(manifests)), ...(await buildKustomizations(kustomizations))];
  return assembleCluster({ ...settings, manifests: objects, onSimulationNote });
}

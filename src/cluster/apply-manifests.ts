import { hasReason } from '../api/status.ts';
import { messageOf } from '../base/log.ts';
import type { Client } from '../client/client.ts';
import type { Manifest } from './manifest-files.ts';

/** What other objects are refused without, in the order of creation. */
const FIRST = ['Namespace', 'PriorityClass', 'ServiceAccount'];

const rankOf = ({ object }: Manifest): number =>
  FIRST.includes(object.kind) ? FIRST.indexOf(object.kind) : FIRST.length;

function send(client: Client, { object }: Manifest, dryRun: boolean): Promise<unknown> {
  const resource = client.resource(object.apiVersion, object.kind);
  // These say where a dump came from, and would make it conflict with any other cluster.
  const { uid: _uid, resourceVersion: _version, managedFields: _fields, ...metadata } = object.metadata;
  const body = { ...object, metadata };
  return metadata.name ? resource.apply(body, { dryRun, force: true }) : resource.create(body, { dryRun });
}

function located({ object, source }: Manifest, cause: unknown): Error {
  const subject = `${object.kind} ${JSON.stringify(object.metadata.name || object.metadata.generateName)}`;
  const message = messageOf(cause)
    .replace(/^failed to create typed patch object \([^)]*\): (errors:)?/, '')
    .trim();
  return new Error(`${source}: ${message.startsWith(object.kind) ? '' : `${subject}: `}${message}`, { cause });
}

/**
 * Applies manifests server-side. A dry run of them all comes first, so that one that is invalid changes nothing.
 * `settled` lets controllers react in between, as they must for a new namespace to get its ServiceAccount.
 */
export async function applyManifests(
  client: Client,
  manifests: readonly Manifest[],
  settled: () => Promise<void>,
): Promise<void> {
  const ordered = manifests.toSorted((a, b) => rankOf(a) - rankOf(b));
  for (const manifest of ordered) {
    await send(client, manifest, true).catch((error) => {
      // What it needs may be made by an earlier manifest.
      const premature =
        hasReason(error, 'Forbidden') || (hasReason(error, 'NotFound') && error.status.details?.kind === 'namespaces');
      if (!premature) throw located(manifest, error);
    });
  }
  for (const [index, manifest] of ordered.entries()) {
    if (manifest.object.kind !== 'Namespace' && (ordered[index - 1]?.object.kind ?? 'Namespace') === 'Namespace')
      await settled();
    await send(client, manifest, false).catch((error) => {
      throw located(manifest, error);
    });
  }
}

import { setImmediate as pause } from 'node:timers/promises';
import type { CustomResourceDefinitionSpec } from '../api/generated/apiextensions-v1.ts';
import type { Input } from '../api/object.ts';
import { hasReason } from '../api/status.ts';
import { messageOf } from '../base/log.ts';
import type { Client } from '../client/client.ts';
import type { Manifest } from './manifest-files.ts';

/** What other objects are refused without, in the order of creation. */
const FIRST = ['Namespace', 'CustomResourceDefinition', 'PriorityClass', 'RuntimeClass', 'ServiceAccount'];
/** A chart's webhook is not running yet, and would refuse the rest of the chart. */
const LAST = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];

function rankOf({ object: { kind } }: Manifest): number {
  return FIRST.includes(kind) ? FIRST.indexOf(kind) : FIRST.length + Number(LAST.includes(kind));
}

/** Whether a CRD among the manifests defines this one's kind, which the cluster may not know yet, or know differently. */
function isDefinedIn(manifests: readonly Manifest[], { object }: Manifest): boolean {
  return manifests.some(({ object: { kind, spec } }) => {
    const { group, names } = (spec ?? {}) as Input<CustomResourceDefinitionSpec>;
    return (
      kind === 'CustomResourceDefinition' && names?.kind === object.kind && object.apiVersion.startsWith(`${group}/`)
    );
  });
}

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
    .trim()
    .replace(/\s*\n\s*/g, '; ');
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
  progress?: (text: string) => void,
): Promise<void> {
  async function report(verb: string, index: number): Promise<void> {
    // In memory nothing else would give way to the event loop, and Ctrl-C would wait.
    if (progress) await pause();
    progress?.(`${verb} object ${index + 1} of ${manifests.length}`);
  }
  const ordered = manifests.toSorted((a, b) => rankOf(a) - rankOf(b));
  const definitions = ordered.filter(({ object }) => object.kind === 'CustomResourceDefinition');
  for (const [index, manifest] of ordered.filter((each) => !isDefinedIn(definitions, each)).entries()) {
    await report('checking', index);
    await send(client, manifest, true).catch((error) => {
      // What it needs may be made by an earlier manifest.
      const premature =
        hasReason(error, 'Forbidden') || (hasReason(error, 'NotFound') && error.status.details?.kind === 'namespaces');
      if (!premature) throw located(manifest, error);
    });
  }
  for (const [index, manifest] of ordered.entries()) {
    await report('applying', index);
    if (manifest.object.kind !== 'Namespace' && (ordered[index - 1]?.object.kind ?? 'Namespace') === 'Namespace')
      await settled();
    await send(client, manifest, false).catch((error) => {
      throw located(manifest, error);
    });
  }
}

import { setImmediate as pause } from 'node:timers/promises';
import type { CustomResourceDefinitionSpec } from '../api/generated/apiextensions-v1.ts';
import type { Input } from '../api/object.ts';
import { kindShape } from '../api/schema.ts';
import { hasReason } from '../api/status.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import type { Client } from '../client/client.ts';
import { checkConfiguration } from '../merge/check-configuration.ts';
import { withoutNulls } from '../merge/merge-patch.ts';
import type { Manifest } from './manifest-objects.ts';
import { manifestPatch } from './manifest-patch.ts';

const MANAGER = 'coracle';
const SET_BY_SERVER = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'selfLink',
  'managedFields',
];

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

/** What only a server sets says where an export came from, and would make it conflict with any other cluster. */
function asWritten({ object }: Manifest): Manifest['object'] {
  const metadata: JsonObject = Object.fromEntries(
    Object.entries(object.metadata).filter(([name]) => !SET_BY_SERVER.includes(name)),
  );
  // To kubectl an annotation without a value is empty, where any other null means that the field is not wanted.
  if (isObject(metadata.annotations))
    metadata.annotations = Object.fromEntries(
      Object.entries(metadata.annotations).map(([key, text]) => [key, text ?? '']),
    );
  return { ...object, metadata };
}

/** Gives the object that `kubectl apply` would, and wherever that can be done, by server-side apply. */
async function send(client: Client, manifest: Manifest, dryRun: boolean): Promise<unknown> {
  const written = asWritten(manifest);
  const { apiVersion, kind, metadata } = written;
  const resource = client.resource(apiVersion, kind);
  const options = { dryRun, fieldManager: MANAGER };
  const body = withoutNulls(written) as Manifest['object'];
  const shape = kindShape(apiVersion, kind);
  // Server-side apply refuses some objects that are valid, such as one that has an env name twice.
  const canApply = metadata.name && !(shape && checkConfiguration(body, shape));
  const live = metadata.name ? await resource.find(metadata) : undefined;
  if (!live && !canApply) return resource.create(body, options);
  if (live) {
    const { patch, removes } = manifestPatch(live, written, shape, MANAGER);
    if (removes || !canApply) await resource.patch(metadata, patch, options);
    // The apply could be tried only on what the patch leaves, and then changes nothing but who owns what.
    if (!canApply || (removes && dryRun)) return;
  }
  return resource.apply(body, { ...options, force: true });
}

function located({ object, locate }: Manifest, cause: unknown): Error {
  const subject = `${object.kind} ${JSON.stringify(object.metadata.name || object.metadata.generateName)}`;
  const message = messageOf(cause)
    .replace(/^failed to create typed patch object \([^)]*\): (errors:)?/, '')
    .trim()
    .replace(/\s*\n\s*/g, '; ');
  return new Error(
    locate(
      message.startsWith(`${object.kind} "`) || message.startsWith(`${object.kind}.`)
        ? message
        : `${subject}: ${message}`,
    ),
    { cause },
  );
}

/**
 * Applies manifests. A dry run of them all comes first, so that one that is invalid changes nothing.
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

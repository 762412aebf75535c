import { setMaxListeners } from 'node:events';
import type { CustomResourceDefinition, CustomResourceDefinitionNames } from '../../api/generated/apiextensions-v1.ts';
import { hasReason } from '../../api/status.ts';
import { deepEqual } from '../../base/json.ts';
import type { Client } from '../../client/client.ts';
import type { Catalog } from '../../registry/catalog.ts';
import type { Resource } from '../../registry/resource.ts';
import type { WebhookCaller } from '../../registry/webhook-caller.ts';
import { revisionOf } from '../../storage/store.ts';
import { customResources } from '../custom/resource.ts';
import { hasBlankCaBundle } from './ca-bundle.ts';
import { CLEANUP, isTrue, planStatus, withCondition } from './conditions.ts';

interface Entry {
  definition: CustomResourceDefinition;
  /** Its accepted names. They are noted before they are stored, so that two CRDs cannot both take one. */
  claimed: CustomResourceDefinitionNames;
  installed?: { resources: Resource[]; retire: AbortController };
}

interface Context {
  client: Client;
  now: number;
}

type Condition = Parameters<typeof withCondition>[2];

const IN_PROGRESS: Condition = [
  'Terminating',
  true,
  'InstanceDeletionInProgress',
  'CustomResource deletion is in progress',
];
const COMPLETED: Condition = ['Terminating', false, 'InstanceDeletionCompleted', 'removed all instances'];
const NEVER_ESTABLISHED: Condition = ['Terminating', false, 'NeverEstablished', 'resource was never established'];

const definitionsOf = (client: Client) => client.resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition');

/** The objects of a CRD, in the version that needs no conversion. */
function objectsOf(entry: Entry | undefined, client: Client) {
  const resource = entry?.installed?.resources.find(({ apiVersion, storageVersion }) => apiVersion === storageVersion);
  return resource && client.resource(resource.apiVersion, resource.kind);
}

/** Whoever got there first goes on from the newer state. */
function ignoreRace(error: unknown): void {
  if (!hasReason(error, 'Conflict', 'NotFound')) throw error;
}

/** Keeps the catalog and each CRD's status in line with the CRDs, as part of each write to one. */
export class Installer {
  readonly #catalog: Catalog;
  readonly #caller: WebhookCaller;
  readonly #entries = new Map<string | undefined, Entry>();

  constructor(catalog: Catalog, caller: WebhookCaller) {
    this.#caller = caller;
    this.#catalog = catalog;
  }

  /** Notes the stored state, and serves it if it is established, or lacks only its authority for that. */
  install(definition: CustomResourceDefinition): Entry {
    const { name } = definition.metadata;
    const earlier = this.#entries.get(name);
    if (earlier && revisionOf(earlier.definition) >= revisionOf(definition)) return earlier;
    const entry: Entry = { definition, claimed: definition.status.acceptedNames, installed: earlier?.installed };
    this.#entries.set(name, entry);
    const isEstablished = isTrue(definition, 'Established');
    const unchanged =
      (!isEstablished || entry.installed?.resources.every(({ custom }) => custom?.isEstablished)) &&
      deepEqual(earlier?.definition.spec, definition.spec) &&
      deepEqual(earlier?.definition.status.acceptedNames, entry.claimed);
    const isServed = isEstablished || (isTrue(definition, 'NamesAccepted') && hasBlankCaBundle(definition));
    if ((entry.installed && unchanged) || !isServed) return entry;

    this.#uninstall(entry);
    const retire = new AbortController();
    // Each watch listens.
    setMaxListeners(0, retire.signal);
    const isTerminating = (): boolean => Boolean(this.#entries.get(name)?.definition.metadata.deletionTimestamp);
    const afterDelete = async (context: Context): Promise<void> =>
      isTerminating() ? this.#finish(name, context) : undefined;
    entry.installed = {
      resources: customResources(definition, {
        caller: this.#caller,
        retired: retire.signal,
        isEstablished,
        isTerminating,
        afterDelete,
      }),
      retire,
    };
    for (const resource of entry.installed.resources) this.#catalog.add(resource);
    return entry;
  }

  async written(definition: CustomResourceDefinition, context: Context): Promise<void> {
    const before = this.#entries.get(definition.metadata.name)?.definition.status.acceptedNames;
    const entry = this.install(definition);
    const { deletionTimestamp, finalizers } = definition.metadata;
    // An apply can create it as deleted. With no finalizer, the first write to its status then removes it.
    if (deletionTimestamp && finalizers?.length) return this.#cleanUp(entry, context);
    await this.#updateStatus(entry, context);
    if (before?.plural && !deepEqual(before, definition.status.acceptedNames))
      await this.#offerNames(definition, context);
  }

  forget(name: string | undefined): void {
    const entry = this.#entries.get(name);
    if (entry) this.#uninstall(entry);
    this.#entries.delete(name);
  }

  async deleted(definition: CustomResourceDefinition, context: Context): Promise<void> {
    this.forget(definition.metadata.name);
    await this.#offerNames(definition, context);
  }

  #uninstall({ installed }: Entry): void {
    for (const resource of installed?.resources ?? []) this.#catalog.remove(resource);
    installed?.retire.abort();
  }

  #othersInGroup({ metadata, spec }: CustomResourceDefinition): Entry[] {
    return [...this.#entries.values()].filter(
      ({ definition }) => definition.spec.group === spec.group && definition.metadata.name !== metadata.name,
    );
  }

  async #updateStatus(entry: Entry, { client, now }: Context): Promise<void> {
    const { definition } = entry;
    const status = planStatus(
      definition,
      this.#othersInGroup(definition).map(({ claimed }) => claimed),
      now,
    );
    entry.claimed = status.acceptedNames;
    if (deepEqual(status, definition.status)) return;
    await definitionsOf(client)
      .update({ ...definition, status }, { subresource: 'status' })
      .catch(ignoreRace);
  }

  /** Names that a CRD has given up may be what another is waiting for. */
  async #offerNames(definition: CustomResourceDefinition, context: Context): Promise<void> {
    for (const other of this.#othersInGroup(definition))
      if (!isTrue(other.definition, 'NamesAccepted')) await this.#updateStatus(other, context);
  }

  async #cleanUp(entry: Entry, context: Context): Promise<void> {
    const { definition } = entry;
    const { name, finalizers } = definition.metadata;
    if (!finalizers?.includes(CLEANUP)) return;
    const { client, now } = context;
    const status = withCondition(definition.status, now, IN_PROGRESS);
    // That write comes back here.
    if (!deepEqual(status, definition.status))
      return void (await definitionsOf(client)
        .update({ ...definition, status }, { subresource: 'status' })
        .catch(ignoreRace));
    const objects = objectsOf(entry, client);
    const remaining = (await objects?.list())?.items ?? [];
    await Promise.all(remaining.map(({ metadata }) => objects?.delete(metadata).catch(ignoreRace)));
    await this.#finish(name, context);
  }

  /** Lets a terminating CRD go once it has no objects. */
  async #finish(name: string | undefined, { client, now }: Context): Promise<void> {
    const left = await objectsOf(this.#entries.get(name), client)?.list({ limit: 1 }).catch(ignoreRace);
    const definition = this.#entries.get(name)?.definition;
    if (left?.items.length || !definition?.metadata.finalizers?.includes(CLEANUP)) return;
    const metadata = {
      ...definition.metadata,
      finalizers: definition.metadata.finalizers.filter((each) => each !== CLEANUP),
    };
    const status = withCondition(
      definition.status,
      now,
      isTrue(definition, 'Established') ? COMPLETED : NEVER_ESTABLISHED,
    );
    await definitionsOf(client)
      .update({ ...definition, metadata, status }, { subresource: 'status' })
      .catch(ignoreRace);
  }
}

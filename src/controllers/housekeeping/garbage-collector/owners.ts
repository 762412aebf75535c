// What has become of the owner that a reference names.
import type { OwnerReference } from '../../../api/generated/meta-v1.ts';
import { type KubeObject, keyOf } from '../../../api/object.ts';
import { hasReason, StatusError } from '../../../api/status.ts';
import type { ControllerContext } from '../../../client/controller.ts';
import { byName } from '../../../client/indexes.ts';
import { type EveryKind, kindId, type WatchedKind } from '../every-kind.ts';
import { type OwnerState, ownerState } from './plan.ts';

const REMEMBERED_OWNERS = 10_000;

const identity = ({ apiVersion, kind, name, uid }: OwnerReference, namespace = ''): string =>
  `${apiVersion} ${kind} ${namespace} ${name} ${uid}`;

export class Owners {
  readonly #context: ControllerContext;
  readonly #kinds: EveryKind;
  /** Those that were seen to go. Their kind may go next, and then the server cannot be asked. */
  readonly #departed = new Set<string>();

  constructor(context: ControllerContext, kinds: EveryKind) {
    this.#context = context;
    this.#kinds = kinds;
  }

  noteDeparture({ served: { apiVersion, kind } }: WatchedKind, { metadata }: KubeObject): void {
    const { name = '', uid = '', namespace } = metadata;
    this.#departed.add(identity({ apiVersion, kind, name, uid }, namespace));
    const [oldest = ''] = this.#departed;
    if (this.#departed.size > REMEMBERED_OWNERS) this.#departed.delete(oldest);
  }

  /** Whether the owner is there, but in a namespace that the dependent cannot refer to. */
  isElsewhere(reference: OwnerReference, namespace: string | undefined): boolean {
    const namesakes = this.#kindOf(reference)?.objects.cache.by(byName, reference.name) ?? [];
    const owner = namesakes.find(({ metadata }) => metadata.uid === reference.uid)?.metadata;
    return owner?.namespace !== undefined && owner.namespace !== namespace;
  }

  /** Undefined unless the cache has the owner just as the reference names it. */
  cachedState(reference: OwnerReference, namespace: string | undefined): OwnerState | undefined {
    const kind = this.#kinds.get(kindId(reference));
    if (kind?.served.apiVersion !== reference.apiVersion) return undefined;
    const key = keyOf({ namespace: kind.served.namespaced ? namespace : undefined, name: reference.name });
    const state = ownerState(reference, kind.objects.cache.get(key));
    return state === 'gone' ? undefined : state;
  }

  /** Asks the server. Undefined if there is no way to tell, as when the reference's version or kind is not served. */
  async stateOf(reference: OwnerReference, namespace: string | undefined): Promise<OwnerState | undefined> {
    if ([namespace, undefined].some((where) => this.#departed.has(identity(reference, where)))) return 'gone';
    const served = this.#kindOf(reference)?.served;
    if (served?.namespaced && !namespace) return undefined;
    // Upstream knows the kind of each list too, and never finds an object of one.
    const listed = served ? undefined : this.#kinds.get(kindId(reference).replace(/List$/, ''))?.served;
    // Only the server can say that an owner is gone: the cache may not have seen it yet.
    const api = this.#context.client.resource(reference.apiVersion, (served ?? listed ?? reference).kind);
    try {
      const owner = await api.get({ name: reference.name, namespace });
      return listed ? 'gone' : ownerState(reference, owner as KubeObject);
    } catch (error) {
      if (hasReason(error, 'MethodNotAllowed')) return 'gone';
      if (hasReason(error, 'ServiceUnavailable')) return undefined;
      if (!(error instanceof StatusError && hasReason(error, 'NotFound'))) throw error;
      return error.status.details?.name ? 'gone' : undefined;
    }
  }

  /** A kind may also be written all in lower case. */
  #kindOf(reference: OwnerReference): WatchedKind | undefined {
    const id = kindId(reference);
    return this.#kinds.get(id) ?? [...this.#kinds.all()].find((kind) => kind.id.toLowerCase() === id);
  }
}

// Does what a user would: applies manifests, and deletes what they made.
import type { KubeObject } from '../../api/object.ts';
import { hasReason } from '../../api/status.ts';
import { messageOf } from '../../base/log.ts';
import { applyManifests } from '../../cluster/apply-manifests.ts';
import { partsOf } from '../../cluster/assemble.ts';
import type { Manifest } from '../../cluster/manifest-objects.ts';
import type { Session } from './session.ts';

/** An operator that has just started may not be serving its webhooks yet. */
const WEBHOOK_DOWN = /failed calling webhook|conversion webhook for .* failed/;
const RETRY_TICKS = 3;

async function whenWebhooksAnswer(session: Session, withinMs: number, write: () => Promise<unknown>): Promise<void> {
  for (const deadline = performance.now() + withinMs; ; ) {
    try {
      return void (await write());
    } catch (error) {
      if (!WEBHOOK_DOWN.test(messageOf(error)) || performance.now() >= deadline || session.operator.exit) throw error;
    }
    for (let ticks = 0; ticks < RETRY_TICKS; ticks++) await session.tick();
  }
}

export async function applyStep(session: Session, manifests: readonly Manifest[], withinMs: number): Promise<void> {
  const settle = async (): Promise<void> => void (await session.settle());
  await whenWebhooksAnswer(session, withinMs, () => applyManifests(session.cluster.client, manifests, settle));
}

const apiOf = ({ cluster }: Session, { apiVersion = '', kind = '' }: KubeObject) =>
  cluster.client.resource(apiVersion, kind);

/** Read from the store, since a conversion webhook may be down. */
export async function anyRemains({ cluster }: Session, objects: readonly KubeObject[]): Promise<boolean> {
  const { catalog, store } = partsOf(cluster).plane.server.registry;
  for (const { apiVersion = '', kind = '', metadata } of objects) {
    const resource = catalog.byKind(apiVersion, kind);
    const key = `${resource?.namespaced ? `${metadata.namespace || 'default'}/` : ''}${metadata.name}`;
    if (resource && (await store.get(resource.collection, key))) return true;
  }
  return false;
}

/** Custom resources go first, and the rest once they have gone: a finalizer may need the Secret that came with them. */
export async function deleteSteps(session: Session, objects: readonly KubeObject[], withinMs: number): Promise<void> {
  const { catalog } = partsOf(session.cluster).plane.server.registry;
  const rankOf = ({ apiVersion = '', kind = '' }: KubeObject): number =>
    catalog.byKind(apiVersion, kind)?.custom ? 0 : ['Namespace', 'CustomResourceDefinition'].includes(kind) ? 2 : 1;
  const waves = [0, 1, 2]
    .map((rank) => objects.filter((object) => rankOf(object) === rank).reverse())
    .filter(({ length }) => length);
  const remove = (object: KubeObject): Promise<void> =>
    apiOf(session, object)
      .delete(object.metadata, { propagationPolicy: 'Background' })
      .catch((error) => (hasReason(error, 'NotFound') ? undefined : Promise.reject(error)));
  let going: KubeObject[] = [];
  const advance = async (): Promise<void> => {
    session.meanwhile = undefined;
    while (waves.length && !(await anyRemains(session, going))) {
      going = waves.shift() ?? [];
      for (const object of going) await whenWebhooksAnswer(session, withinMs, () => remove(object));
    }
    if (waves.length) session.meanwhile = advance;
  };
  await advance();
}

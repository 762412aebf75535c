import { createHash } from 'node:crypto';
import path from 'node:path';
import type { TokenRequest } from '../../api/generated/authentication-v1.ts';
import type {
  Container,
  HostPathVolumeSource,
  Pod,
  ServiceAccountTokenProjection,
  Volume,
} from '../../api/generated/core-v1.ts';
import { messageOf } from '../../base/log.ts';
import type { ControllerContext } from '../../client/controller.ts';
import { LOCAL_VOLUMES } from '../../rules/volumes.ts';
import type { LiveRuntime, Mount } from '../../runtime/runtime.ts';
import { subPathOf } from '../container-checks.ts';
import type { DownwardSource } from '../inputs/downward.ts';
import type { ExpansionBudget } from '../inputs/expansion.ts';
import type { Lookup } from '../inputs/references.ts';
import { volumeFolder } from '../pod-folders.ts';
import { makeShared, makeSharedTmpfs, prepareHostPath, removeTree, resolveSubPath, writePayload } from './files.ts';
import { isInMemory, tmpfsBytes } from './memory.ts';
import { type Payload, payloadOf, type Sources } from './payload.ts';

const MAX_TOKEN_USE_MS = 86_400_000;

function fingerprint(payload: Payload): string {
  const hash = createHash('sha256');
  for (const [name, { bytes, mode }] of payload) hash.update(JSON.stringify([name, mode, bytes.length])).update(bytes);
  return hash.digest('base64');
}

/** A token is everyone's to read, unless the pod has an `fsGroup` or all its containers run as one user. */
function tokenReaderOf({ spec }: Pod): Sources['tokenReader'] {
  const { runAsUser, fsGroup } = spec.securityContext ?? {};
  const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
  const [user, ...others] = new Set(containers.map(({ securityContext }) => securityContext?.runAsUser ?? runAsUser));
  if (user !== undefined && others.length === 0) return { user: Number(user) };
  return fsGroup === undefined ? undefined : {};
}

/** Where a node keeps what the local provisioner's volumes hold. */
const localVolume = (directory: string, name: string): string => path.join(directory, 'volumes', name);

export const removeLocalVolume = (directory: string, name: string): Promise<void> =>
  removeTree(localVolume(directory, name));

/** Throws unless the claim is bound. */
export async function volumeBehind(
  { client }: ControllerContext,
  { metadata }: Pod,
  { name, persistentVolumeClaim }: Volume,
) {
  const ref = { namespace: metadata.namespace, name: persistentVolumeClaim?.claimName ?? `${metadata.name}-${name}` };
  const { spec, status } = await client.resource('v1', 'PersistentVolumeClaim').get(ref);
  if (status.phase !== 'Bound') throw new Error(`error processing PVC ${ref.namespace}/${ref.name}: PVC is not bound`);
  return client.resource('v1', 'PersistentVolume').get({ name: spec.volumeName });
}

export const mountFailure = ({ name }: Volume, error: unknown): string =>
  `MountVolume.SetUp failed for volume "${name}" : ${messageOf(error)}`;

/** One pod's volumes, on the node. */
export class PodVolumes {
  readonly #context: ControllerContext;
  readonly #directory: string;
  readonly #isPrivileged: boolean;
  readonly #ready = new Map<string, { folder: string; readOnly?: boolean; written?: string }>();
  readonly #tokens = new Map<string, { token: string; renewAt: number }>();

  constructor(context: ControllerContext, { directory, isPrivileged }: LiveRuntime) {
    this.#context = context;
    this.#directory = directory;
    this.#isPrivileged = isPrivileged;
  }

  /** When a token is next due. */
  get renewAt(): number {
    return Math.min(...[...this.#tokens.values()].map(({ renewAt }) => renewAt));
  }

  /** Makes the volume, or brings its files up to date. */
  async sync(volume: Volume, where: DownwardSource, lookUp: Lookup): Promise<void> {
    const { pod } = where;
    const { fsGroup } = pod.spec.securityContext ?? {};
    const group = fsGroup === undefined ? undefined : Number(fsGroup);
    const folder = volumeFolder(this.#directory, pod, volume.name);
    const known = this.#ready.get(volume.name);
    const payload = await payloadOf(volume, {
      where,
      lookUp,
      token: (projection) => this.#token(pod, projection),
      tokenReader: this.#isPrivileged ? tokenReaderOf(pod) : undefined,
    });
    if (!known && isInMemory(volume) && this.#isPrivileged)
      await makeSharedTmpfs(folder, group, tmpfsBytes(volume, pod.spec, where.machine));
    if (payload) {
      const written = fingerprint(payload);
      if (written !== known?.written) await writePayload(folder, payload, group);
      this.#ready.set(volume.name, { folder, readOnly: true, written });
    } else if (!known) {
      if (volume.emptyDir) await makeShared(folder, group);
      const readOnly = volume.persistentVolumeClaim?.readOnly;
      this.#ready.set(volume.name, {
        folder: volume.emptyDir ? folder : await this.#locate(pod, volume, group),
        readOnly,
      });
    }
  }

  async #locate(pod: Pod, volume: Volume, group: number | undefined): Promise<string> {
    if (volume.hostPath) return this.#hostFolder(volume.hostPath, group);
    const stored =
      volume.persistentVolumeClaim || volume.ephemeral ? await volumeBehind(this.#context, pod, volume) : undefined;
    const { hostPath, local, volumeMode } = stored?.spec ?? {};
    if (volumeMode === 'Block' || (!hostPath && !local))
      throw new Error(
        'Coracle mounts only emptyDir, hostPath, configMap, secret, downwardAPI and projected volumes, and claims on hostPath or local folders',
      );
    return this.#hostFolder(hostPath ?? { path: local?.path ?? '', type: 'Directory' }, group);
  }

  async #hostFolder(source: HostPathVolumeSource, group: number | undefined): Promise<string> {
    const { dir, base } = path.parse(path.resolve('/', source.path));
    if (dir !== LOCAL_VOLUMES) return prepareHostPath(source);
    await makeShared(localVolume(this.#directory, base), group);
    return localVolume(this.#directory, base);
  }

  async #token(
    { metadata, spec }: Pod,
    { audience, expirationSeconds = 3600 }: ServiceAccountTokenProjection,
  ): Promise<string> {
    const { client, clock } = this.#context;
    const key = `${audience} ${expirationSeconds}`;
    const held = this.#tokens.get(key);
    if (held && clock.now() < held.renewAt) return held.token;
    const boundObjectRef = { apiVersion: 'v1', kind: 'Pod', name: metadata.name, uid: metadata.uid };
    const account = { namespace: metadata.namespace, name: spec.serviceAccountName ?? 'default' };
    const request = { spec: { audiences: audience ? [audience] : undefined, expirationSeconds, boundObjectRef } };
    const tokens = client.resource('v1', 'ServiceAccount').subresource<TokenRequest>('token');
    const { status } = (await tokens.create(account, request).catch((error) => {
      throw new Error(`failed to fetch token: ${messageOf(error)}`);
    })) as TokenRequest;
    this.#tokens.set(key, {
      token: status.token,
      renewAt: clock.now() + Math.min(Number(expirationSeconds) * 800, MAX_TOKEN_USE_MS),
    });
    return status.token;
  }

  async mountsOf(
    { name: container, volumeMounts = [] }: Container,
    variables: Map<string, string>,
    budget: ExpansionBudget,
  ): Promise<Mount[]> {
    const mounts: Mount[] = [];
    for (const mount of volumeMounts) {
      const { name, mountPath, readOnly, recursiveReadOnly, mountPropagation } = mount;
      const volume = this.#ready.get(name);
      if (!volume) throw new Error(`cannot find volume "${name}" to mount into container "${container}"`);
      const within = subPathOf(mount, variables, budget);
      const hostPath = within ? await resolveSubPath(volume.folder, within).catch(() => undefined) : volume.folder;
      if (!hostPath) throw new Error(`failed to prepare subPath for volumeMount "${name}" of container "${container}"`);
      mounts.push({
        name,
        hostPath,
        containerPath: path.resolve('/', mountPath),
        readOnly: readOnly || volume.readOnly,
        recursiveReadOnly,
        propagation: mountPropagation,
      });
    }
    return mounts;
  }
}
